"""A WebSocket that carries our frames: the viewers', and the pages' own."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from starlette.websockets import WebSocket, WebSocketDisconnect

from conductor import protocol
from conductor.auth.gate import Caller, Credentials, Gate
from conductor.errors import ConductorError, Invalid
from conductor.protocol import Hello
from conductor.serving.express import EXTENSION
from conductor.transport.channel import FAREWELL_S, Disconnected, Express, greeting

MAX_REASON_BYTES = 123  # all that a close frame holds


class SocketChannel:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self.express: Express | None = socket.scope["extensions"].get(EXTENSION, {}).get("express")

    async def receive(self) -> bytes:
        message = await self._socket.receive()
        if message["type"] == "websocket.disconnect":
            raise Disconnected
        frame: bytes | None = message.get("bytes")
        if not frame:
            raise Invalid("bad_frame", "Send binary messages that begin with a type byte.")
        return frame

    async def send(self, frame: bytes) -> None:
        try:
            await self._socket.send({"type": "websocket.send", "bytes": frame})
        except (WebSocketDisconnect, RuntimeError):  # the latter if we had closed it ourselves
            raise Disconnected from None

    async def greet(self, credentials: Credentials, gate: Gate) -> tuple[Caller, Hello]:
        hello = await greeting(self)
        token = hello.token or credentials.token
        return gate.identify(replace(credentials, token=token, key=hello.key)), hello

    async def refuse(self, error: ConductorError) -> None:
        reason = error.message.encode()[:MAX_REASON_BYTES].decode(errors="ignore")
        with suppress(Disconnected, WebSocketDisconnect, RuntimeError, TimeoutError):
            async with asyncio.timeout(FAREWELL_S):
                await self.send(protocol.farewell(error))
                await self._socket.close(protocol.close_code(error), reason)


@asynccontextmanager
async def channel_over(socket: WebSocket) -> AsyncIterator[SocketChannel]:
    """Accept the socket. A ConductorError from the block is its last message and close code."""
    channel = SocketChannel(socket)
    try:
        await socket.accept()
        yield channel
    except (Disconnected, WebSocketDisconnect):
        pass
    except ConductorError as error:
        await channel.refuse(error)
