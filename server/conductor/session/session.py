"""A session of any kind: one agent, what is stored of it, and everyone connected to it."""

import asyncio
import getpass
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Literal

from conductor import protocol, reports
from conductor.agents.agent import Agent
from conductor.errors import ConductorError, Conflict, Invalid, Unavailable
from conductor.protocol import Hello, Message
from conductor.reports import Report
from conductor.session.audience import Audience
from conductor.session.chat import SESSION_LINES, Chat, Chatter
from conductor.session.connection import Connection
from conductor.session.files import repository
from conductor.session.files.clerk import Clerk, NoClerk
from conductor.session.files.desk import Desk
from conductor.session.files.reader import Reader
from conductor.session.files.rules import FileRules
from conductor.session.grant import Grant
from conductor.session.replies import Waiting, attention_frame
from conductor.session.scribe import Scribe
from conductor.session.state import Activity, Profile, Recorder, State
from conductor.session.typist.prompts import Verdict
from conductor.session.viewer import Viewer
from conductor.terminal.folder import KeeperFolder
from conductor.transport.channel import Channel

Doing = Literal["busy", "idle", "needs-input", "taken-over", "stopped"]

_DOING: dict[str, Doing] = {"working": "busy", "needs_input": "needs-input"}


def owner_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a uid with no account, as in a container
        return "Owner"


class Session(ABC):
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
        self.chat = Chat(SESSION_LINES)
        self.files: Desk | None = None  # None where its directory is another machine's
        self._scribe = Scribe(profile, state, recorder, self._on_stored)
        self.paths: Message = {}  # for a welcome, if a viewer may come by another
        self._attention_frame = b""
        self._released: ConductorError | None = None  # why

    # Life

    @property
    def resumable(self) -> bool:
        conversation, recipe = self.state.knowledge.conversation, self.agent.session
        return bool(recipe) and conversation.has_turns and recipe.accepts(conversation.id)

    @property
    def yolo(self) -> bool:
        return self.profile.yolo

    @property
    def doing(self) -> Doing:
        """In a word, for its teammates."""
        if not self.state.running:
            return "stopped"
        return _DOING.get(self.state.attention.state, "idle")

    @property
    def said(self) -> int:
        """How many messages people have written in its chat."""
        return self.chat.said

    @property
    def viewers(self) -> int:
        return len(self.audience)

    @property
    def has_terminal(self) -> bool:
        return True

    @property
    def dormant(self) -> bool:
        """It counts as running, but has no process and nothing to do."""
        return False

    @property
    def ephemeral(self) -> bool:
        """Nothing of it is to be kept once it has been stopped."""
        return False

    @property
    def confined(self) -> bool:
        """Its agent's token is good for nothing."""
        return False

    @property
    def quiet(self) -> bool:
        """Something other than a person sees to its results, so they raise no alert."""
        return False

    def open_files(self, rules: FileRules, cwd: str = "") -> None:
        """`cwd` is the exact name, where the profile has one that was made fit to show."""
        self.files = Desk(cwd or self.profile.cwd, self.profile, self.state, rules, self.note)

    async def rename(self, name: str) -> None:
        if self.profile.kind == "headless":
            words = "A headless session keeps its name: agents and commands address it by that."
            raise Conflict("name_fixed", words)
        if not (name := protocol.plain(name)):
            raise Invalid("bad_name", "A name needs at least one letter or sign.")
        if name != (was := self.profile.name):
            self.profile.name = name
            self.note(Activity("note", f'Renamed from "{was}"'))
        if failure := await self.stored():
            raise failure

    @abstractmethod
    def follow(self) -> None:
        """Take up its work, whether that is new or was left by an earlier server."""

    @abstractmethod
    async def reached(self) -> None:
        """Wait until the state reflects what happened while no server ran."""

    @abstractmethod
    async def stop(self) -> None: ...

    async def release(self, reason: ConductorError) -> None:
        """Let go of its program, which runs on, and of the viewers."""
        self._released = reason
        if self.files:
            self.files.close()
        for viewer in self.audience:
            viewer.evict(reason)
        await self._scribe.close()

    # The agent

    @abstractmethod
    async def screen_text(self) -> str: ...

    @property
    @abstractmethod
    def waiting(self) -> list[Waiting]: ...

    @abstractmethod
    async def submit(self, text: str, by: str) -> Verdict:
        """A prompt that a person has aimed at this session."""

    @abstractmethod
    async def answer(self, question_id: str, index: int, by: str) -> None: ...

    @abstractmethod
    async def report(self, report: Report) -> None: ...

    async def _located(self, report: Report) -> Report:
        if "files" not in report:
            return report
        return await asyncio.to_thread(reports.located, report, self.profile.cwd)

    def on_tool(self, report: Report, at: float) -> None:
        """The agent has run a tool, or names files that it has touched."""
        if self.files:
            self.files.touched.hear(report, at)
            self.files.spotter.on_tool(by_hook="tool" in report)

    @property
    @abstractmethod
    def at_rest(self) -> bool:
        """Whether an offer is likely to be taken."""

    @abstractmethod
    async def offer(self, key: str, text: str, by: str) -> bool:
        """Give the agent a message now or not at all, and with the same key only once.

        Returns whether it has been given, by this call or an earlier one.
        """

    async def changes(self, grant: Grant) -> Message:
        """Of its working directory as it now is, as the file protocol's `status` gives them."""
        assert self.files
        policy = self.files.rules.policy(self.files.root, grant)
        return await repository.changes(self.files, policy, fresh=True)

    # Storing

    def note(self, *activity: Activity) -> None:
        """Have the state shown and stored as it now is, along with these entries."""
        if (frame := self._attention()) != self._attention_frame:
            self._attention_frame = frame
            for viewer in self.audience:
                viewer.tell("attention", frame)
            self.chat.follow(self.state.attention, self.profile.agent_name)
        for entry in activity:
            self.chat.hear(entry)
            if self.files:
                self.files.spotter.on_activity(entry)
        self._scribe.note(list(activity))

    async def stored(self) -> Unavailable | None:
        """Returns why it could not be, in which case it is tried again."""
        return await self._scribe.stored()

    def _on_stored(self, journal_read: int) -> None:  # noqa: B027
        """The state is safe, as far as this entry of its keeper's journal."""

    # Viewers

    async def serve(self, channel: Channel, grant: Grant, hello: Hello) -> None:
        """Run one viewer's connection. A ConductorError says why it was ended from this side."""
        await self.reached()
        if self._released:
            raise self._released
        viewer = Viewer(grant, hello, owner_name() if grant.owner else "Guest")
        with grant.held(viewer.evict):
            is_new = self.audience.add(viewer)
            try:
                connection = await self._admit(channel, viewer)
                await channel.send(self._welcome(viewer))
                self._greet(viewer, is_new=is_new)
                chatter = self._chatter(viewer)
                with (
                    chatter.listening() if hello.chat else nullcontext(),
                    self._clerk(viewer, chatter) as clerk,
                ):
                    await connection.run(chatter, clerk)
            finally:
                self._part_with(viewer)

    @abstractmethod
    async def _admit(self, channel: Channel, viewer: Viewer) -> Connection: ...

    def _on_leave(self) -> None:  # noqa: B027
        """A viewer has gone."""

    def _chatter(self, viewer: Viewer) -> Chatter:
        def deliver(text: str, _member: str) -> Awaitable[str]:
            return self.submit(text, viewer.name)

        return Chatter(
            self.chat, viewer, lambda: not self.state.running, deliver, self.agent.is_plain
        )

    @contextmanager
    def _clerk(self, viewer: Viewer, chatter: Chatter) -> Iterator[Clerk | NoClerk]:
        reader = self.files and Reader(self.files, viewer, chatter)
        with reader.on_leaving if reader else nullcontext():
            yield Clerk(reader) if reader else NoClerk()

    def _welcome(self, viewer: Viewer) -> bytes:
        return protocol.control(
            "welcome",
            role=viewer.grant.role,
            **self.state.size._asdict(),
            owner=viewer.grant.owner,
            viewer=viewer.id,
            resume=viewer.resume,
            inputBytes=viewer.typed,
            terminal=self.has_terminal,
            files=bool(self.files),
            **self.paths,
        )

    def _greet(self, viewer: Viewer, *, is_new: bool) -> None:
        if viewer.resumed:
            viewer.notify("inputAck", bytes=viewer.typed)
        if not self.state.running:
            viewer.outbox.put_last(self._exit_frame())
        viewer.tell("attention", self._attention())
        self.audience.show_people()
        if is_new and not viewer.grant.owner:  # the owner comes and goes with every page
            verb = "came back" if viewer.resumed else "joined"
            self.note(Activity("join", f"{viewer.name} {verb} with a {viewer.grant.role} link"))
            self.chat.note(f"{viewer.name} {verb}")

    def _part_with(self, viewer: Viewer) -> None:
        if not self.audience.remove(viewer) or self._released:
            return
        self._on_leave()
        self.audience.show_people()
        if not viewer.grant.owner:
            self.note(Activity("leave", f"{viewer.name} left"))
            self.chat.note(f"{viewer.name} left")

    def _attention(self) -> bytes:
        return attention_frame(self.state.attention, self.waiting)

    def _exit_frame(self) -> bytes:
        return protocol.control("exit", status=self.state.status, exitCode=self.state.exit_code)

    def _tell_the_end(self) -> None:
        for viewer in self.audience:
            viewer.outbox.put_last(self._exit_frame())
            viewer.wake.set()
