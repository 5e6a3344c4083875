"""The hosts that are connected and what they publish, at this replica and at every other."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

from conductor.errors import NotFound, Unavailable
from conductor.session.grant import Grant
from conductor.switchyard.allowances import Allowance, Allowances
from conductor.transport.buckets import Bucket
from conductor.transport.registration import LinkNotice, Listing
from conductor.transport.trunk import Trunk, host_away


@dataclass(eq=False)
class Host:
    id: str
    machine: str
    subscriber: str  # the address whose allowance it uses, if it is an open host
    trunk: Trunk  # to the host, or else to the replica that it is connected to
    is_here: bool
    pace: Bucket = field(default_factory=lambda: Bucket(0, 0))
    since: datetime = field(default_factory=lambda: datetime.now(UTC))
    publications: dict[str, "Publication"] = field(default_factory=dict)


@dataclass(eq=False)
class Publication:
    host: Host
    key: str
    listing: Listing
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    viewers: int = 0
    # Only the host's own replica has these two.
    visitors: Grant = field(default_factory=lambda: Grant("", "view"))  # withdrawn to end them
    links: dict[str, LinkNotice] = field(default_factory=dict)  # by tag, oldest first

    @property
    def id(self) -> str:
        return f"{self.host.id}.{self.key}"


class Directory:
    """A host that moves may for a while be claimed by two replicas. Only one claim counts."""

    def __init__(self, allowances: Allowances) -> None:
        self.published = 0
        self.listeners: list[Callable[[Publication], None]] = []  # told of each new listing
        self._allowances = allowances
        self._claims: dict[str, list[Host]] = {}

    def __iter__(self) -> Iterator[Publication]:
        return (each for host in self.hosts for each in host.publications.values())

    @property
    def hosts(self) -> list[Host]:
        return [_best(claims) for claims in self._claims.values()]

    @property
    def connected_here(self) -> list[Host]:
        return [host for host in self.hosts if host.is_here]

    def host(self, host_id: str) -> Host | None:
        return _best(self._claims[host_id]) if host_id in self._claims else None

    def get(self, address: str) -> Publication:
        host_id, _, key = address.partition(".")
        if not re.fullmatch(r"[0-9a-f]{32}\.[0-9a-f]{8}", address):
            raise NotFound(
                "link_not_found", "That is not the address of a session. Is it complete?"
            )
        if not (host := self.host(host_id)):
            raise host_away()
        if not (publication := host.publications.get(key)):
            raise Unavailable("not_published", "This session is not shared now. It may have ended.")
        return publication

    def allowance_of(self, host: Host) -> Allowance | None:
        return self._allowances.of(host.subscriber) if host.subscriber else None

    def add(self, host: Host) -> None:
        with self._recounting(host.id):
            self._claims.setdefault(host.id, []).append(host)

    def remove(self, host: Host) -> None:
        with self._recounting(host.id):
            if others := [each for each in self._claims.pop(host.id, []) if each is not host]:
                self._claims[host.id] = others

    def publish(self, host: Host, key: str, listing: Listing) -> Publication:
        if key not in host.publications:
            with self._recounting(host.id):
                host.publications[key] = Publication(host, key, listing)
        (publication := host.publications[key]).listing = listing
        for listener in self.listeners:
            listener(publication)
        return publication

    def withdraw(self, host: Host, key: str) -> Publication | None:
        with self._recounting(host.id):
            return host.publications.pop(key, None)

    @contextmanager
    def _recounting(self, host_id: str) -> Iterator[None]:
        self._count(host_id, -1)
        yield
        self._count(host_id, 1)

    def _count(self, host_id: str, sign: int) -> None:
        if host := self.host(host_id):
            self.published += sign * len(host.publications)
            if allowance := self.allowance_of(host):
                allowance.hosts += sign
                allowance.sessions += sign * len(host.publications)


def _best(claims: list[Host]) -> Host:
    return max(claims, key=lambda host: (host.is_here, host.since))
