"""Has a session's state stored whenever it changes, in order and without holding anything up."""

import asyncio
import logging
from collections.abc import Callable

from conductor.background import spawn
from conductor.errors import Unavailable
from conductor.session.backlog import thinned
from conductor.session.state import Activity, Profile, Recorder, State

STORE_EVERY_S = 0.02  # bounds what a program that signals without pause can cost
MAX_UNSTORED_ACTIVITY = 1000  # past this it is thinned out
RETRY_S = 2

log = logging.getLogger(__name__)


class _Write(asyncio.Event):
    """Set when it is over."""

    failure: Unavailable | None = None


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
        self._writing, self._next = _Write(), _Write()
        self._retry: asyncio.TimerHandle | None = None

    def note(self, activity: list[Activity]) -> None:
        self._unstored = [*(self._unstored or []), *activity]
        if len(self._unstored) > MAX_UNSTORED_ACTIVITY:
            self._unstored = thinned(self._unstored, lambda entry: entry)
        if not self._storing or self._storing.done():
            self._storing = spawn(self._store())

    async def stored(self) -> Unavailable | None:
        """Wait until what has been noted so far is stored. If it could not be, returns why."""
        write = self._writing
        if self._storing and not self._storing.done():
            write = self._writing if self._unstored is None else self._next
            await write.wait()
        return write.failure

    async def close(self) -> None:
        """One last try for what has not been stored."""
        if self._unstored is not None:
            self.note([])
        await self.stored()
        self._cancel_retry()

    async def _store(self) -> None:
        self._cancel_retry()
        while self._unstored is not None:
            activity, self._unstored, seq = self._unstored, None, self._state.journal_read
            activity = thinned(activity, lambda entry: entry)
            self._writing, self._next = self._next, _Write()
            try:
                await self._recorder.record(self._profile, self._state, activity)
            except Unavailable as failure:
                self._put_off(activity, failure)
                return
            except Exception:  # a fault of ours, which another try would only meet again
                log.exception("A change to %s could not be stored", self._profile.name)
                words = "That could not be stored. The server's log says why."
                self._writing.failure = Unavailable("not_stored", words)
            self._writing.set()
            if not self._writing.failure:
                self._on_stored(seq)
            if self._unstored is not None:
                await asyncio.sleep(STORE_EVERY_S)

    def _put_off(self, activity: list[Activity], failure: Unavailable) -> None:
        """They go with the next attempt. Until then the keeper keeps its journal too."""
        log.error("%s", failure)
        self._unstored = [*activity, *(self._unstored or [])]
        for write in (self._writing, self._next):
            write.failure = failure
            write.set()
        self._next = _Write()
        self._retry = asyncio.get_running_loop().call_later(RETRY_S, self.note, [])

    def _cancel_retry(self) -> None:
        if self._retry:
            self._retry.cancel()
