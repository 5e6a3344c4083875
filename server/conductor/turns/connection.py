"""What a viewer with control can do to a headless session: add a turn, or discard a queued one."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from conductor import protocol
from conductor.errors import Conflict, Invalid
from conductor.protocol import Message
from conductor.session.connection import Connection

NO_TERMINAL = "This session has no terminal. Send it a prompt, or take it over."


@dataclass
class HeadlessConnection(Connection):
    submit: Callable[[str, str], Awaitable[str]]
    discard: Callable[[str, str], Awaitable[None]]

    async def _on_input(self, data: bytes) -> None:
        # Counted as taken, or the viewer would type it again once there is a terminal.
        self.viewer.typed += len(data)
        self.viewer.notify("inputAck", bytes=self.viewer.typed)
        raise Invalid("no_terminal", NO_TERMINAL)

    def _on_upload(self, data: bytes) -> None:
        """The request that follows it is refused."""

    def _on_resize(self, message: Message) -> None:
        protocol.parse_size(message)

    async def _on_request(self, request: Message) -> str | None:
        match request["t"], request.get("action"):
            case "submit", _:
                return await self.submit(protocol.text(request, "text"), self.viewer.name)
            case "prompt", "discard":
                await self.discard(protocol.text(request, "prompt"), self.viewer.name)
                return None
        raise Conflict("no_terminal", NO_TERMINAL)
