"""Several replicas as one switchyard.

Each stands to every other as one large host: down a trunk it tells of its own hosts and of what its
addresses have used, and the other opens a circuit on that trunk for each viewer of theirs.
"""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from typing import Annotated

from pydantic import Field, SecretStr

from conductor import protocol
from conductor.background import Tasks, Work
from conductor.errors import ConductorError, Unavailable
from conductor.protocol import Message
from conductor.switchyard.broker import BEAT_S, Broker, Line
from conductor.switchyard.directory import Host, Publication
from conductor.switchyard.exchange import Exchange
from conductor.switchyard.services import Service, place_of
from conductor.transport.channel import Disconnected, until_one_ends
from conductor.transport.registration import Count, Listing, Moment, Told, Words
from conductor.transport.trunk import Circuit, Trunk, host_away

RETRY_S = 0.5

Amount = Annotated[float, Field(ge=0, lt=2**53)]

log = logging.getLogger(__name__)


class HostNews(Told):
    host: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    machine: Words
    subscriber: str
    since: Moment


class PublicationNews(Told):
    host: str
    key: Annotated[str, Field(pattern=r"^[0-9a-f]{8}$")]
    listing: Listing
    created_at: Moment
    viewers: Count


class Beat(Told):
    viewers: Count
    relayed_bytes: Count
    used: dict[str, list[Amount]]  # by each address, since the last beat


class Replicas:
    def __init__(self, exchange: Exchange, url: SecretStr) -> None:
        self._exchange = exchange
        self._url = url
        self._service = exchange.services["broker"] = Service("broker", place_of(url))
        self._followers: set[Trunk] = set()
        self._tasks = Tasks()
        exchange.watchers.append(self._on_change)

    async def run(self, first: asyncio.Future[None]) -> None:
        """`first` gets the outcome of the first attempt. After that it never gives up."""
        self._tasks.start(self._beat())
        try:
            while True:
                try:
                    async with Broker.connected(self._url.get_secret_value(), self._service) as it:
                        self._service.note(None)
                        if not first.done():
                            first.set_result(None)
                        await it.run(self._on_dialed, self._on_answered)
                except Unavailable as problem:
                    if not first.done():
                        return first.set_exception(problem)
                    self._service.note(problem)
                await asyncio.sleep(RETRY_S)
        finally:
            await self._tasks.close()

    def _on_dialed(self, line: Line) -> None:
        self._tasks.start(_until_it_ends(line, Followed(self._exchange, line).run()))

    def _on_answered(self, line: Line) -> None:
        self._tasks.start(_until_it_ends(line, self._lead(line)))

    # Telling the others

    async def _lead(self, line: Line) -> None:
        trunk = Trunk(line, paced=False)
        for host in self._exchange.directory.connected_here:
            for key in ("", *host.publications):
                trunk.tell(**self._news(host, key))
        self._followers.add(trunk)
        try:
            await trunk.run(partial(self._on_request, trunk))
        finally:
            self._followers.remove(trunk)

    def _on_change(self, host: Host, key: str) -> None:
        if not key or self._exchange.directory.host(host.id) is host:
            self._tell_all(self._news(host, key))

    def _news(self, host: Host, key: str) -> Message:
        if publication := host.publications.get(key):
            told = PublicationNews(
                host=host.id,
                key=key,
                listing=publication.listing,
                created_at=publication.created_at,
                viewers=publication.viewers,
            )
            return {"kind": "publish", **told.fields()}
        if key:
            return {"kind": "withdraw", "host": host.id, "key": key}
        if self._exchange.directory.host(host.id) is not host:
            return {"kind": "leave", "host": host.id}
        come = HostNews(
            host=host.id, machine=host.machine, subscriber=host.subscriber, since=host.since
        )
        return {"kind": "join", **come.fields()}

    async def _beat(self) -> None:
        exchange = self._exchange
        while True:
            used = exchange.allowances.used()
            beat = Beat(viewers=exchange.viewers, relayed_bytes=exchange.relayed.total, used=used)
            self._tell_all({"kind": "beat", **beat.fields()})
            await asyncio.sleep(BEAT_S)

    def _tell_all(self, news: Message) -> None:
        for trunk in self._followers:
            trunk.tell(**news)

    # Doing what they ask

    async def _on_request(self, trunk: Trunk, message: Message) -> None:
        address = protocol.text(message, "id")
        if message["t"] == "open":
            circuit = trunk.accept(protocol.whole_number(message, "circuit"))
            self._tasks.start(self._carry(circuit, address, protocol.text(message, "tag")))
        elif message["t"] == "unpublished":
            with suppress(Unavailable):
                self._exchange.end(self._own(address))

    async def _carry(self, circuit: Circuit, address: str, tag: str) -> None:
        with suppress(ConductorError, Disconnected), circuit:
            await self._exchange.carry(circuit, self._own(address), tag)

    def _own(self, address: str) -> Publication:
        if not (publication := self._exchange.directory.get(address)).host.is_here:
            raise host_away()
        return publication


class Followed:
    """Another replica, whose hosts are in our directory for as long as the line to it lasts."""

    def __init__(self, exchange: Exchange, line: Line) -> None:
        self.viewers = self.relayed_bytes = 0
        self._exchange = exchange
        self._directory = exchange.directory
        self._trunk = Trunk(line, paced=False)
        self._hosts: dict[str, Host] = {}

    async def run(self) -> None:
        self._exchange.peers.append(self)
        log.info("Another replica has joined")
        try:
            await until_one_ends(None, self._trunk.run(self._on_news), self._beat())
        finally:
            log.info("A replica has left, with %d hosts", len(self._hosts))
            self._exchange.peers.remove(self)
            for host in self._hosts.values():
                self._directory.remove(host)

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(BEAT_S)
            self._trunk.tell("beat")

    async def _on_news(self, message: Message) -> None:
        host = self._hosts.get(protocol.text(message, "host"))
        match message["t"]:
            case "beat":
                beat = Beat.read(message)
                self.viewers, self.relayed_bytes = beat.viewers, beat.relayed_bytes
                self._exchange.allowances.charge(beat.used)
            case "join" if not host:
                self._join(HostNews.read(message))
            case "leave" if host:
                self._directory.remove(self._hosts.pop(host.id))
            case "publish" if host:
                self._publish(host, PublicationNews.read(message))
            case "withdraw" if host:
                self._directory.withdraw(host, protocol.text(message, "key"))

    def _join(self, news: HostNews) -> None:
        earlier = self._directory.host(news.host)
        if earlier and earlier.is_here and earlier.since < news.since:
            self._exchange.replace(earlier)
        host = self._hosts[news.host] = Host(
            news.host, news.machine, news.subscriber, self._trunk, is_here=False, since=news.since
        )
        self._directory.add(host)

    def _publish(self, host: Host, news: PublicationNews) -> None:
        publication = host.publications.get(news.key)
        if not publication or publication.listing != news.listing:
            publication = self._directory.publish(host, news.key, news.listing)
        publication.created_at, publication.viewers = news.created_at, news.viewers


async def _until_it_ends(line: Line, work: Work) -> None:
    try:
        await work
    except Disconnected:
        pass
    except ConductorError as error:
        log.warning("The line to another replica has ended: %s", error)
    finally:
        line.close()
