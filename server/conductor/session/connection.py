"""The two directions of a viewer's connection, once it has been welcomed."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from conductor import protocol
from conductor.errors import Forbidden, Invalid, Limited
from conductor.protocol import Message
from conductor.session import chat, replies
from conductor.session.files.clerk import Clerk, NoClerk
from conductor.session.state import State
from conductor.session.viewer import Viewer
from conductor.transport.channel import Channel, express_of, until_one_ends
from conductor.transport.parcels import Departures


@dataclass
class Connection(ABC):
    channel: Channel
    viewer: Viewer
    state: State
    repaint: Callable[[Viewer], Awaitable[None]]

    def __post_init__(self) -> None:
        self._requests = replies.Requests(self.viewer)

    # What differs between sessions. Each is called for a viewer with control only.

    @abstractmethod
    async def _on_input(self, data: bytes) -> None: ...

    @abstractmethod
    def _on_upload(self, data: bytes) -> None: ...

    @abstractmethod
    def _on_resize(self, message: Message) -> None: ...

    @abstractmethod
    def _on_request(self, request: Message) -> replies.Serving:
        """Begin one of replies.REQUESTS."""

    def _type_now(self, data: bytes) -> bool:
        """As `_on_input`, if that would neither wait nor refuse."""
        return False

    async def run(self, chatter: chat.Chatter, clerk: Clerk | NoClerk) -> None:
        self.viewer.express = express = express_of(self.channel)
        if express and self.viewer.grant.role == "control":
            express.taker = partial(self._take_key, clerk.departures)
        await until_one_ends(
            self.viewer.evicted, self._read(chatter, clerk), self._write(clerk.departures)
        )

    def _take_key(self, departures: Departures, frame: bytes) -> bool:
        is_key = frame.startswith(protocol.INPUT) and len(frame) - 1 <= protocol.MAX_INPUT_BYTES
        if taken := is_key and not self.viewer.evicted.done() and self._type_now(frame[1:]):
            departures.give_way()
        return taken

    async def _write(self, departures: Departures) -> None:
        viewer, outbox = self.viewer, self.viewer.outbox
        while True:
            viewer.wake.clear()
            while frame := outbox.take():
                await self.channel.send(frame)
            if outbox.ready_for_snapshot:
                await self.repaint(viewer)
            elif not self.state.running and not viewer.grant.owner and outbox.complete:
                raise session_ended()
            elif frame := departures.take():
                await self.channel.send(frame)
                await asyncio.sleep(0)  # keys and their echo go between the pieces
            else:
                await viewer.rest()

    async def _read(self, chatter: chat.Chatter, clerk: Clerk | NoClerk) -> None:
        while True:
            try:
                frame = await self.channel.receive()
                if self.viewer.evicted.done():  # not one more key
                    return
                if frame.startswith(protocol.INPUT):
                    self._require_control("type")
                    protocol.check_length(frame, protocol.MAX_INPUT_BYTES, "An input frame")
                    clerk.departures.give_way()
                    await self._on_input(frame[1:])
                elif frame.startswith(protocol.CONTROL):
                    self._on_control(protocol.parse_control(frame), chatter, clerk)
                elif frame.startswith(protocol.UPLOAD):
                    self._require_control("upload")
                    self._on_upload(frame[1:])
                elif frame.startswith(protocol.PIECE):
                    clerk.on_piece(frame)
            except (Invalid, Forbidden, Limited) as refusal:  # nothing was done, so it may go on
                self.viewer.tell("error", protocol.error_frame(refusal))

    def _on_control(self, message: Message, chatter: chat.Chatter, clerk: Clerk | NoClerk) -> None:
        match message["t"]:
            case "ack":
                self.viewer.outbox.acknowledge(protocol.whole_number(message, "bytes"))
                self.viewer.wake.set()
            case "pieceAck":
                clerk.on_acknowledgement(message)
                self.viewer.wake.set()
            case "pace":
                self.viewer.pace(protocol.whole_number(message, "ms"))
            case "history":
                self.viewer.refresh(full=True)
            case "resize":
                self._require_control("resize")
                self._on_resize(message)
            case "ping":
                self.viewer.notify("pong")
            case kind if kind in replies.REQUESTS:
                self._require_control("type")
                self._requests.start(message, self._on_request)
            case kind if kind in chat.REQUESTS:
                self._requests.start(message, chatter.serve)

    def _require_control(self, action: str) -> None:
        if self.viewer.grant.role != "control":
            raise Forbidden("view_only", f"A view link cannot {action}. Ask for a control link.")


def session_ended() -> Forbidden:
    return Forbidden("session_ended", "The session has ended, and its links with it.")
