"""The two directions of a viewer's connection, once it has been welcomed."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle

from conductor import protocol
from conductor.errors import Forbidden, Invalid, Limited
from conductor.protocol import Message
from conductor.session import replies
from conductor.session.audience import Audience
from conductor.session.feed import Feed
from conductor.session.minder import Minder
from conductor.session.sizing import Sizing
from conductor.session.state import State
from conductor.session.typist.images import Upload
from conductor.session.viewer import Channel, Viewer, until_one_ends
from conductor.terminal.client import KeeperClient
from conductor.terminal.folder import KeeperFolder

MAX_OPEN_REQUESTS = 8


@dataclass
class Connection:
    channel: Channel
    viewer: Viewer
    state: State
    keeper: KeeperClient
    feed: Feed
    sizing: Sizing
    audience: Audience
    minder: Minder
    folder: KeeperFolder
    _upload: Upload = field(default_factory=Upload)
    _requests: set[asyncio.Task[None]] = field(default_factory=set)
    _slots: Iterator[int] = field(default_factory=lambda: cycle(range(64)))

    async def run(self) -> None:
        await until_one_ends(self.viewer.evicted, self._read(), self._write())

    async def _write(self) -> None:
        viewer, outbox = self.viewer, self.viewer.outbox
        while True:
            viewer.wake.clear()
            while frame := outbox.take():
                await self.channel.send(frame)
            if outbox.ready_for_snapshot:
                await self.feed.repaint(viewer)
            elif not self.state.running and not viewer.grant.owner and outbox.complete:
                raise session_ended()
            else:
                await viewer.wake.wait()

    async def _read(self) -> None:
        while True:
            try:
                frame = await self.channel.receive()
                if self.viewer.evicted.done():  # not one more key
                    return
                if frame.startswith(protocol.INPUT):
                    await self._on_input(frame)
                elif frame.startswith(protocol.CONTROL):
                    self._on_control(protocol.parse_control(frame))
                elif frame.startswith(protocol.UPLOAD):
                    self._require_control("upload")
                    self._upload.add(frame[1:])
            except (
                Invalid,
                Forbidden,
                Limited,
            ) as refusal:  # nothing was done, so the viewer may go on
                self.viewer.tell("error", protocol.error_frame(refusal))

    async def _on_input(self, frame: bytes) -> None:
        self._require_control("type")
        protocol.check_length(frame, protocol.MAX_INPUT_BYTES, "An input frame")
        if self.keeper.congested:
            await self.keeper.drain()
        data = frame[1:]
        self.keeper.type(self.viewer.id, self.viewer.typed, data)
        self.viewer.typed += len(data)
        self.minder.on_input(data)
        self.audience.show_typing(self.viewer, data)

    def _on_control(self, message: Message) -> None:
        match message["t"]:
            case "ack":
                self.viewer.outbox.acknowledge(protocol.whole_number(message, "bytes"))
                self.viewer.wake.set()
            case "history":
                self.viewer.refresh(full=True)
            case "resize":
                self._require_control("resize")
                self.viewer.window = protocol.parse_size(message)
                self.sizing.offer(self.viewer, take=message.get("take") is True)
            case "ping":
                self.viewer.notify("pong")
            case kind if kind in replies.REQUESTS:
                self._require_control("type")
                self._start(message)

    def _start(self, request: Message) -> None:
        """Beside the reading, since it takes seconds. It goes on if the viewer leaves."""
        upload = self._upload
        if request["t"] == "image":
            self._upload = Upload()
        if len(self._requests) >= MAX_OPEN_REQUESTS:
            raise Limited("too_many_requests", f"{MAX_OPEN_REQUESTS} requests are still open.")

        topic = f"result {next(self._slots)}"  # bounds what a viewer that never reads can pile up

        async def serve() -> None:
            by = self.viewer.name
            result = await replies.serve(self.minder, self.folder, request, upload, by)
            self.viewer.tell(topic, result)

        self._requests.add(task := asyncio.create_task(serve()))
        task.add_done_callback(self._requests.discard)

    def _require_control(self, action: str) -> None:
        if self.viewer.grant.role != "control":
            raise Forbidden("view_only", f"A view link cannot {action}. Ask for a control link.")


def session_ended() -> Forbidden:
    return Forbidden("session_ended", "The session has ended, and its links with it.")
