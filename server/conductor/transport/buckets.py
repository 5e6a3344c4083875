"""Token buckets: a steady rate, and a burst beyond it."""

import asyncio
from collections.abc import Callable
from time import monotonic


class Bucket:
    def __init__(self, rate: float, burst: float, clock: Callable[[], float] = monotonic) -> None:
        """`rate` is in units a second, and 0 means no limit."""
        self.used = 0.0  # until someone sets it back
        self._rate = rate
        self._burst = self._level = burst
        self._clock = clock
        self._at = clock()

    @property
    def full(self) -> bool:
        return self._refilled() >= self._burst

    def take(self) -> bool:
        """One unit, if there is one."""
        if allowed := not self._rate or self._refilled() >= 1:
            self._level -= 1
            self.used += 1
        return allowed

    async def spend(self, amount: float) -> None:
        """Wait for as long as the rate demands. Nothing is ever refused."""
        if self._rate:
            self.charge(amount)
            self.used += amount
            if self._level < 0:
                await asyncio.sleep(-self._level / self._rate)

    def charge(self, amount: float) -> None:
        """For what has been used already, perhaps elsewhere."""
        self._level = self._refilled() - amount

    def _refilled(self) -> float:
        before, self._at = self._at, self._clock()
        self._level = min(self._level + (self._at - before) * self._rate, self._burst)
        return self._level


def bytes_bucket(kibibytes_a_second: int) -> Bucket:
    """Its burst has room for a snapshot with its scrollback."""
    rate = kibibytes_a_second * 1024
    return Bucket(rate, max(2 * rate, 4 * 1024 * 1024))
