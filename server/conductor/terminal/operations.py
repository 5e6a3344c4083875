"""Typing that a server asks a keeper for: guarded, and done once however often it is asked.

The server decides from a look at the screen, and by the time its request arrives a dialog may have
opened. So the keeper checks the server's guard itself, just before each write.
"""

from collections import deque
from time import monotonic

from conductor import patterns
from conductor.terminal.journal import Journal
from conductor.terminal.keyboard import Keyboard
from conductor.terminal.program import Program
from conductor.terminal.screen import Screen
from conductor.terminal.wire import Guard, Operation, Outcome

PAUSE_S = 0.25  # from the text being read to its Enter, or agents take both for one paste
STILL_S = 0.1  # the screen must have held still this long too...
MAX_STIR_S = 2.0  # ...unless it goes on moving for this much longer
MAX_UNREAD_S = 10.0
REMEMBERED = 256


class Operations:
    def __init__(
        self, program: Program, keyboard: Keyboard, screen: Screen, journal: Journal
    ) -> None:
        self._program = program
        self._keyboard = keyboard
        self._screen = screen
        self._journal = journal
        self._begun: deque[str] = deque(maxlen=REMEMBERED)
        self.paused: Operation | None = None  # typed, and waiting for its Enter
        self._typed_at = self._unread_at = self._moved_at = 0.0
        self._seen = ""

    def start(self, operation: Operation) -> None:
        if self.paused and self.paused.id == operation.id:
            return
        if operation.id in self._begun:
            self._finish(operation, "repeated")
        elif (
            self.paused
            or self._keyboard.strokes != operation.guard.strokes
            or not self._passes(operation.guard)
        ):
            self._finish(operation, "refused")
        else:
            self._begun.append(operation.id)
            self._keyboard.press(operation.keys.encode())
            if operation.enter:
                self.paused = operation
                self._typed_at = self._unread_at = self._moved_at = monotonic()
            else:
                self._finish(operation, "typed")

    def advance(self) -> None:
        """Call often while one is paused."""
        if not (operation := self.paused):
            return
        now, text = monotonic(), self._screen.text()
        if text != self._seen:
            self._seen, self._moved_at = text, now
        if self._keyboard.backlog or self._program.has_unread_input():
            self._unread_at = now
        due = self._unread_at + PAUSE_S
        if not self._passes(operation.guard) or self._unread_at > self._typed_at + MAX_UNREAD_S:
            self._finish(operation, "held")
        elif now >= due and (now >= self._moved_at + STILL_S or now >= due + MAX_STIR_S):
            self._keyboard.press(b"\r")
            self._finish(operation, "typed")

    def _passes(self, guard: Guard) -> bool:
        text = patterns.squeezed(self._screen.text())
        return (
            not any(self._journal.newest(topic) > guard.after for topic in guard.topics)
            and all(patterns.search(pattern, text) for pattern in guard.present)
            and all(len(patterns.matches(p, text)) <= most for p, most in guard.at_most.items())
        )

    def _finish(self, operation: Operation, outcome: Outcome) -> None:
        if operation is self.paused:
            self.paused = None
        fields = {"id": operation.id, "outcome": outcome, "screen": self._screen.fingerprint()}
        self._journal.add("operation", fields)
