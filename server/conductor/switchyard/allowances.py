"""What each address may use."""

from collections import deque
from dataclasses import dataclass
from itertools import islice
from time import monotonic

from conductor.auth.throttle import subscriber
from conductor.settings import Settings
from conductor.transport.buckets import Bucket, bytes_bucket

CONNECTIONS_A_SECOND, CONNECTIONS_BURST = 20, 400
NOTICES_A_MINUTE, NOTICES_BURST = 10, 800  # of links, as far as they are stored
SWEEP_ABOVE = 4096  # addresses
MAX_REPORTED = 10_000  # addresses at a time


@dataclass
class Allowance:
    subscriber: str
    connections: Bucket
    registrations: Bucket
    notices: Bucket
    from_hosts: Bucket
    from_viewers: Bucket
    hosts: int = 0  # of the open kind, as are the sessions
    sessions: int = 0
    viewers: int = 0

    @property
    def buckets(self) -> list[Bucket]:
        counts = [self.connections, self.registrations, self.notices]
        return [*counts, self.from_hosts, self.from_viewers]

    @property
    def unused(self) -> bool:
        return not (self.hosts or self.viewers) and all(bucket.full for bucket in self.buckets)


class Allowances:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._all: dict[str, Allowance] = {}
        self._sweep_above = SWEEP_ABOVE

    def of(self, address: str) -> Allowance:
        if len(self._all) > self._sweep_above:
            self._all = {key: each for key, each in self._all.items() if not each.unused}
            self._sweep_above = max(2 * len(self._all), SWEEP_ABOVE)
        if (key := subscriber(address)) not in self._all:
            limits = self._settings.switchyard
            each_minute = limits.open_host_registrations_per_minute
            self._all[key] = Allowance(
                key,
                Bucket(CONNECTIONS_A_SECOND, CONNECTIONS_BURST),
                Bucket(each_minute / 60, each_minute),
                Bucket(NOTICES_A_MINUTE / 60, NOTICES_BURST),
                bytes_bucket(limits.open_host_relay_k_bps),
                bytes_bucket(self._settings.viewer_relay_k_bps),
            )
        return self._all[key]

    def used(self) -> dict[str, list[float]]:
        """What each address has used here since the last call, for other replicas to `charge`."""
        busy = (each for each in self._all.values() if any(b.used for b in each.buckets))
        report = {}
        for allowance in islice(busy, MAX_REPORTED):
            report[allowance.subscriber] = [bucket.used for bucket in allowance.buckets]
            for bucket in allowance.buckets:
                bucket.used = 0
        return report

    def charge(self, used: dict[str, list[float]]) -> None:
        for address, amounts in used.items():
            for bucket, amount in zip(self.of(address).buckets, amounts, strict=False):
                bucket.charge(amount)


class LastHour:
    """A sum, kept by the minute."""

    def __init__(self) -> None:
        self.ever = 0
        self._minutes: deque[list[int]] = deque(maxlen=60)

    def add(self, amount: int) -> None:
        minute = int(monotonic() // 60)
        if not self._minutes or self._minutes[-1][0] != minute:
            self._minutes.append([minute, 0])
        self._minutes[-1][1] += amount
        self.ever += amount

    @property
    def total(self) -> int:
        return sum(amount for minute, amount in self._minutes if minute > monotonic() // 60 - 60)
