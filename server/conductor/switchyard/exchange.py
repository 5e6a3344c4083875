"""Admitting hosts and their publications, and the relay between them and viewers.

A link names its host's key, so it works again as soon as that host is back, at any replica.
"""

import re
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Protocol

from conductor import protocol
from conductor.errors import Conflict, Forbidden, Invalid, Limited, TooLarge, Unavailable
from conductor.paths import DataDir
from conductor.protocol import Message
from conductor.settings import Settings
from conductor.switchyard.allowances import Allowance, Allowances, LastHour
from conductor.switchyard.directory import Directory, Host, Publication
from conductor.switchyard.register import Register
from conductor.switchyard.storage import Storage
from conductor.transport import ice
from conductor.transport.buckets import Bucket, bytes_bucket
from conductor.transport.channel import Channel, pump, until_one_ends
from conductor.transport.registration import MAX_LINKS, LinkNotice, Listing, Registration, Terms
from conductor.transport.trunk import MAX_FRAME_BYTES, Trunk

SEATS_IN_A_RUN = 13  # a guest connects to the run, and to each member
SIGNALLING_BYTES = 24 * 1024  # all that a viewer's connection may carry when the relay is off
SPARE_CONNECTIONS = 4  # for guests who are on their way in, or are changing their path
FRAME_COST_BYTES = 64  # so that a flood of small frames costs too


class Peer(Protocol):
    """Another replica's figures, as it last told them."""

    viewers: int
    relayed_bytes: int


class Exchange:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.started_at = datetime.now(UTC)
        self.allowances = Allowances(settings)
        self.directory = Directory(self.allowances)
        file = DataDir(settings.data_dir).switchyard_database
        self.register = Register(Storage(settings.database_url, file))
        self.services = {"database": self.register.storage.service}
        self.peers: list[Peer] = []
        # Told of each change to a host that is connected here, with the publication's key if any.
        self.watchers: list[Callable[[Host, str], None]] = []
        self.relayed = LastHour()  # these three are for the hosts that are connected here
        self.viewers = 0
        self.refusals: Counter[str] = Counter()
        self._limits = settings.switchyard

    def end(self, publication: Publication) -> None:
        """The session runs on at its home, as do its direct connections."""
        host = publication.host
        self._withdraw(host, publication.key)
        host.trunk.tell("unpublished", id=publication.key if host.is_here else publication.id)
        publication.visitors.withdraw(
            Unavailable("not_published", "The operator ended this share.")
        )

    def knock(self, address: str) -> Allowance:
        """Count one new connection."""
        if not (allowance := self.allowances.of(address)).connections.take():
            words = "This address connects too often. Wait a moment."
            raise self._limited("too_many_connections", words)
        return allowance

    def _limited(self, code: str, words: str) -> Limited:
        self.refusals[code] += 1
        return Limited(code, words)

    def _changed(self, host: Host, key: str = "") -> None:
        for watcher in self.watchers if host.is_here else ():
            watcher(host, key)

    # Hosts

    async def serve_host(
        self, channel: Channel, registration: Registration, allowance: Allowance | None
    ) -> None:
        """An open host comes with its address's allowance."""
        if registration.relay_only and not self._limits.relay:
            raise _relay_off()
        earlier = self.directory.host(registration.host_id)
        if allowance and not earlier and allowance.hosts >= 2 * self._limits.open_host_sessions:
            words = f"{allowance.hosts} hosts at this address are connected."
            raise self._limited("too_many_hosts", words)
        if earlier and earlier.is_here:
            self.replace(earlier)
        host = Host(
            registration.host_id,
            registration.machine,
            allowance.subscriber if allowance else "",
            Trunk(channel, protocol.MAX_CONTROL_BYTES),
            is_here=True,
            pace=bytes_bucket(self._limits.relay_k_bps),
        )
        self.directory.add(host)
        try:
            self._changed(host)
            host.trunk.tell("registered", **self._terms(is_open=bool(allowance)).fields())
            await host.trunk.run(partial(self._on_message, host))
        finally:
            self._part_with(host)

    def replace(self, earlier: Host) -> None:
        earlier.trunk.evict(Conflict("replaced", "This host has connected again."))
        self._part_with(earlier)

    def _terms(self, *, is_open: bool) -> Terms:
        return Terms(
            switchyard=True,
            relay=self._limits.relay,
            max_sessions=self._limits.open_host_sessions if is_open else None,
            max_links=self._limits.open_host_links if is_open else None,
            keeps_links=True,
        )

    def _part_with(self, host: Host) -> None:
        if self.directory.host(host.id) is host:
            self.directory.remove(host)
            self._changed(host)

    async def _on_message(self, host: Host, message: Message) -> None:
        key = protocol.text(message, "id")
        if message["t"] == "withdraw":
            self._withdraw(host, key)
        elif message["t"] == "publish":
            try:
                self._publish(host, key, Listing.read(message.get("facts")))
            except Limited as refusal:
                host.trunk.tell("refused", id=key, **protocol.error_fields(refusal))
        elif message["t"] == "link" and key in host.publications:
            self._note_link(host.publications[key], LinkNotice.read(message))

    def _publish(self, host: Host, key: str, listing: Listing) -> None:
        if not re.fullmatch(r"[0-9a-f]{8}", key):
            raise Invalid("bad_frame", '"id" must be eight hexadecimal digits.')
        if key not in host.publications:
            self._make_room(self.directory.allowance_of(host))
            host.trunk.tell("published", id=key)
        self.directory.publish(host, key, listing)
        self._changed(host, key)

    def _make_room(self, allowance: Allowance | None) -> None:
        limits, most = self._limits, self.settings.max_sessions
        if self.directory.published >= most:
            words = f"The switchyard is full, with {most} (maxSessions)."
            raise self._limited("too_many_sessions", words)
        if allowance and allowance.sessions >= limits.open_host_sessions:
            words = f"This address already shares {allowance.sessions} sessions"
            raise self._limited("too_many_sessions", f"{words} (switchyard.openHostSessions).")
        if allowance and not allowance.registrations.take():
            words = f"An address may share {limits.open_host_registrations_per_minute} sessions"
            words += " a minute (switchyard.openHostRegistrationsPerMinute)."
            raise self._limited("too_many_registrations", words)

    def _withdraw(self, host: Host, key: str) -> None:
        """Its viewers stay, since the host may have last words for them."""
        if self.directory.withdraw(host, key):
            self._changed(host, key)

    # Links

    def _note_link(self, publication: Publication, link: LinkNotice) -> None:
        links, allowance = publication.links, self.directory.allowance_of(publication.host)
        if links.get(link.tag) != link and (not allowance or allowance.notices.take()):
            self.register.note(publication.id, link)
        links[link.tag] = link
        if len(links) > MAX_LINKS:
            del links[next((tag for tag in links if links[tag].refusal), link.tag)]

    def _check_link(self, publication: Publication, tag: str) -> None:
        """Of an open host's live links, those over the limit wait for one of the others to end."""
        host, most = publication.host, self._limits.open_host_links
        if host.subscriber and tag in publication.links:
            links = (link for each in host.publications.values() for link in each.links.values())
            if tag in [link.tag for link in links if not link.refusal][most:]:
                words = f"This link's machine has over {most} links (switchyard.openHostLinks)."
                raise self._limited("link_refused", words)

    # Viewers

    async def relay(self, channel: Channel, address: str, tag: str, allowance: Allowance) -> None:
        """At the replica that the viewer has reached."""
        try:
            publication = self.directory.get(address)
        except Unavailable as absence:
            raise await self.register.refusal(address, tag) or absence from None
        viewer = _Paced(channel, allowance.from_viewers)
        allowance.viewers += 1
        try:
            if publication.host.is_here:
                await self.carry(viewer, publication, tag)
            else:
                with await publication.host.trunk.open(id=address, tag=tag) as circuit:
                    await until_one_ends(None, pump(viewer, circuit), pump(circuit, viewer))
        finally:
            allowance.viewers -= 1

    async def carry(self, viewer: Channel, publication: Publication, tag: str) -> None:
        """At the host's replica, which so sees all of a session's viewers."""
        host, seats = publication.host, self.settings.max_viewers_per_session
        connections = seats * (SEATS_IN_A_RUN if publication.listing.kind == "run" else 1)
        if publication.viewers >= connections + SPARE_CONNECTIONS:
            words = f"This session already has {seats} viewers (maxViewersPerSession)."
            raise self._limited("too_many_viewers", words)
        self._check_link(publication, tag)
        carried = 0

        async def pace(buckets: list[Bucket], length: int) -> None:
            nonlocal carried
            if (carried := carried + length) > SIGNALLING_BYTES and not self._limits.relay:
                raise _relay_off()
            self.relayed.add(length)
            for bucket in buckets:
                await bucket.spend(length + FRAME_COST_BYTES)

        allowance = self.directory.allowance_of(host)
        from_host = [host.pace, *([allowance.from_hosts] if allowance else [])]
        servers, timeout = ice.all_servers(self.settings), self.settings.relay_timeout_ms
        self._count(publication, 1)
        try:
            with (
                publication.visitors.eviction() as evicted,
                await host.trunk.open(
                    id=publication.key, ice=servers, timeoutMs=timeout
                ) as circuit,
            ):
                inward = pump(viewer, circuit, partial(pace, []))
                await until_one_ends(
                    evicted, inward, pump(circuit, viewer, partial(pace, from_host))
                )
        finally:
            self._count(publication, -1)

    def _count(self, publication: Publication, step: int) -> None:
        self.viewers += step
        publication.viewers += step
        self._changed(publication.host, publication.key)


class _Paced:
    """A viewer's channel, read no faster than its address may send."""

    def __init__(self, channel: Channel, bucket: Bucket) -> None:
        self._channel = channel
        self._bucket = bucket

    async def receive(self) -> bytes:
        if len(frame := await self._channel.receive()) > MAX_FRAME_BYTES:
            words = f"A relayed frame is at most {MAX_FRAME_BYTES} bytes."
            raise TooLarge("frame_too_large", words)
        await self._bucket.spend(len(frame) + FRAME_COST_BYTES)
        return frame

    async def send(self, frame: bytes) -> None:
        await self._channel.send(frame)


def _relay_off() -> Forbidden:
    return Forbidden("relay_off", "This switchyard relays nothing, so a direct path is needed.")
