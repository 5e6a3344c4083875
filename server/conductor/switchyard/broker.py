"""Lines between replicas, over the publish and subscribe of Redis or Valkey.

The broker stores nothing. It loses a message only with a connection, and a replica that loses its
connection comes back under a new id. So a line carries every frame in order, or else it ends.
"""

import asyncio
import secrets
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from time import monotonic
from typing import Any, NoReturn

from redis.asyncio import ConnectionPool
from redis.asyncio.connection import AbstractConnection, parse_url
from redis.exceptions import RedisError

from conductor.switchyard.services import Service
from conductor.transport.channel import Disconnected, Mailbox, until_one_ends

VERSION = 1  # of all that replicas say to each other
ID_BYTES = 16
BEAT_S = 0.5
SILENCE_S = 10  # after which a line's other end, or the broker, is taken for gone
CONNECT_TIMEOUT_S = 5
MAX_UNSENT_BYTES = 1024 * 1024


def _new_id() -> bytes:
    return secrets.token_hex(ID_BYTES // 2).encode()


class Line:
    """A channel to one other replica. Each message is its sender's id, the line's, and a frame."""

    def __init__(self, broker: "Broker", peer: bytes, line_id: bytes) -> None:
        self.peer = peer
        self.mailbox = Mailbox()
        self.receive = self.mailbox.get
        self.heard_at = monotonic()
        self._broker = broker
        self._head = broker.id + line_id

    async def send(self, frame: bytes) -> None:
        """Once it has ended, nothing: the reader is about to learn of that."""
        if not self.mailbox.ending:
            await self._broker.publish(self.peer, self._head + frame)

    def close(self) -> None:
        self.mailbox.end(Disconnected())


class Broker:
    """One connection to it. Each replica dials every other that it hears of."""

    def __init__(self, listening: AbstractConnection, telling: AbstractConnection) -> None:
        self.id = _new_id()
        self._listening = listening
        self._telling = telling
        # Subscriptions ignore the database's number, and two switchyards may share a broker.
        self._topic = f"conductor:{VERSION}:{telling.db}:".encode()
        self._lines: dict[bytes, Line] = {}  # by the head of their messages
        self._dialed: dict[bytes, Line] = {}  # by their peers
        self._unsent: list[bytes] = []
        self._unsent_bytes = 0
        self._news, self._room = asyncio.Event(), asyncio.Event()
        self._unconfirmed: deque[bytes] = deque()  # to whom each message went
        self._heard_at = monotonic()

    @classmethod
    @asynccontextmanager
    async def connected(cls, url: str, service: Service) -> AsyncIterator["Broker"]:
        """Whatever goes wrong with it, now or within the block, is raised as Unavailable."""
        connections: list[AbstractConnection] = []
        try:
            options: dict[str, Any] = {**parse_url(url), "protocol": 2, "socket_timeout": None}
            pool = ConnectionPool(**options)
            connections += [pool.make_connection(), pool.make_connection()]  # type: ignore[no-untyped-call]
            broker = cls(*connections)
            await asyncio.wait_for(broker._subscribe(), CONNECT_TIMEOUT_S)
            yield broker
        except Disconnected:
            raise service.failure("the connection dropped") from None
        except (RedisError, OSError, ValueError, TypeError) as error:  # the last two: its options
            raise service.failure(error) from None
        finally:
            for connection in connections:
                await connection.disconnect(nowait=True)

    async def run(
        self, on_dialed: Callable[[Line], None], on_answered: Callable[[Line], None]
    ) -> NoReturn:
        """Each callback is handed a new line: one of our own dialing, or one of another's."""
        try:
            reading = self._listen(on_dialed, on_answered), self._confirm()
            await until_one_ends(None, *reading, self._write(), self._beat(), self._watch())
        finally:
            self._room.set()
            for line in self._lines.values():
                line.close()

    async def publish(self, peer: bytes, message: bytes) -> None:
        """To all, if there is no `peer`. It waits only while much is unsent."""
        self._unconfirmed.append(peer)
        self._unsent += self._telling.pack_command("PUBLISH", self._topic + peer, message)
        self._unsent_bytes += len(message)
        self._news.set()
        if self._unsent_bytes > MAX_UNSENT_BYTES:
            self._room.clear()
            await self._room.wait()

    async def _write(self) -> None:
        """The only writer, since the library drops a connection whose writer is cancelled."""
        while await self._news.wait() and self._telling.is_connected:  # or it would connect anew
            batch, self._unsent, self._unsent_bytes = self._unsent, [], 0
            self._news.clear()
            self._room.set()
            await self._telling.send_packed_command(batch, check_health=False)

    async def _subscribe(self) -> None:
        await self._telling.connect()  # type: ignore[no-untyped-call]
        await self._listening.send_command("SUBSCRIBE", self._topic, self._topic + self.id)
        for _ in range(2):
            await self._listening.read_response()

    async def _listen(
        self, on_dialed: Callable[[Line], None], on_answered: Callable[[Line], None]
    ) -> None:
        while True:
            answer: Any = await self._listening.read_response(disable_decoding=True)
            message, self._heard_at = answer[2], monotonic()
            head, frame = message[: 2 * ID_BYTES], message[2 * ID_BYTES :]
            if line := self._lines.get(head):
                line.heard_at = self._heard_at
                line.mailbox.put(frame)
            elif not frame and (peer := head[:ID_BYTES]) != self.id:  # a dial, or a beat
                if line_id := head[ID_BYTES:]:
                    on_answered(self._add(peer, line_id))
                if peer not in self._dialed:
                    line = self._dialed[peer] = self._add(peer, _new_id())
                    await line.send(b"")
                    on_dialed(line)

    def _add(self, peer: bytes, line_id: bytes) -> Line:
        line = self._lines[peer + line_id] = Line(self, peer, line_id)
        return line

    async def _confirm(self) -> None:
        """The broker says how many took each message, so a replica that died is noticed at once."""
        while True:
            takers = await self._telling.read_response()
            if (peer := self._unconfirmed.popleft()) and not takers:
                for line in self._lines.values():
                    if line.peer == peer:
                        line.close()

    async def _beat(self) -> None:
        while True:
            await self.publish(b"", self.id)
            await asyncio.sleep(BEAT_S)

    async def _watch(self) -> None:
        """We hear our own beats, so silence is the broker's."""
        while (since := monotonic() - SILENCE_S) < self._heard_at:
            for head, line in list(self._lines.items()):
                if line.mailbox.ending or line.heard_at < since:
                    self._lines.pop(head).close()
            self._dialed = {p: line for p, line in self._dialed.items() if not line.mailbox.ending}
            await asyncio.sleep(BEAT_S)
        raise TimeoutError(f"it has been silent for {SILENCE_S} s")
