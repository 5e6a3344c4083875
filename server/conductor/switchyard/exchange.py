"""The hosts that are connected, what they publish, and the relay between them and viewers.

Nothing is stored. A link names its host's key, so it works again as soon as that host is back.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from conductor import protocol
from conductor.errors import Conflict, Forbidden, Invalid, Limited, NotFound, TooLarge, Unavailable
from conductor.protocol import Message
from conductor.session.grant import Grant
from conductor.settings import Settings
from conductor.switchyard.allowances import Allowance, Allowances, LastHour
from conductor.transport import ice
from conductor.transport.buckets import Bucket, bytes_bucket
from conductor.transport.channel import Channel, pump, until_one_ends
from conductor.transport.registration import Listing, Registration, Terms
from conductor.transport.trunk import MAX_FRAME_BYTES, Trunk, host_away

SEATS_IN_A_RUN = 13  # a guest connects to the run, and to each member
SIGNALLING_BYTES = 24 * 1024  # all that a viewer's connection may carry when the relay is off
SPARE_CONNECTIONS = 4  # for guests who are on their way in, or are changing their path


@dataclass(eq=False)
class Host:
    registration: Registration
    trunk: Trunk
    allowance: Allowance | None  # of its address, if it is an open host
    pace: Bucket
    publications: dict[str, "Publication"] = field(default_factory=dict)


@dataclass(eq=False)
class Publication:
    host: Host
    key: str
    listing: Listing
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    viewers: int = 0
    visitors: Grant = field(default_factory=lambda: Grant("", "view"))  # withdrawn to end them

    @property
    def id(self) -> str:
        return f"{self.host.registration.host_id}.{self.key}"


class Exchange:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.started_at = datetime.now(UTC)
        self.hosts: dict[str, Host] = {}
        self.relayed = LastHour()
        self.viewers = 0
        self.listeners: list[Callable[[Publication], None]] = []  # told of each new listing
        self._limits = settings.switchyard
        self._allowances = Allowances(settings)
        self._published = 0

    def __iter__(self) -> Iterator[Publication]:
        return (each for host in self.hosts.values() for each in host.publications.values())

    def get(self, address: str) -> Publication:
        host_id, _, key = address.partition(".")
        if not re.fullmatch(r"[0-9a-f]{32}\.[0-9a-f]{8}", address):
            raise NotFound(
                "link_not_found", "That is not the address of a session. Is it complete?"
            )
        if not (host := self.hosts.get(host_id)):
            raise host_away()
        if not (publication := host.publications.get(key)):
            raise Unavailable("not_published", "This session is not shared now. It may have ended.")
        return publication

    def end(self, publication: Publication) -> None:
        """The session runs on at its home, as do its direct connections."""
        self._withdraw(publication.host, publication.key)
        publication.host.trunk.tell("unpublished", id=publication.key)
        publication.visitors.withdraw(
            Unavailable("not_published", "The operator ended this share.")
        )

    def knock(self, address: str) -> Allowance:
        """Count one new connection."""
        if not (allowance := self._allowances.of(address)).connections.take():
            raise Limited("too_many_connections", "This address connects too often. Wait a moment.")
        return allowance

    # Hosts

    async def serve_host(
        self, channel: Channel, registration: Registration, allowance: Allowance | None
    ) -> None:
        """An open host comes with its address's allowance."""
        if registration.relay_only and not self._limits.relay:
            raise _relay_off()
        earlier = self.hosts.get(registration.host_id)
        if allowance and not earlier and allowance.hosts >= 2 * self._limits.open_host_sessions:
            raise Limited(
                "too_many_hosts", f"{allowance.hosts} hosts at this address are connected."
            )
        if earlier:
            earlier.trunk.evict(Conflict("replaced", "This host has connected again."))
            self._part_with(earlier)
        trunk = Trunk(channel, protocol.MAX_CONTROL_BYTES)
        host = Host(registration, trunk, allowance, bytes_bucket(self._limits.relay_k_bps))
        self.hosts[registration.host_id] = host
        if allowance:
            allowance.hosts += 1
        try:
            trunk.tell("registered", **self._terms(is_open=bool(allowance)).fields())
            await trunk.run(partial(self._on_message, host))
        finally:
            self._part_with(host)

    def _terms(self, *, is_open: bool) -> Terms:
        return Terms(
            switchyard=True,
            relay=self._limits.relay,
            max_sessions=self._limits.open_host_sessions if is_open else None,
            max_links=self._limits.open_host_links if is_open else None,
        )

    def _part_with(self, host: Host) -> None:
        for key in list(host.publications):
            self._withdraw(host, key)
        if self.hosts.get(host.registration.host_id) is host:
            del self.hosts[host.registration.host_id]
            if host.allowance:
                host.allowance.hosts -= 1

    async def _on_message(self, host: Host, message: Message) -> None:
        key = protocol.text(message, "id")
        if message["t"] == "withdraw":
            self._withdraw(host, key)
        elif message["t"] == "publish":
            try:
                self._publish(host, key, Listing.read(message.get("facts")))
            except Limited as refusal:
                host.trunk.tell("refused", id=key, **protocol.error_fields(refusal))

    def _publish(self, host: Host, key: str, listing: Listing) -> None:
        if not re.fullmatch(r"[0-9a-f]{8}", key):
            raise Invalid("bad_frame", '"id" must be eight hexadecimal digits.')
        if key not in host.publications:
            self._make_room(host.allowance)
            host.publications[key] = Publication(host, key, listing)
            host.trunk.tell("published", id=key)
        host.publications[key].listing = listing
        for listener in self.listeners:
            listener(host.publications[key])

    def _make_room(self, allowance: Allowance | None) -> None:
        limits, most = self._limits, self.settings.max_sessions
        if self._published >= most:
            raise Limited(
                "too_many_sessions", f"The switchyard is full, with {most} (maxSessions)."
            )
        if allowance:
            if allowance.sessions >= limits.open_host_sessions:
                words = f"This address already shares {allowance.sessions} sessions"
                raise Limited("too_many_sessions", f"{words} (switchyard.openHostSessions).")
            if not allowance.registrations.take():
                words = f"An address may share {limits.open_host_registrations_per_minute} sessions"
                raise Limited("too_many_registrations", f"{words} a minute.")
            allowance.sessions += 1
        self._published += 1

    def _withdraw(self, host: Host, key: str) -> None:
        """Its viewers stay, since the host may have last words for them."""
        if host.publications.pop(key, None):
            self._published -= 1
            if host.allowance:
                host.allowance.sessions -= 1

    # Viewers

    async def relay(self, channel: Channel, address: str, allowance: Allowance) -> None:
        publication = self.get(address)
        host, seats = publication.host, self.settings.max_viewers_per_session
        connections = seats * (SEATS_IN_A_RUN if publication.listing.kind == "run" else 1)
        if publication.viewers >= connections + SPARE_CONNECTIONS:
            words = f"This session already has {seats} viewers (maxViewersPerSession)."
            raise Limited("too_many_viewers", words)
        carried = 0

        async def pace(buckets: list[Bucket], length: int) -> None:
            nonlocal carried
            if length > MAX_FRAME_BYTES:
                raise TooLarge(
                    "frame_too_large", f"A relayed frame is at most {MAX_FRAME_BYTES} bytes."
                )
            if (carried := carried + length) > SIGNALLING_BYTES and not self._limits.relay:
                raise _relay_off()
            self.relayed.add(length)
            for bucket in buckets:
                await bucket.spend(length + 64)  # so that a flood of small frames costs too

        from_host = [host.pace, *([host.allowance.from_hosts] if host.allowance else [])]
        servers, timeout = ice.all_servers(self.settings), self.settings.relay_timeout_ms
        self._count(publication, allowance, 1)
        try:
            with (
                publication.visitors.eviction() as evicted,
                await host.trunk.open(
                    id=publication.key, ice=servers, timeoutMs=timeout
                ) as circuit,
            ):
                inward = pump(channel, circuit, partial(pace, [allowance.from_viewers]))
                await until_one_ends(
                    evicted, inward, pump(circuit, channel, partial(pace, from_host))
                )
        finally:
            self._count(publication, allowance, -1)

    def _count(self, publication: Publication, allowance: Allowance, step: int) -> None:
        self.viewers += step
        publication.viewers += step
        allowance.viewers += step


def _relay_off() -> Forbidden:
    return Forbidden("relay_off", "This switchyard relays nothing, so a direct path is needed.")
