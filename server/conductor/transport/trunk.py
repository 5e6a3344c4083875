"""A host's one connection to its server: messages, calls, and a circuit for each viewer."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import count
from typing import Any, NoReturn

from conductor import protocol
from conductor.errors import ConductorError, Invalid, Limited, Unavailable
from conductor.protocol import Message
from conductor.transport.buckets import Bucket
from conductor.transport.channel import Channel, Disconnected, Mailbox, until_one_ends

ENVELOPE = b"\x10"  # then a circuit's number in four bytes, then one of its frames
MAX_MESSAGE_BYTES = 2 * 1024 * 1024  # a call may hold a whole prompt, or a screen
MAX_FRAME_BYTES = protocol.MAX_OUTPUT_BYTES + 64  # with room for its type and its seal
SLOW_BYTES = 256 * 1024  # a circuit with this much unread is closed...
MAX_HELD_BYTES = 16 * 1024 * 1024  # ...once all together hold this much
CALL_TIMEOUT_S = 60
MESSAGES_A_SECOND = 500


def host_away() -> Unavailable:
    return Unavailable("host_away", "The machine that runs this session is not connected.")


class Circuit:
    """A channel within a trunk."""

    def __init__(self, trunk: "Trunk", number: int) -> None:
        self.mailbox = Mailbox()
        self.receive = self.mailbox.get
        self._trunk = trunk
        self._number = number
        self._head = ENVELOPE + number.to_bytes(4)

    async def send(self, frame: bytes) -> None:
        """Once it is closed, nothing: the reader still has frames to take, and then the reason."""
        if not self.mailbox.ending:
            await self._trunk.send(self._head + frame)

    def close(self, error: ConductorError | None = None) -> None:
        """The other end's reader gets the error."""
        self.mailbox.end(error or Disconnected(), discard=True)
        if self._trunk.circuits.pop(self._number, None):
            self._trunk.tell("close", circuit=self._number, **protocol.error_fields(error))

    def __enter__(self) -> "Circuit":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self.close(error if isinstance(error, ConductorError) else None)


class Trunk:
    def __init__(
        self, channel: Channel, max_message_bytes: int = MAX_MESSAGE_BYTES, *, paced: bool = True
    ) -> None:
        self.circuits: dict[int, Circuit] = {}
        self.evicted: asyncio.Future[ConductorError] = asyncio.get_running_loop().create_future()
        self._channel = channel
        self._max_message_bytes = max_message_bytes
        self._numbers = count(1)
        self._untold = Mailbox()
        self._calls: dict[int, asyncio.Future[Any]] = {}
        self._pace = Bucket(MESSAGES_A_SECOND if paced else 0, 4 * MESSAGES_A_SECOND)

    async def run(self, on_message: Callable[[Message], Awaitable[None]]) -> NoReturn:
        try:
            await until_one_ends(self.evicted, self._read(on_message), self._write())
        finally:
            self._untold.end(Disconnected(), discard=True)
            while self.circuits:
                self.circuits.popitem()[1].mailbox.end(host_away())
            for call in self._calls.values():
                if not call.done():
                    call.set_exception(host_away())

    def evict(self, reason: ConductorError) -> None:
        if not self.evicted.done():
            self.evicted.set_result(reason)

    # Sending

    async def send(self, frame: bytes) -> None:
        try:
            await self._channel.send(frame)
        except Disconnected:
            raise host_away() from None

    def tell(self, kind: str, **fields: object) -> None:
        self._queue(protocol.control(kind, **fields))

    def _queue(self, frame: bytes) -> None:
        self._untold.put(frame)
        if self._untold.held_bytes > MAX_HELD_BYTES:
            self.evict(Limited("too_slow", "This connection reads too slowly."))

    async def open(self, **fields: object) -> Circuit:
        circuit = self.accept(number := next(self._numbers))
        await self.send(protocol.control("open", circuit=number, **fields))
        return circuit

    def accept(self, number: int) -> Circuit:
        if number >= 2**32 or number in self.circuits:
            raise Invalid("bad_frame", "That is not the number of a new circuit.")
        circuit = self.circuits[number] = Circuit(self, number)
        if self._untold.ending:
            circuit.close(host_away())
        return circuit

    async def call(self, method: str, **arguments: object) -> Any:
        if self._untold.ending:
            raise host_away()
        number = next(self._numbers)
        frame = protocol.control("call", call=number, method=method, **arguments)
        protocol.check_length(frame, MAX_MESSAGE_BYTES, "A call")  # or it would end the trunk
        reply = self._calls[number] = asyncio.get_running_loop().create_future()
        self._queue(frame)
        try:
            return await asyncio.wait_for(reply, CALL_TIMEOUT_S)
        except TimeoutError:
            raise host_away() from None
        finally:
            del self._calls[number]

    async def _write(self) -> None:
        while True:
            await self._channel.send(await self._untold.get())

    # Receiving

    async def _read(self, on_message: Callable[[Message], Awaitable[None]]) -> None:
        while True:
            frame = await self._channel.receive()
            if frame.startswith(ENVELOPE):
                protocol.check_length(frame, MAX_FRAME_BYTES + 4, "A relayed frame")
                if circuit := self.circuits.get(int.from_bytes(frame[1:5])):
                    self._deliver(circuit, frame[5:])
                    continue
            elif frame.startswith(protocol.CONTROL):
                message = protocol.parse_control(frame, self._max_message_bytes)
                if not self._is_ours(message):
                    await on_message(message)
            await self._pace.spend(1 + len(frame) // 4096)  # all that is not relayed

    def _deliver(self, circuit: Circuit, frame: bytes) -> None:
        circuit.mailbox.put(frame)
        if circuit.mailbox.held_bytes > SLOW_BYTES:
            held = sum(each.mailbox.held_bytes for each in self.circuits.values())
            if held > MAX_HELD_BYTES:
                circuit.close(Limited("too_slow", "This connection fell too far behind."))

    def _is_ours(self, message: Message) -> bool:
        error = protocol.error_in(message) if "close" in message else None
        if message["t"] == "close":
            if circuit := self.circuits.pop(protocol.whole_number(message, "circuit"), None):
                circuit.mailbox.end(error or Disconnected())
        elif message["t"] == "reply":
            reply = self._calls.get(protocol.whole_number(message, "call"))
            if reply and not reply.done() and error:
                reply.set_exception(error)
            elif reply and not reply.done():
                reply.set_result(message.get("value"))
        return message["t"] in ("close", "reply")
