"""uvicorn's WebSocket, with a way past its queue and our tasks for a key and its echo."""

from collections.abc import Callable

from uvicorn._types import ASGIReceiveEvent
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame
from websockets.protocol import OPEN

EXTENSION = "conductor.express"  # under this name the ASGI scope offers a transport.channel.Express


class ExpressWebSocket(WebSocketsSansIOProtocol):
    taker: Callable[[bytes], bool] | None = None
    _listening = False  # the application waits for a message, so it is done with the last

    async def run_asgi(self) -> None:
        self.scope["extensions"][EXTENSION] = {"express": self}
        try:
            await super().run_asgi()
        finally:  # or the whole connection would wait for the cycle collector
            self.taker = None
            del self.scope["extensions"][EXTENSION]

    async def receive(self) -> ASGIReceiveEvent:
        self._listening = True
        try:
            return await super().receive()
        finally:
            self._listening = False

    def handle_bytes(self, event: Frame) -> None:
        is_next = self._listening and event.fin and self.queue.empty()
        if not (is_next and self.taker and self.taker(bytes(event.data))):
            super().handle_bytes(event)

    @property
    def clear(self) -> bool:
        return (
            self.writable.is_set() and self.conn.state is OPEN and not self.transport.is_closing()
        )

    def send_now(self, frame: bytes) -> None:
        self.conn.send_binary(frame)
        self.transport.write(b"".join(self.conn.data_to_send()))
