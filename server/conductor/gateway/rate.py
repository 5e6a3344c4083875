"""A sliding window over each caller's requests."""

import math
from collections import deque
from collections.abc import Callable, Hashable
from time import monotonic

from conductor.gateway.errors import TooFast

WINDOW_S = 60
MAX_CALLERS = 4096


class RateLimit:
    def __init__(self, limit: int, clock: Callable[[], float] = monotonic) -> None:
        self._limit = limit
        self._clock = clock
        self._times: dict[Hashable, deque[float]] = {}  # the caller heard from last comes last

    def take(self, caller: Hashable) -> None:
        """A request that is refused does not count."""
        if not self._limit:
            return
        times = self._times[caller] = self._times.pop(caller, deque(maxlen=self._limit))
        if len(self._times) > MAX_CALLERS:
            del self._times[next(iter(self._times))]
        now = self._clock()
        if len(times) == self._limit and (wait := math.ceil(times[0] + WINDOW_S - now)) > 0:
            words = f"At most {self._limit} requests a minute (openai.rateLimit)."
            raise TooFast(f"{words} Try again in {wait} s.", wait)
        times.append(now)
