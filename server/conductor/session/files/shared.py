"""One piece of work whose runs serve everyone who asks. Nothing runs while nobody does."""

import asyncio
from collections.abc import Awaitable, Callable
from math import inf
from time import monotonic
from typing import Generic, TypeVar

PERIOD_S = 3  # polls share one run in each such stretch of the clock, whatever their phases
GUEST_GAP_S = 1  # before a run that a view-only guest asks for
MAX_SHARE = 0.25  # of the time that runs may take...
BURST_S = 20  # ...over about this long
MAX_REST_S = 5

T = TypeVar("T")


class Shared(Generic[T]):
    def __init__(self, work: Callable[[], Awaitable[T]]) -> None:
        self._work = work
        self._run: asyncio.Task[T] | None = None
        self._began = -inf
        self._spent_until = -inf  # the time whose share the runs so far have used up

    async def polled(self) -> T:
        """From this period's run; or from the last one, if the next could not begin at once."""
        now = monotonic()
        if self._run and (not self._run.done() or now < self._spent_until):
            return await asyncio.shield(self._run)
        return await self._since(now - now % PERIOD_S, 0)

    async def fresh(self, *, guest: bool = False) -> T:
        """From a run that begins after this call."""
        return await self._since(monotonic(), GUEST_GAP_S if guest else 0)

    async def _since(self, moment: float, gap_s: float) -> T:
        while not self._run or self._began < moment:
            if self._run and not self._run.done():
                await asyncio.wait([self._run])
            elif (rest := max(self._spent_until, self._began + gap_s) - monotonic()) > 0:
                await asyncio.sleep(rest)
            else:
                self._began, self._run = monotonic(), asyncio.create_task(self._timed())
        return await asyncio.shield(self._run)

    async def _timed(self) -> T:
        try:
            return await self._work()
        finally:
            now = monotonic()
            spent = max(self._spent_until, self._began - BURST_S) + (now - self._began) / MAX_SHARE
            self._spent_until = min(spent, now + MAX_REST_S)
