"""The numbered record of what a program signalled, kept until a server has stored it."""

import json
import time
from collections import deque
from collections.abc import Mapping
from itertools import takewhile

from conductor.protocol import Message
from conductor.terminal.wire import VERSION

MAX_ENTRIES = 2000
MAX_SURPLUS = 32  # statuses of different ids or states, which do not replace each other

# Only the newest of these matters, so an animated title or a ringing loop crowds nothing out.
_LATEST_ONLY = frozenset({"title", "bell", "usage"})


def is_of_a_tool(report: Mapping[str, object]) -> bool:
    return "state" not in report and ("tool" in report or "files" in report)


class Journal:
    def __init__(self) -> None:
        self.last = 0
        self._entries: deque[Message] = deque(maxlen=MAX_ENTRIES)
        self._calls: deque[Message] = deque(maxlen=MAX_ENTRIES)  # so they crowd nothing out
        self._latest: dict[str, Message] = {}
        self._surplus: dict[object, Message] = {}
        self._newest: dict[str, int] = {}

    def add(self, kind: str, fields: Mapping[str, object], *, surplus: bool = False) -> None:
        """A `surplus` entry gives way to the next of its kind, id and state, so a clear stays."""
        self.last += 1
        entry = {"seq": self.last, "at": time.time(), "type": kind, "fields": fields}
        self._newest[kind] = self.last
        if fields.get("state") in ("blocked", "needs_input"):
            self._newest["question"] = self.last
        if kind in _LATEST_ONLY:
            self._latest[kind] = entry
        elif surplus:
            self._surplus.pop(key := (kind, fields.get("id"), fields.get("state")), None)
            self._surplus[key] = entry
            if len(self._surplus) > MAX_SURPLUS:
                del self._surplus[next(iter(self._surplus))]
        else:
            (self._calls if is_of_a_tool(fields) else self._entries).append(entry)

    def newest(self, topic: str) -> int:
        """The number of the last entry of this type, or for "question" the last that asks."""
        return self._newest.get(topic, 0)

    def after(self, seq: int) -> list[Message]:
        newest = (*self._latest.values(), *self._surplus.values())
        entries = [entry for entry in newest if entry["seq"] > seq]
        for queue in (self._entries, self._calls):
            entries += takewhile(lambda entry: entry["seq"] > seq, reversed(queue))
        return sorted(entries, key=lambda entry: entry["seq"])

    def forget(self, seq: int) -> None:
        """Drop what a server has stored."""
        for queue in (self._entries, self._calls):
            while queue and queue[0]["seq"] <= seq:
                queue.popleft()

    def ending(self, text: str) -> bytes:
        """What a keeper leaves behind: all that is unread, and the last screen's text."""
        return json.dumps({"version": VERSION, "journal": self.after(0), "text": text}).encode()
