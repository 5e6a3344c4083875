"""A channel of frames, and what is done with any kind of one."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any, NoReturn, Protocol

from conductor import protocol
from conductor.errors import ConductorError, Invalid
from conductor.protocol import Hello, Message

FAREWELL_S = 5


class Disconnected(Exception):
    pass


class Channel(Protocol):
    """All that a transport does: move frames. Both directions raise Disconnected."""

    async def receive(self) -> bytes: ...
    async def send(self, frame: bytes) -> None: ...


class Express(Protocol):
    """A channel's way for frames that should not wait for a task. None overtakes another."""

    # Offered a frame while `receive` waits for one. If it returns True, `receive` never sees that.
    taker: Callable[[bytes], bool] | None

    @property
    def clear(self) -> bool:
        """Whether `send` would neither wait nor fail."""

    def send_now(self, frame: bytes) -> None:
        """Only while it is clear, and no `send` is under way."""


def express_of(channel: Channel) -> Express | None:
    """Only a viewer's own WebSocket has one."""
    return getattr(channel, "express", None)


Serve = Callable[[Channel, Hello], Awaitable[None]]


class Mailbox:
    """Frames that have arrived for one reader, and after them the reason why no more will."""

    def __init__(self) -> None:
        self.held_bytes = 0
        self.ending: Exception | None = None
        self._frames: deque[bytes] = deque()
        self._news = asyncio.Event()

    def put(self, frame: bytes) -> None:
        if not self.ending:
            self._frames.append(frame)
            self.held_bytes += len(frame) + 64  # so that empty ones count too
            self._news.set()

    def end(self, reason: Exception, *, discard: bool = False) -> None:
        self.ending = self.ending or reason
        if discard:
            self._frames.clear()
            self.held_bytes = 0
        self._news.set()

    async def get(self) -> bytes:
        while not self._frames:
            if self.ending:
                raise self.ending.with_traceback(None)
            self._news.clear()
            await self._news.wait()
        self.held_bytes -= len(self._frames[0]) + 64
        return self._frames.popleft()


async def until_one_ends(
    evicted: asyncio.Future[ConductorError] | None, *loops: Coroutine[Any, Any, None]
) -> NoReturn:
    """Run a connection's loops. Raises Disconnected, or our own reason for ending it."""
    tasks = [asyncio.create_task(loop) for loop in loops]
    ends: list[asyncio.Future[Any]] = [evicted, *tasks] if evicted else [*tasks]
    try:
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
    if evicted and evicted.done():
        raise evicted.result().with_traceback(None)
    raise next((each for each in outcomes if isinstance(each, Exception)), Disconnected())


async def pump(
    source: Channel, sink: Channel, pace: Callable[[int], Awaitable[None]] | None = None
) -> None:
    """`pace` is told each frame's length, and may delay it or raise."""
    while True:
        frame = await source.receive()
        if pace:
            await pace(len(frame))
        await sink.send(frame)


async def first_frame(channel: Channel, what: str, within_s: float) -> bytes:
    try:
        async with asyncio.timeout(within_s):
            return await channel.receive()
    except TimeoutError:
        message = f'No "{what}" came within {within_s} s. Send it first.'
        raise Invalid(f"{what}_expected", message) from None


async def expect(channel: Channel, kind: str, within_s: float) -> Message:
    """The next frame, which must be this control message. The peer's refusal is raised."""
    message = protocol.parse_control(await first_frame(channel, kind, within_s))
    if message["t"] == "error":
        raise protocol.error_in(message)
    if message["t"] != kind:
        raise Invalid(f"{kind}_expected", f'The next frame must be the control message "{kind}".')
    return message


async def greeting(channel: Channel) -> Hello:
    return protocol.parse_hello(await first_frame(channel, "hello", protocol.HELLO_TIMEOUT_S))


@asynccontextmanager
async def explaining(channel: Channel) -> AsyncIterator[None]:
    """A ConductorError from the block is the channel's last frame."""
    with suppress(Disconnected):
        try:
            yield
        except ConductorError as error:
            with suppress(TimeoutError):
                async with asyncio.timeout(FAREWELL_S):
                    await channel.send(protocol.farewell(error))
