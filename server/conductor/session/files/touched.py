"""The list of the files that were touched in a session: one record for each, the latest last."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from time import time

from conductor.protocol import plain
from conductor.reports import MAX_MESSAGE_CHARS
from conductor.session.state import Activity

MAX_TOUCHED = 2000

_VERBS = {"read": "Read", "edit": "Edited", "write": "Wrote", "delete": "Deleted"}


@dataclass(frozen=True)
class Change:
    by: str
    at: float


@dataclass(frozen=True)
class Touch:
    path: str
    op: str
    tool: str
    by: str
    at: float
    count: int
    change: Change | None  # the latest touch that was no read


class Touched:
    def __init__(self, note: Callable[..., None]) -> None:
        self._note = note
        self._touches: dict[str, Touch] = {}
        self.version = secrets.token_hex(8)
        self.listeners: set[Callable[[], None]] = set()

    @property
    def latest_first(self) -> list[Touch]:
        return list(reversed(self._touches.values()))

    def last_change(self, path: str) -> Change | None:
        return touch.change if (touch := self._touches.get(path)) else None

    def add(self, path: str, op: str, *, tool: str, by: str) -> None:
        at = time()
        change = self.last_change(path) if op == "read" else Change(by, at)
        count = earlier.count + 1 if (earlier := self._touches.pop(path, None)) else 1
        self._touches[path] = Touch(path, op, tool, by, at, count, change)
        if len(self._touches) > MAX_TOUCHED:
            del self._touches[next(iter(self._touches))]
        name = plain(path, MAX_MESSAGE_CHARS)
        details = {"path": name, "op": op, "tool": tool, "by": by}
        self._note(Activity("file", f"{_VERBS[op]} {name}", details=details))
        self.version = secrets.token_hex(8)
        for listener in self.listeners:
            listener()
