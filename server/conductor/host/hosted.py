"""A server's stand-in for a session that runs on another machine."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn, get_args

from conductor import protocol
from conductor.agents.agent import Agent
from conductor.errors import ConductorError, Conflict, Invalid
from conductor.host.facts import Changes, Details, Entry, Voucher
from conductor.hub.rows import Stored
from conductor.paths import write_private
from conductor.protocol import SNAPSHOT_PREFIX, Hello, Message, plain
from conductor.reports import Report
from conductor.session.connection import Connection
from conductor.session.ending import ending_activity
from conductor.session.files.rules import FileRules
from conductor.session.grant import Grant
from conductor.session.outbox import output_frames
from conductor.session.replies import Waiting
from conductor.session.session import Session
from conductor.session.state import Recorder, Status, now
from conductor.session.typist.prompts import Verdict, cleaned
from conductor.session.viewer import Viewer
from conductor.settings import Settings
from conductor.terminal.folder import KeeperFolder
from conductor.text import whole
from conductor.transport import ice
from conductor.transport.channel import Channel, pump, until_one_ends
from conductor.transport.trunk import MAX_FRAME_BYTES, MAX_MESSAGE_BYTES, Trunk, host_away
from conductor.wording import clipped

LOST_AFTER_S = 600
SCREEN_FILE = "screen.txt"
MAX_OFFER_BYTES = MAX_MESSAGE_BYTES - 4096  # as JSON, with room for the rest of its call


def _ended() -> Conflict:
    return Conflict("session_ended", "This session has ended.")


@dataclass
class _LastScreen(Connection):
    async def _on_input(self, data: bytes) -> None: ...
    def _on_upload(self, data: bytes) -> None: ...
    def _on_resize(self, message: Message) -> None: ...

    async def _on_request(self, request: Message) -> NoReturn:
        raise _ended()


class HostedSession(Session):
    def __init__(
        self, stored: Stored, folder: KeeperFolder, recorder: Recorder, settings: Settings
    ) -> None:
        agent = Agent(id=stored.profile.agent_id, command=["hosted"])
        limit = settings.max_viewers_per_session
        super().__init__(agent, stored.profile, stored.state, folder, recorder, limit)
        self.trunk: Trunk | None = None
        self._settings = settings
        self._details: Details | None = None
        self._losing: asyncio.TimerHandle | None = None

    # Its host

    def follow(self) -> None:
        """It waits for its host."""
        self._losing = asyncio.get_running_loop().call_later(LOST_AFTER_S, self._give_up, "lost")

    def open_files(self, rules: FileRules, cwd: str = "") -> None:
        """They are its host's to serve."""

    def attach(self, trunk: Trunk, machine: str) -> None:
        if self.trunk:
            self.trunk.evict(Conflict("replaced", "This host has connected again."))
        if self._losing:
            self._losing.cancel()
        self.trunk, self.state.knowledge.machine = trunk, machine
        if self.state.status == "stopped":  # while it was away
            trunk.tell("call", call=0, method="stop")
        self.note()

    def detach(self, trunk: Trunk) -> None:
        if self.trunk is trunk and not self._released:
            self.trunk = None
            self.follow()
            self.note()

    async def update(self, details: Details) -> None:
        if details.status != "running":
            await asyncio.to_thread(self._keep_screen, details.screen)
        if self.state.status in ("running", "lost"):
            details.apply(self.state)
        if details.is_plain != self.agent.is_plain:
            signal = {"kind": "none" if details.is_plain else "bell"}
            self.agent = Agent.model_validate(
                {"id": self.agent.id, "command": ["hosted"], "signal": signal}
            )
        self._details = details
        self.note()

    def hear(self, entry: Entry) -> None:
        if entry.seq > self.state.journal_read:
            self.state.journal_read = entry.seq
            self.note(entry.activity)

    def _give_up(self, status: Status) -> None:
        if self.state.running and not self._released:
            self.state.status, self.state.ended_at = status, now()
            cause = "Lost: its host did not come back" if status == "lost" else None
            self.note(ending_activity(self.state, cause))

    def _keep_screen(self, text: str) -> None:
        with suppress(OSError):
            self.folder.path.mkdir(mode=0o700, exist_ok=True)
            write_private(self.folder.path / SCREEN_FILE, text.encode(errors="replace"))

    async def _call(self, method: str, **arguments: object) -> Any:
        if not self.state.running:
            raise _ended()
        if not self.trunk:
            raise host_away()
        return await self.trunk.call(method, **arguments)

    # As a session

    @property
    def machine(self) -> str:
        return self.state.knowledge.machine

    @property
    def away(self) -> bool:
        return self.state.running and not self.trunk

    @property
    def viewers(self) -> int:
        return self._details.viewers if self._details and self.trunk else 0

    @property
    def said(self) -> int:
        return self._details.said if self._details else 0

    @property
    def waiting(self) -> list[Waiting]:
        return self._details.prompts if self._details else []

    @property
    def at_rest(self) -> bool:
        return bool(self.trunk) and self.doing == "idle" and not self.waiting

    async def reached(self) -> None:
        """Its host is not waited for."""

    async def stop(self) -> None:
        with suppress(ConductorError):
            await self._call("stop")
        self._give_up("stopped")

    async def screen_text(self) -> str:
        if self.state.running:
            return whole(str(await self._call("screen")))
        with suppress(OSError):
            return await asyncio.to_thread((self.folder.path / SCREEN_FILE).read_text)
        return ""

    async def submit(self, text: str, by: str) -> Verdict:
        verdict: Verdict = await self._call("submit", text=cleaned(text), by=by)
        return verdict if verdict in get_args(Verdict) else "unconfirmed"

    async def answer(self, question_id: str, index: int, by: str) -> None:
        if index < 0:
            raise Invalid("bad_choice", "Choices are counted from 0.")
        await self._call("answer", questionId=question_id, choice=index, by=by)

    async def report(self, report: Report) -> None:
        await self._call("report", report=report)

    async def offer(self, key: str, text: str, by: str) -> bool:
        if not self.at_rest:
            return False
        return await self._call("offer", key=key, text=_fitted(text), by=by) is True

    async def changes(self, grant: Grant) -> Message:
        told = Changes.read(await self._call("changes", grant=Voucher.of(grant).fields()))
        return told.model_dump(by_alias=True)

    # Viewers

    async def serve(self, channel: Channel, grant: Grant, hello: Hello) -> None:
        """The host takes our word for who this is, and ends a direct path when this ends."""
        if not self.state.running and not hello.dial:
            await super().serve(channel, grant, hello)
            return
        if not self.trunk:
            raise host_away()
        is_new_guest = not (grant.owner or hello.resume or hello.dial)
        if is_new_guest and self.viewers >= self.audience.limit:
            raise self.audience.full()
        paths = {
            "ice": ice.all_servers(self._settings),
            "timeoutMs": self._settings.relay_timeout_ms,
        }
        with (
            grant.eviction() as evicted,
            await self.trunk.open(grant=Voucher.of(grant).fields(), **paths) as circuit,
        ):
            await circuit.send(hello.passed_on())
            await until_one_ends(evicted, _inward(channel, circuit), pump(circuit, channel))

    async def _admit(self, channel: Channel, viewer: Viewer) -> Connection:
        return _LastScreen(channel, viewer, self.state, self._repaint)

    async def _repaint(self, viewer: Viewer) -> None:
        rows = (
            plain(f".{row}", 2 * protocol.MAX_CELLS)[1:]
            for row in (await self.screen_text()).split("\n")
        )
        head = protocol.control(
            "snapshot", full=True, **self.state.size._asdict(), by="", viewer=""
        )
        viewer.outbox.put_snapshot(
            [head, *output_frames(SNAPSHOT_PREFIX + "\r\n".join(rows).encode())]
        )


def _fitted(text: str) -> str:
    """Its sender would offer for ever what is refused, and hold up all that comes after."""
    fitted, limit = text, len(text)
    while (size := len(json.dumps(fitted))) > MAX_OFFER_BYTES:
        fitted = clipped(text, limit := limit * MAX_OFFER_BYTES // size * 9 // 10)
    return fitted


async def _inward(viewer: Channel, circuit: Channel) -> None:
    while True:
        frame = await viewer.receive()
        protocol.check_length(frame, MAX_FRAME_BYTES - 1, "A frame")  # or it would end the trunk
        await circuit.send(frame)
