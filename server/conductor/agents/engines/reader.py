"""Reading one turn's output, a JSON object a line, into entries and a verdict."""

import json
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from time import time
from typing import Any, Literal

from conductor.agents.tool_calls import tool_words
from conductor.protocol import MISREADINGS, plain
from conductor.reports import is_figure
from conductor.text import whole
from conductor.wording import clipped

MAX_TOOL_CHARS = 16_000  # of a call, and of what it gave
MAX_UNREADABLE_SHOWN = 5

Event = dict[str, Any]
Call = tuple[object, object]  # a tool and its arguments
Spent = dict[str, float]  # with the keys of reports.Usage
Kind = Literal["prompt", "text", "tool", "output", "notice", "end"]

_COLOURS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


@dataclass
class Entry:
    """One item of a transcript."""

    kind: Kind
    text: str
    title: str = ""  # who sent a prompt, a tool's name, how a turn ended
    failed: bool = False
    turn: int = 0
    index: int = 0  # within the turn
    at: float = field(default_factory=time)


def uncoloured(text: str) -> str:
    return _COLOURS.sub("", text)


class Reader(ABC):
    def __init__(self, before: Spent) -> None:
        """`before` is what the conversation had used when the turn began."""
        self.entries: list[Entry] = []
        self.writing: Entry | None = None  # the last entry, while its text may still grow
        self.conversation = ""
        self.began = False  # the agent has named its conversation, and not just to refuse
        self.model = ""  # if the agent tells it
        self.usage = dict(before)
        self.tool_calls = 0
        self.done: list[Call] = []  # those that succeeded
        self.succeeded = False
        self.error = ""
        self.answer: str | None = None  # unless it is simply the last text
        self._before = before
        self._running: dict[str, Call] = {}
        self._partial = bytearray()
        self._unreadable = 0

    @abstractmethod
    def read(self, event: Event) -> None:
        """An event of the wrong shape may raise. One of an unknown type means nothing."""

    def feed(self, data: bytes) -> None:
        complete, newline, rest = data.rpartition(b"\n")
        if newline:
            for line in (self._partial + complete).split(b"\n"):
                self._read_line(line.decode(errors="replace").strip("\ufeff \t\r"))
            self._partial.clear()
        self._partial += rest

    def _read_line(self, line: str) -> None:
        try:
            if line:
                self.read(json.loads(line))
        except MISREADINGS:
            self._unreadable += 1
            if self._unreadable <= MAX_UNREADABLE_SHOWN:
                self.add("notice", f"Skipped an unreadable line: {plain(line[:400], 200)}")

    def verdict(self, exit_code: int | None, stderr: str) -> tuple[bool, str]:
        """Whether the turn succeeded, and its answer or else its error."""
        if self.succeeded and not self.error and exit_code == 0:
            texts = (entry.text for entry in reversed(self.entries) if entry.kind == "text")
            return True, next(texts, "") if self.answer is None else self.answer
        silence = f"The agent exited with code {exit_code}"
        if not self.succeeded:
            skipped = f", after {self._unreadable} unreadable lines" if self._unreadable else ""
            silence += f" and gave no result{skipped}"
        return False, self.error or uncoloured(stderr).strip() or f"{silence}."

    # For the engines

    def name(self, conversation: object) -> None:
        if (given := whole(conversation)).startswith("-"):
            raise ValueError("the next turn's command line would have it as a flag")
        self.conversation, self.began = given, True

    def add(self, kind: Kind, text: object, title: str = "", *, failed: bool = False) -> None:
        self.entries.append(Entry(kind, whole(text), title, failed))
        self.writing = None

    def write(self, piece: object) -> None:
        """A further piece of a message."""
        text = whole(piece)
        if not self.writing:
            self.add("text", "")
            self.writing = self.entries[-1]
        self.writing.text += text

    def say(self, text: object) -> None:
        """A whole message, which may have come in pieces before."""
        if self.writing:
            self.writing.text, self.writing = whole(text), None
        elif text:
            self.add("text", text)

    def call(self, tool: object, arguments: object, key: object = None) -> None:
        """`key` pairs it with what it gives, where calls overlap."""
        words = tool_words("", arguments) or json.dumps(arguments or "", ensure_ascii=False)
        self.add("tool", clipped(words.removeprefix('""'), MAX_TOOL_CHARS), plain(whole(tool)))
        self.tool_calls += 1
        self._running[str(key)] = tool, arguments

    def give(self, output: object, key: object = None, *, failed: bool) -> None:
        """What a tool gave: text, or blocks of it."""
        if (call := self._running.pop(str(key), None)) and not failed:
            self.done.append(call)
        if isinstance(output, list):
            output = "\n".join(block.get("text") or f"[{block['type']}]" for block in output)
        text = uncoloured(whole(output or "")).rstrip()
        self.add("output", clipped(text, MAX_TOOL_CHARS), failed=failed)

    def spend(self, **amounts: float) -> None:
        for key, amount in amounts.items():
            self.usage[key] = self.usage.get(key, 0) + _figure(amount)

    def fill(self, percent: float) -> None:
        """How much of its context is used."""
        self.usage["contextPercent"] = _figure(percent)

    def total(self, **totals: float) -> None:
        """For figures that count the whole conversation. Less than before means a new count."""
        for key, figure in totals.items():
            before = self._before.get(key, 0)
            self.usage[key] = figure if _figure(figure) >= before else before + figure


def _figure(amount: float) -> float:
    if not is_figure(amount):
        raise ValueError("not a figure")
    return amount
