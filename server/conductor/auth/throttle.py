"""A brake on guessing the workbench token."""

import math
from collections.abc import Callable
from ipaddress import IPv6Address, ip_address, ip_network
from time import monotonic

from conductor.errors import Limited

MAX_GUESSES = 20
WINDOW_S = 60
MAX_ADDRESSES = 4096


def subscriber(address: str) -> str:
    """One IPv6 customer has a whole /64."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return address
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return address


class Throttle:
    """Counts different wrong secrets, since a client that repeats a stale one is not guessing."""

    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self._clock = clock
        self._guesses: dict[str, dict[str, float]] = {}

    def check(self, address: str) -> None:
        if len(guesses := self._recent(subscriber(address))) >= MAX_GUESSES:
            wait = math.ceil(min(guesses.values()) + WINDOW_S - self._clock())
            raise Limited(
                "too_many_attempts",
                f"{MAX_GUESSES} wrong tokens came from this address within a minute. "
                f"Try again in {wait} s, or sign in with `conductor open`.",
            )

    def fail(self, address: str, guess_digest: str) -> None:
        guesses = self._recent(address := subscriber(address))
        self._guesses.pop(address, None)
        self._guesses[address] = {guess_digest: self._clock()} | guesses
        if len(self._guesses) > MAX_ADDRESSES:
            del self._guesses[next(iter(self._guesses))]

    def _recent(self, address: str) -> dict[str, float]:
        since = self._clock() - WINDOW_S
        return {guess: at for guess, at in self._guesses.get(address, {}).items() if at > since}
