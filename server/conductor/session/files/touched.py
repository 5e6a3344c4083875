"""Keeps a session's list of touched files, and tells its activity and its viewers of each touch."""

import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import PurePath
from time import time

from conductor.protocol import plain
from conductor.reports import MAX_MESSAGE_CHARS, Report
from conductor.session.state import Activity, Profile
from conductor.session.touches import Change, Touch, Touches

SEEN_BY_GIT = "seen by git"
REPORTED = "reported"  # by an agent that named no tool
EDITOR, NEOVIM = "editor", "Neovim"  # with which a person saves
HOOK_DELAY_S = 2  # a change that is named this soon after git saw one is that same change

_VERBS = {"read": "Read", "edit": "Edited", "write": "Wrote", "delete": "Deleted"}


class Touched:
    def __init__(self, profile: Profile, touches: Touches, note: Callable[..., None]) -> None:
        self._profile = profile
        self._touches = touches
        self._note = note
        self.version = secrets.token_hex(8)
        self.listeners: dict[object, Callable[[], None]] = {}

    @property
    def latest_first(self) -> list[Touch]:
        touches = reversed(self._touches.by_path.values())
        return sorted(touches, key=lambda touch: -touch.at)

    def last_change(self, path: str) -> Change | None:
        return touch.change if (touch := self._touches.by_path.get(path)) else None

    def hear(self, report: Report, at: float) -> None:
        """The agent's own word, with paths that are `reports.located`."""
        root, tool = self._profile.cwd, report.get("tool", REPORTED)
        for use in report.get("files", []):
            path = PurePath(root, use["path"])
            name = str(path.relative_to(root) if path.is_relative_to(root) else path)
            self.add(name, use["op"], tool=tool, by=self._profile.agent_name, at=at)

    def add(self, path: str, op: str, *, tool: str, by: str, at: float | None = None) -> None:
        at, earlier = at or time(), self._touches.by_path.get(path)
        count = 1
        if earlier:
            overtaken = earlier.tool == SEEN_BY_GIT != tool and at - earlier.at < HOOK_DELAY_S
            count = earlier.count + (op == "read" or not overtaken)
        change = self.last_change(path) if op == "read" else Change(by, at)
        self._touches.put(touch := Touch(path, op, tool, by, at, count, change))
        self._note(_activity(touch))
        self.version = secrets.token_hex(8)
        for listener in self.listeners.values():
            listener()


def _activity(touch: Touch) -> Activity:
    name = plain(touch.path, MAX_MESSAGE_CHARS)
    message = f"{_VERBS[touch.op]} {name}"[:MAX_MESSAGE_CHARS]
    details = {"path": name, "op": touch.op, "tool": touch.tool, "by": touch.by}
    return Activity("file", message, datetime.fromtimestamp(touch.at, UTC), details)
