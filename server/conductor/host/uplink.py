"""A host's end of its connection: it publishes, takes viewers, and comes back after a drop."""

import asyncio
import random
import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from websockets.asyncio.client import ClientConnection, connect, unix_connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from conductor import protocol
from conductor.background import Tasks, set_within
from conductor.errors import ConductorError, Unavailable
from conductor.paths import connect_unix
from conductor.protocol import Message
from conductor.transport import endpoints
from conductor.transport.channel import Disconnected
from conductor.transport.keys import HostKey
from conductor.transport.registration import LinkNotice, Registration, Terms, register
from conductor.transport.trunk import MAX_MESSAGE_BYTES, Circuit, Trunk

FIRST_RETRY_S, LAST_RETRY_S = 0.2, 5
REFUSED_RETRY_S = 10
CONNECT_TIMEOUT_S = 10
MAX_TASKS = 1024  # viewers and calls

_OPTIONS: dict[str, Any] = {
    "compression": None,
    "max_size": 2 * MAX_MESSAGE_BYTES,
    "open_timeout": CONNECT_TIMEOUT_S,
    "ping_interval": 10,
    "ping_timeout": 15,
    "close_timeout": 1,
}


@dataclass(frozen=True)
class Endpoint:
    url: str
    token: str = ""
    insecure: bool = False
    socket: Path | None = None  # of this machine's server, in place of the address
    machine: str = ""
    relay_only: bool = False


class Owner(Protocol):
    """Whoever publishes through an uplink."""

    def on_terms(self, terms: Terms) -> None:
        """It has registered. An error from this ends the connection."""

    def on_standing(self, key: str, message: Message) -> None:
        """The server has said `published`, `refused` or `unpublished`, or with no key, has gone."""

    async def serve(self, circuit: Circuit, opening: Message) -> None: ...

    async def on_call(self, call: Message) -> object: ...


class _Socket:
    def __init__(self, connection: ClientConnection) -> None:
        self._connection = connection

    async def receive(self) -> bytes:
        try:
            return await self._connection.recv(decode=False)
        except ConnectionClosed:
            raise Disconnected from None

    async def send(self, frame: bytes) -> None:
        try:
            await self._connection.send(frame)
        except ConnectionClosed:
            raise Disconnected from None


class Uplink:
    def __init__(self, endpoint: Endpoint, key: HostKey, owner: Owner) -> None:
        self.endpoint = endpoint
        self.terms: Terms | None = None  # the latest
        self.problem: ConductorError | None = None  # why it is not connected
        self.published: set[str] = set()
        self.refusals: dict[str, str] = {}
        self._key = key
        self._owner = owner
        self._trunk: Trunk | None = None
        self._facts: dict[str, Message] = {}
        self._links: dict[str, dict[str, LinkNotice]] = {}  # of each publication, by their tags
        self._retries: dict[str, asyncio.TimerHandle] = {}  # of publications that were refused
        self._tasks = Tasks()  # each may outlast a connection, as a direct path does
        self._hurried = asyncio.Event()

    # Publishing, which never waits for the network

    def publish(self, key: str, facts: Message) -> None:
        if self._facts.get(key) != facts:
            self._facts[key] = facts
            if key not in self.refusals:
                self.tell("publish", id=key, facts=facts)

    def tell_links(self, key: str, links: list[LinkNotice]) -> None:
        """All of a publication's. Only what is new is sent."""
        before, self._links[key] = self._links.get(key, {}), {link.tag: link for link in links}
        self._send_links(key, (link for link in links if before.get(link.tag) != link))

    def _send_links(self, key: str, links: Iterable[LinkNotice]) -> None:
        if key in self.published and self.terms and self.terms.keeps_links:
            for link in links:
                self.tell("link", id=key, **link.fields())

    def withdraw(self, key: str) -> None:
        self._links.pop(key, None)
        self.published.discard(key)
        self.refusals.pop(key, None)
        if self._facts.pop(key, None):
            self.tell("withdraw", id=key)

    def tell(self, kind: str, **fields: object) -> None:
        if self._trunk:
            self._trunk.tell(kind, **fields)

    async def call(self, method: str, **arguments: object) -> Any:
        """Of a server that is no switchyard. It is answered after all that was told before."""
        if not self._trunk:
            raise self.problem or Unavailable("no_answer", "The server is not connected.")
        return await self._trunk.call(method, **arguments)

    # The connection

    def hurry(self) -> None:
        """From now on, try again as soon as is decent."""
        self._hurried.set()

    async def run(self) -> None:
        pause = FIRST_RETRY_S
        try:
            while True:
                try:
                    async with self._connected() as trunk:
                        pause = FIRST_RETRY_S
                        await trunk.run(self._on_message)
                except ConductorError as error:
                    self.problem = error
                self._owner.on_standing("", {})
                await asyncio.sleep(FIRST_RETRY_S / 2)
                await set_within(self._hurried, pause * random.uniform(0.25, 1))
                pause = min(2 * pause, LAST_RETRY_S)
                pause = pause if self.problem and self.problem.status >= 500 else REFUSED_RETRY_S
        finally:
            await self._tasks.close()

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Trunk]:
        where = self.endpoint
        machine = where.machine or socket.gethostname()
        registration = Registration(self._key.id, where.token, machine, where.relay_only)
        try:
            async with await self._dial() as connection:
                channel = _Socket(connection)
                self._owner.on_terms(terms := await register(channel, self._key, registration))
                self.terms, self.problem, self._trunk = terms, None, Trunk(channel)
                for key in self._facts:
                    self._offer(key)
                yield self._trunk
        except InvalidStatus as error:
            words = f"{where.url} answered {error.response.status_code}. Is it a Conductor server?"
            raise Unavailable("no_answer", words) from None
        except (OSError, WebSocketException, Disconnected) as error:
            cause = getattr(error, "strerror", "") or str(error) or "the connection dropped"
            words = f"{where.url} cannot be reached: {cause}.{endpoints.advice(error)}"
            raise Unavailable("no_answer", words) from None
        finally:
            self._trunk = None
            self.published.clear()
            self.refusals.clear()

    async def _dial(self) -> ClientConnection:
        where = self.endpoint
        if where.socket:
            return await unix_connect(
                sock=connect_unix(where.socket), uri="ws://localhost/ws/host", **_OPTIONS
            )

        class Guarded(connect):
            def process_redirect(self, exc: Exception) -> Exception | str:
                if isinstance(target := super().process_redirect(exc), str):
                    endpoints.checked(target, insecure=where.insecure)
                return target

        proxy: Literal[True] | None = None if endpoints.is_this_machine(where.url) else True
        address = f"ws{where.url.removeprefix('http')}/ws/host"
        try:
            return await Guarded(address, proxy=proxy, **_OPTIONS)
        except OSError:  # a refused certificate is a ValueError too
            raise
        except (ValueError, ImportError) as error:  # a name that is none, or a SOCKS proxy
            raise OSError(str(error)) from None

    def _offer(self, key: str) -> None:
        if retry := self._retries.pop(key, None):
            retry.cancel()
        if key in self._facts:
            self.tell("publish", id=key, facts=self._facts[key])

    async def _on_message(self, message: Message) -> None:
        assert self._trunk
        key = protocol.text(message, "id")
        match message["t"]:
            case "error":
                raise protocol.error_in(message)
            case "open":
                circuit = self._trunk.accept(protocol.whole_number(message, "circuit"))
                if len(self._tasks) < MAX_TASKS:
                    self._tasks.start(self._serve(circuit, message))
                else:
                    circuit.close(Unavailable("host_busy", "The host has too many connections."))
            case "call" if len(self._tasks) < MAX_TASKS:
                self._tasks.start(self._reply(message))
            case "published" | "refused" | "unpublished" if key in self._facts:
                self._note_standing(key, message)
                self._owner.on_standing(key, message)

    def _note_standing(self, key: str, message: Message) -> None:
        if message["t"] == "published":
            self.published.add(key)
            if self.refusals.pop(key, None):  # what changed since the retry was held back
                self._offer(key)
            self._send_links(key, self._links.get(key, {}).values())
        elif message["t"] == "refused":
            self.refusals[key] = protocol.error_in(message).message
            if key not in self._retries:
                loop = asyncio.get_running_loop()
                self._retries[key] = loop.call_later(REFUSED_RETRY_S, self._offer, key)
        else:
            self.withdraw(key)

    async def _serve(self, circuit: Circuit, opening: Message) -> None:
        with suppress(ConductorError, Disconnected), circuit:
            await self._owner.serve(circuit, opening)

    async def _reply(self, call: Message) -> None:
        try:
            outcome = {"value": await self._owner.on_call(call)}
        except ConductorError as error:
            outcome = protocol.error_fields(error)
        self.tell("reply", call=call.get("call"), **outcome)
