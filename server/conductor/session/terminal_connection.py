"""What a viewer with control can do to a terminal."""

from dataclasses import dataclass, field

from conductor import protocol
from conductor.errors import Invalid
from conductor.protocol import Message
from conductor.session.audience import Audience
from conductor.session.connection import Connection
from conductor.session.minder import Minder
from conductor.session.replies import Serving
from conductor.session.sizing import Sizing
from conductor.session.suspension import SUSPEND_KEY, wake_soon
from conductor.session.typist.images import Upload
from conductor.terminal.client import KeeperClient
from conductor.terminal.folder import KeeperFolder


@dataclass
class TerminalConnection(Connection):
    keeper: KeeperClient
    sizing: Sizing
    audience: Audience
    minder: Minder
    folder: KeeperFolder
    _upload: Upload = field(default_factory=Upload)

    async def _on_input(self, data: bytes) -> None:
        while not self._type_now(data):
            await self.keeper.drain()

    def _type_now(self, data: bytes) -> bool:
        if self.keeper.congested:
            return False
        self.keeper.type(self.viewer.id, self.viewer.typed, data)
        self.viewer.typed += len(data)
        self.minder.on_input(data, self.viewer.name)
        self.audience.show_typing(self.viewer, data)
        if SUSPEND_KEY.fullmatch(data) and not self.viewer.outbox.lossless:  # a host's has a shell
            wake_soon(self.state)
        return True

    def _on_upload(self, data: bytes) -> None:
        self._upload.add(data)

    def _on_resize(self, message: Message) -> None:
        self.viewer.window = protocol.parse_size(message)
        self.sizing.offer(self.viewer, take=message.get("take") is True)

    def _on_request(self, request: Message) -> Serving:
        if request["t"] != "image":
            return self._serve(request)
        upload, self._upload = self._upload, Upload()
        return self.minder.attach_image(upload, self.folder.path / "images")

    async def _serve(self, request: Message) -> str | None:
        minder, by = self.minder, self.viewer.name
        match request["t"], request.get("action"):
            case "submit", _:
                return await minder.submit(protocol.text(request, "text"), by)
            case "answer", _:
                choice = protocol.whole_number({"choice": None} | request, "choice")
                await minder.answer(protocol.text(request, "questionId"), choice, by)
            case _, "send":
                await minder.prompts.hurry(protocol.text(request, "prompt"))
            case _, "discard":
                await minder.prompts.discard(protocol.text(request, "prompt"), by)
            case _:
                raise Invalid("bad_frame", '"action" must be "send" or "discard".')
        return None
