"""A session whose program runs in a keeper's terminal."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime

from conductor.agents.agent import Agent
from conductor.background import set_within, spawn
from conductor.errors import ConductorError
from conductor.paths import spill
from conductor.protocol import Message, Size
from conductor.reports import Report
from conductor.session.connection import Connection
from conductor.session.ending import ending_activity
from conductor.session.feed import Feed
from conductor.session.minder import Minder
from conductor.session.replies import Waiting
from conductor.session.session import Session
from conductor.session.sizing import Sizing
from conductor.session.state import Profile, Recorder, State, Status, now
from conductor.session.terminal_connection import TerminalConnection
from conductor.session.typist.prompts import Prompt, Verdict, cleaned
from conductor.session.viewer import Viewer
from conductor.terminal.client import ANSWER_TIMEOUT_S, KeeperClient, KeeperGone, not_answering
from conductor.terminal.folder import KeeperFolder
from conductor.terminal.wire import Snapshot
from conductor.transport.channel import Channel


class TerminalSession(Session):
    def __init__(
        self,
        agent: Agent,
        profile: Profile,
        state: State,
        folder: KeeperFolder,
        recorder: Recorder,
        max_viewers: int,
    ) -> None:
        super().__init__(agent, profile, state, folder, recorder, max_viewers)
        self.start_error: str | None = None
        self._keeper = KeeperClient(folder, self, state.journal_read)
        self.minder = Minder(
            agent, profile, state, self._keeper, self.note, self.stored, self.on_tool
        )
        self._feed = Feed(self.audience, state, self._keeper, folder)
        self._sizing = Sizing(self.audience, self._resize)
        self._reached = asyncio.Event()  # the keeper has answered, or is known to be gone
        self._ended = asyncio.Event()
        self._following: asyncio.Task[None] | None = None
        self._minding: asyncio.Task[None] | None = None
        self._wanted_size = state.size

    # Life

    def follow(self) -> None:
        if self.state.running:
            self._following = spawn(self._follow())
        else:
            self._reached.set()
            self._ended.set()

    async def _follow(self) -> None:
        await self._keeper.follow()
        if not self._ended.is_set():
            self._end("lost", None, now())

    async def reached(self) -> None:
        await _within_limit(self._reached)

    async def stop(self) -> None:
        await self.reached()
        self._keeper.stop()
        await _within_limit(self._ended)

    async def release(self, reason: ConductorError) -> None:
        for task in filter(None, (self._following, self._minding)):
            task.cancel()
        self.minder.prompts.on_release()
        await super().release(reason)

    def _end(self, status: Status, exit_code: int | None, at: datetime) -> None:
        self.state.status, self.state.exit_code, self.state.ended_at = status, exit_code, at
        self._let_go()
        self.note(ending_activity(self.state, self.start_error))
        self._feed.start_over(output_missed=False)
        self._tell_the_end()

    def _let_go(self) -> None:
        self.minder.on_end()
        if self._minding:
            self._minding.cancel()
        self._reached.set()
        self._ended.set()

    def _on_stored(self, journal_read: int) -> None:
        self._keeper.forget(journal_read)

    # The agent

    async def screen_text(self) -> str:
        await self.reached()
        if self.state.running:
            with suppress(KeeperGone):
                return await self._keeper.text()
        return (await asyncio.to_thread(self.folder.ending)).text

    @property
    def waiting(self) -> list[Waiting]:
        prompts = self.state.knowledge.prompts
        return [Waiting(p.id, p.text, p.obstacle) for p in prompts if p.stage == "waiting"]

    async def submit(self, text: str, by: str) -> Verdict:
        return await self.minder.submit(text, by)

    async def answer(self, question_id: str, index: int, by: str) -> None:
        await self.minder.answer(question_id, index, by)

    async def report(self, report: Report) -> None:
        await self.minder.report(await self._located(report))

    @property
    def at_rest(self) -> bool:
        return self._reached.is_set() and not self._ended.is_set() and self.minder.at_rest

    async def offer(self, key: str, text: str, by: str) -> bool:
        await self.reached()
        longest = self.minder.prompts.longest
        text = await asyncio.to_thread(spill, text, longest, self.folder.path / key)
        if self._ended.is_set() or self.agent.is_plain:
            return key in self.state.knowledge.delivered
        prompt = Prompt(cleaned(text), by, automatic=True, id=key, offered=True)
        return await self.minder.prompts.offer(prompt)

    # Viewers

    async def _admit(self, channel: Channel, viewer: Viewer) -> Connection:
        self._sizing.offer(viewer)
        with suppress(KeeperGone):  # a round trip, so the welcome's size is the new one too
            viewer.typed = await self._keeper.typed(viewer.id)
        return TerminalConnection(
            channel,
            viewer,
            self.state,
            self._feed.repaint,
            self._keeper,
            self._sizing,
            self.audience,
            self.minder,
            self.folder,
        )

    def _on_leave(self) -> None:
        self._sizing.review()
        if not self.audience:
            self._feed.last = None

    def _resize(self, size: Size | None, sizer: Message | None) -> None:
        self._wanted_size = size or self._wanted_size
        self._keeper.resize(self._wanted_size, sizer)

    # What the keeper says (terminal.client.Listener)

    def on_attached(self, pid: int) -> None:
        self.state.pid = pid
        self._feed.start_over(output_missed=True)

    def on_size(self, size: Size, sizer: Message | None) -> None:
        self._feed.resize(size, sizer)
        if not self._reached.is_set():  # a keeper states its size as soon as it is attached
            self._wanted_size = size
            self._sizing.restore(sizer, size)
            self._reached.set()
            self._minding = spawn(self.minder.run())
        self.note()

    def on_output(self, data: bytes) -> None:
        self._feed.output(data)
        self.minder.on_output()
        if self.files:
            self.files.spotter.on_output()

    def on_gap(self) -> None:
        self._feed.start_over(output_missed=True)
        self.minder.on_output()

    def on_snapshot(self, snapshot: Snapshot, *, last: bool) -> None:
        if not last:
            self._feed.deliver(snapshot)
        elif self.audience:
            self._feed.last = snapshot

    def on_taken(self, typist: str, total: int) -> None:
        if viewer := self.audience.get(typist):
            viewer.notify("inputAck", bytes=total)

    def on_journal(self, entries: list[Message]) -> None:
        for entry in entries:
            self.state.journal_read = entry["seq"]
            if entry["type"] == "exit":
                fields, at = entry["fields"], datetime.fromtimestamp(entry["at"], UTC)
                self.start_error = fields.get("error")
                self._end(fields["status"], fields["exitCode"], at)
            else:
                self.minder.on_entry(entry)


async def _within_limit(event: asyncio.Event) -> None:
    if not await set_within(event, ANSWER_TIMEOUT_S):
        raise not_answering()
