"""What Neovim says below its windows: the command line, messages, questions and completions."""

import re
from dataclasses import dataclass
from typing import Any

from conductor.protocol import Message

MAX_MESSAGES = 200
MAX_MESSAGE_CHARS = 32 * 1024
MENU_ROWS = 10

_ERRORS = {"emsg", "echoerr", "lua_error", "rpc_error"}
_QUESTIONS = {"confirm", "confirm_sub", "return_prompt"}
_NOTHING = ("", "<")  # all that an older Neovim leaves of a message that it shortens
_YES_NO = [("Yes", "y"), ("No", "n")]
_SUBSTITUTE = [*_YES_NO, ("All", "a"), ("Last", "l"), ("Quit", "q")]
_HOTKEY = re.compile(r"[\[(](\w)[\])]")


@dataclass
class _Said:
    kind: str
    text: str
    seen: bool = False  # a key was typed after it


class Console:
    def __init__(self) -> None:
        self._said: list[_Said] = []
        self._lines: dict[int, Message] = {}  # by level, since Ctrl-R = opens one inside another
        self._pending = ""
        self._menu: list[list[str]] = []
        self._selected = -1

    def hear(self, event: str, arguments: list[Any]) -> None:
        match event, arguments:
            case "msg_show", [kind, chunks, replaces, *more]:
                self._say(kind, _text(chunks), replaces=replaces, appends=more[1:2] == [True])
            case "msg_history_show", [entries, *_]:
                self._said = [_Said("", _text(entry[1])) for entry in entries[-MAX_MESSAGES:]]
            case "msg_clear", _:
                self._said = []
            case "msg_showcmd", [chunks]:
                self._pending = _text(chunks)
            case "cmdline_show", [chunks, position, first, prompt, _, level, *_]:
                self._lines[level] = {"prompt": first + prompt, "text": _text(chunks)}
                self._place(level, position)
            case "cmdline_pos", [position, level] if level in self._lines:
                self._place(level, position)
            case "cmdline_hide", _ if self._lines:
                del self._lines[max(self._lines)]
            case _:
                self._hear_menu(event, arguments)

    def mark_seen(self) -> None:
        for said in self._said:
            said.seen = True

    def forget_seen(self) -> None:
        """A message lasts until the next key is handled, unless it belongs to an open prompt."""
        if not (self._lines and self._question()):
            self._said = [said for said in self._said if not said.seen]

    def view(self) -> Message:
        question = self._question()
        first = max(0, min(self._selected - MENU_ROWS // 2, len(self._menu) - MENU_ROWS))
        return {
            "question": question,
            "commandLine": None if question else self._line(),
            "pending": self._pending,
            "messages": [
                {"text": text, "error": said.kind in _ERRORS}
                for said in self._said
                if (text := said.text.strip("\r\n")) not in _NOTHING and not _asks(said)
            ],
            "menu": [
                {"word": word, "note": f"{kind} {extra}".strip(), "selected": n == self._selected}
                for n, (word, kind, extra, *_) in enumerate(self._menu[first:][:MENU_ROWS], first)
            ],
        }

    def _hear_menu(self, event: str, arguments: list[Any]) -> None:
        match event, arguments:
            case "popupmenu_show", [items, selected, *_]:
                self._menu, self._selected = items, selected
            case "popupmenu_select", [selected]:
                self._selected = selected
            case "popupmenu_hide", _:
                self._menu = []

    def _line(self) -> Message | None:
        return self._lines[max(self._lines)] if self._lines else None

    def _place(self, level: int, position: int) -> None:
        line = self._lines[level]
        before = line["text"].encode(errors="surrogateescape")[:position].decode(errors="replace")
        self._lines[level] = line | {"column": len(before.encode("utf-16-le")) // 2 + 1}

    def _say(self, kind: str, text: str, *, replaces: bool, appends: bool) -> None:
        self._said = [said for said in self._said if not said.seen]
        if self._said and (replaces or appends):
            last = self._said.pop()
            text = last.text + text if appends else text
        self._said = [*self._said[1 - MAX_MESSAGES :], _Said(kind, text[-MAX_MESSAGE_CHARS:])]

    def _question(self) -> Message | None:
        """Older Neovims ask in a message. Newer ones put the choices on the command line."""
        words = self._said[-1].text if self._said and _asks(self._said[-1]) else ""
        if line := self._line():
            words = f"{words}\n{line['prompt']}"
        return question_in(words)


def question_in(words: str) -> Message | None:
    """Its text and its choices, each with the key that picks it."""
    text, _, last = words.strip().rpartition("\n")
    if last.startswith("Press ENTER"):
        text, choices = "", [("Continue", "<CR>")]
    elif last.endswith("(y/n)?"):
        text, choices = last.removesuffix("(y/n)?").strip() + "?", _YES_NO
    elif "^E" in last and "^Y" in last:
        text, choices = re.sub(r"\?? \((y/n|y\)).*", "?", last), _SUBSTITUTE
    elif last.endswith(":") and all(map(_HOTKEY.search, labels := last[:-1].split(", "))):
        choices = [(_HOTKEY.sub(r"\1", one), _HOTKEY.findall(one)[0].lower()) for one in labels]
    else:
        return None
    return {"text": text.strip(), "choices": [{"label": a, "keys": b} for a, b in choices]}


def _asks(said: _Said) -> bool:
    return said.kind in _QUESTIONS or said.text.endswith("(y/n)?")


def _text(chunks: list[list[Any]]) -> str:
    return "".join(chunk[1] for chunk in chunks)
