"""Which window sizes a session. One does at a time; the others show its size, scaled."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from conductor.protocol import Message, Size
from conductor.session.audience import Audience
from conductor.session.viewer import Viewer

MIN_AUTOMATIC = Size(80, 24)  # anything smaller clips the agents' dialogs
RETURN_WITHIN_S = 5.0


class Seat(NamedTuple):
    viewer: str
    name: str
    taken: bool  # with Fit, so any size goes


class Sizing:
    def __init__(self, audience: Audience, resize: Callable[[Size | None, Message | None], None]):
        self._audience = audience
        self._resize = resize
        self._seat: Seat | None = None
        self._taken_size: Size | None = None

    def restore(self, note: Message | None, size: Size) -> None:
        """After a restart, keep the seat a moment for the window that had it."""
        if note and not self._seat:
            self._seat = Seat(note["viewer"], note["name"], note["taken"])
            self._taken_size = size if self._seat.taken else None
            asyncio.get_running_loop().call_later(RETURN_WITHIN_S, self.review)

    def offer(self, viewer: Viewer, *, take: bool = False) -> None:
        """The viewer has joined, or its window has changed."""
        seated = self._seat is not None and self._seat.viewer == viewer.id
        if viewer.window is None:
            if seated:
                self._pass_on()
        elif take:
            self._sit(viewer, viewer.window, taken=True)
        elif seated or (self._seat is None and viewer.grant.owner):
            self._sit(viewer, viewer.window, taken=bool(self._seat and self._seat.taken))

    def review(self) -> None:
        """Somebody has left."""
        if self._seat and not self._audience.get(self._seat.viewer):
            self._pass_on()

    def _pass_on(self) -> None:
        for viewer in self._audience:
            if viewer.grant.owner and viewer.window and viewer.window.cols >= MIN_AUTOMATIC.cols:
                self._sit(viewer, viewer.window, taken=False)
                return
        # A size that a small window took must not outlast it.
        left = self._taken_size and Size(*map(max, self._taken_size, MIN_AUTOMATIC))
        self._seat = self._taken_size = None
        self._resize(left, None)

    def _sit(self, viewer: Viewer, size: Size, *, taken: bool) -> None:
        if not taken:
            size = Size(*map(max, size, MIN_AUTOMATIC))
        self._seat = Seat(viewer.id, viewer.name, taken)
        self._taken_size = size if taken else None
        self._resize(size, self._seat._asdict())
