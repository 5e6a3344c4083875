"""A session: one program in a keeper, and everyone connected to it."""

import asyncio
import getpass
from contextlib import suppress
from datetime import UTC, datetime

from conductor import protocol
from conductor.agents.agent import Agent
from conductor.errors import ConductorError
from conductor.protocol import Hello, Message, Size
from conductor.session.audience import Audience
from conductor.session.connection import Connection
from conductor.session.ending import ending_activity
from conductor.session.feed import Feed
from conductor.session.grant import Grant
from conductor.session.minder import Minder
from conductor.session.replies import attention_frame
from conductor.session.scribe import Scribe
from conductor.session.sizing import Sizing
from conductor.session.state import Activity, Profile, Recorder, State, now
from conductor.session.viewer import Channel, Viewer
from conductor.terminal.client import ANSWER_TIMEOUT_S, KeeperClient, KeeperGone, not_answering
from conductor.terminal.folder import KeeperFolder
from conductor.terminal.wire import Snapshot


def owner_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a uid with no account, as in a container
        return "Owner"


class Session:
    def __init__(
        self,
        agent: Agent,
        profile: Profile,
        state: State,
        folder: KeeperFolder,
        recorder: Recorder,
        max_viewers: int,
    ) -> None:
        self.id = profile.id
        self.agent = agent
        self.profile = profile
        self.state = state
        self.folder = folder
        self.audience = Audience(max_viewers)
        self.start_error: str | None = None
        self._keeper = KeeperClient(folder, self, state.journal_read)
        self._scribe = Scribe(profile, state, recorder, self._keeper.forget)
        self.minder = Minder(agent, profile, state, self._keeper, self.note, self.stored)
        self._feed = Feed(self.audience, state, self._keeper, folder)
        self._sizing = Sizing(self.audience, self._resize)
        self._reached = asyncio.Event()  # the keeper has answered, or is known to be gone
        self._ended = asyncio.Event()
        self._following: asyncio.Task[None] | None = None
        self._minding: asyncio.Task[None] | None = None
        self._attention_frame = b""
        self._wanted_size = state.size
        self._released = False

    # Life

    @property
    def resumable(self) -> bool:
        conversation, recipe = self.state.knowledge.conversation, self.agent.session
        return bool(recipe) and conversation.has_turns and recipe.accepts(conversation.id)

    def follow(self) -> None:
        """Attach to the keeper, whether it is new or was left by an earlier server."""
        if self.state.running:
            self._following = asyncio.create_task(self._follow())
        else:
            self._reached.set()
            self._ended.set()

    async def _follow(self) -> None:
        await self._keeper.follow()
        if self.state.running:
            self.state.status, self.state.ended_at = "lost", now()
            self._on_end()

    async def reached(self) -> None:
        await _within_limit(self._reached)

    async def stop(self) -> None:
        await self.reached()
        self._keeper.stop()
        await _within_limit(self._ended)

    async def release(self, reason: ConductorError) -> None:
        """Let go of the keeper, which runs on, and of the viewers."""
        self._released = True
        for task in filter(None, (self._following, self._minding)):
            task.cancel()
        for viewer in self.audience:
            viewer.evict(reason)
        await self.stored()

    async def screen_text(self) -> str:
        await self.reached()
        if self.state.running:
            with suppress(KeeperGone):
                return await self._keeper.text()
        return (await asyncio.to_thread(self.folder.ending)).text

    # Storing

    def note(self, *activity: Activity) -> None:
        """Have the state shown and stored as it now is, along with these entries."""
        self._show_attention()
        self._scribe.note(list(activity))

    async def stored(self) -> None:
        await self._scribe.stored()

    # Viewers

    async def serve(self, channel: Channel, grant: Grant, hello: Hello) -> None:
        """Run one viewer's connection. A ConductorError says why it was ended from this side."""
        await self.reached()
        viewer = Viewer(grant, hello, owner_name() if grant.owner else "Guest")
        with grant.held(viewer.evict):
            is_new = self.audience.add(viewer)
            try:
                self._sizing.offer(viewer)
                with suppress(KeeperGone):  # a round trip, so the size below is the new one too
                    viewer.typed = await self._keeper.typed(viewer.id)
                await channel.send(self._welcome(viewer))
                self._greet(viewer, is_new=is_new)
                await Connection(
                    channel,
                    viewer,
                    self.state,
                    self._keeper,
                    self._feed,
                    self._sizing,
                    self.audience,
                    self.minder,
                    self.folder,
                ).run()
            finally:
                self._part_with(viewer)

    def _welcome(self, viewer: Viewer) -> bytes:
        return protocol.control(
            "welcome",
            role=viewer.grant.role,
            **self.state.size._asdict(),
            owner=viewer.grant.owner,
            viewer=viewer.id,
            resume=viewer.resume,
            inputBytes=viewer.typed,
        )

    def _greet(self, viewer: Viewer, *, is_new: bool) -> None:
        if viewer.resumed:
            viewer.notify("inputAck", bytes=viewer.typed)
        if not self.state.running:
            viewer.outbox.put_last(self._exit_frame())
        viewer.tell("attention", attention_frame(self.state))
        self.audience.show_people()
        if is_new and not viewer.grant.owner:  # the owner comes and goes with every page
            verb = "came back" if viewer.resumed else "joined"
            self.note(Activity("join", f"{viewer.name} {verb} with a {viewer.grant.role} link"))

    def _show_attention(self) -> None:
        if (frame := attention_frame(self.state)) != self._attention_frame:
            self._attention_frame = frame
            for viewer in self.audience:
                viewer.tell("attention", frame)

    def _part_with(self, viewer: Viewer) -> None:
        if not self.audience.remove(viewer) or self._released:
            return
        self._sizing.review()
        self.audience.show_people()
        if not viewer.grant.owner:
            self.note(Activity("leave", f"{viewer.name} left"))
        if not self.audience:
            self._feed.last = None

    def _resize(self, size: Size | None, sizer: Message | None) -> None:
        self._wanted_size = size or self._wanted_size
        self._keeper.resize(self._wanted_size, sizer)

    def _exit_frame(self) -> bytes:
        return protocol.control("exit", status=self.state.status, exitCode=self.state.exit_code)

    def _on_end(self) -> None:
        self.minder.on_end()
        if self._minding:
            self._minding.cancel()
        self.note(ending_activity(self.state, self.start_error))
        self._feed.start_over(output_missed=False)
        for viewer in self.audience:
            viewer.outbox.put_last(self._exit_frame())
            viewer.wake.set()
        self._reached.set()
        self._ended.set()

    # What the keeper says (terminal.client.Listener)

    def on_attached(self, pid: int) -> None:
        self.state.pid = pid
        self._feed.start_over(output_missed=True)

    def on_size(self, size: Size, sizer: Message | None) -> None:
        self._feed.resize(size, sizer)
        if not self._reached.is_set():  # a keeper states its size as soon as it is attached
            self._wanted_size = size
            self._sizing.restore(sizer)
            self._reached.set()
            self._minding = asyncio.create_task(self.minder.run())
        self.note()

    def on_output(self, data: bytes) -> None:
        self._feed.output(data)
        self.minder.on_output()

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
        state = self.state
        for entry in entries:
            state.journal_read = entry["seq"]
            if entry["type"] != "exit":
                self.minder.on_entry(entry)
                continue
            fields, state.ended_at = entry["fields"], datetime.fromtimestamp(entry["at"], UTC)
            state.status, state.exit_code = fields["status"], fields["exitCode"]
            self.start_error = fields.get("error")
            self._on_end()


async def _within_limit(event: asyncio.Event) -> None:
    try:
        async with asyncio.timeout(ANSWER_TIMEOUT_S):
            await event.wait()
    except TimeoutError:
        raise not_answering() from None
