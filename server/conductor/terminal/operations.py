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
AFTER_ENTER_S = 0.1  # until viewers' keys go in again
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
        self._ended_at = 0.0

    @property
    def busy(self) -> bool:
        return self._keyboard.deferred is not None

    def start(self, operation: Operation) -> None:
        if self.paused and self.paused.id == operation.id:
            return
        if operation.id in self._begun:
            self._finish(operation, "repeated")
        elif (
            self.paused
            or self._keyboard.deferred
            or self._keyboard.strokes != operation.guard.strokes
            or not self._passes(operation.guard)
        ):
            self._finish(operation, "refused")
        else:
            self._begun.append(operation.id)
            self._keyboard.press(operation.keys.encode())
            if operation.enter:
                self.paused = operation
                self._keyboard.defer()  # or what a person types now would be sent with it
                self._typed_at = self._unread_at = self._moved_at = monotonic()
            else:
                self._finish(operation, "typed")

    def advance(self) -> None:
        """Call often while it is `busy`."""
        if not (operation := self.paused):
            if monotonic() >= self._ended_at + AFTER_ENTER_S:
                self._keyboard.resume()
            return
        now, text = monotonic(), self._screen.text()
        if text != self._seen:
            self._seen, self._moved_at = text, now
        if self._keyboard.backlog or self._program.has_unread_input():
            self._unread_at = now
        due = self._unread_at + PAUSE_S
        unread = self._unread_at > self._typed_at + MAX_UNREAD_S
        interrupted = b"\x03" in (self._keyboard.deferred or b"")
        if unread or interrupted or not self._passes(operation.guard):
            self._finish(operation, "held")
        elif now >= due and (now >= self._moved_at + STILL_S or now >= due + MAX_STIR_S):
            self._keyboard.press(b"\r")
            self._finish(operation, "typed")

    def _passes(self, guard: Guard) -> bool:
        text = patterns.squeezed(self._screen.text())
        return (
            not any(self._journal.newest(topic) > guard.after for topic in guard.topics)
            and all(patterns.search(pattern, text) for pattern in guard.present)
            and all(
                patterns.count_beside(p, text, guard.typed) <= most
                for p, most in guard.at_most.items()
            )
        )

    def _finish(self, operation: Operation, outcome: Outcome) -> None:
        if operation is self.paused:
            self.paused, self._ended_at = None, monotonic()
        fields = {"id": operation.id, "outcome": outcome, "screen": self._screen.fingerprint()}
        self._journal.add("operation", fields)
