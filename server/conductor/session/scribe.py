"""Has a session's state stored whenever it changes, in order and without holding anything up."""

import asyncio
from collections.abc import Callable

from conductor.session.backlog import thinned
from conductor.session.state import Activity, Profile, Recorder, State

STORE_EVERY_S = 0.02  # bounds what a program that signals without pause can cost
MAX_UNSTORED_ACTIVITY = 1000  # past this it is thinned out


class Scribe:
    def __init__(
        self, profile: Profile, state: State, recorder: Recorder, on_stored: Callable[[int], None]
    ) -> None:
        """`on_stored` is told the journal entry up to which all is safe."""
        self._profile = profile
        self._state = state
        self._recorder = recorder
        self._on_stored = on_stored
        self._storing: asyncio.Task[None] | None = None
        self._unstored: list[Activity] | None = None  # None when there is nothing to store
        self._writing = self._next = asyncio.Event()  # each is set when its write is over

    def note(self, activity: list[Activity]) -> None:
        self._unstored = [*(self._unstored or []), *activity]
        if len(self._unstored) > MAX_UNSTORED_ACTIVITY:
            self._unstored = thinned(self._unstored, lambda entry: entry)
        if not self._storing or self._storing.done():
            self._storing = asyncio.create_task(self._store())

    async def stored(self) -> None:
        """Wait until what has been noted so far is stored, or has failed to be."""
        if self._storing and not self._storing.done():
            await (self._writing if self._unstored is None else self._next).wait()

    async def _store(self) -> None:
        while self._unstored is not None:
            activity, self._unstored, seq = self._unstored, None, self._state.journal_read
            activity = thinned(activity, lambda entry: entry)
            self._writing, self._next = self._next, asyncio.Event()
            worked = await self._recorder.record(self._profile, self._state, activity)
            self._writing.set()
            if not worked:
                # They go with the next attempt. Until then the keeper keeps its journal too.
                self._unstored = [*activity, *(self._unstored or [])]
                self._next.set()
                self._next = asyncio.Event()
                return
            self._on_stored(seq)
            if self._unstored is not None:
                await asyncio.sleep(STORE_EVERY_S)
