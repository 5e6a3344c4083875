"""A person taking a headless conversation over in the agent's own terminal, and handing it back."""

import asyncio
import logging
from dataclasses import replace
from datetime import datetime

from conductor.background import spawn
from conductor.errors import ConductorError, Conflict
from conductor.hub.errands import RETRY_S
from conductor.hub.preparation import Order, Prepared
from conductor.session.attention.tracker import Memory
from conductor.session.connection import Connection
from conductor.session.session import Session
from conductor.session.state import Activity, Conversation, Status, now
from conductor.session.terminal import TerminalSession
from conductor.session.typist.draft import Draft
from conductor.session.viewer import Viewer
from conductor.transport.channel import Channel
from conductor.turns.attempt import Worker, examine
from conductor.turns.queue import TurnQueue, stopped

log = logging.getLogger(__name__)


def _changed_hands() -> Conflict:
    return Conflict("changed_hands", "The session has changed hands. Connect again.")


class Borrowed(TerminalSession):
    """It shares the headless session's state, but its end is not that session's."""

    exit_code: int | None = None

    def _end(self, status: Status, exit_code: int | None, at: datetime) -> None:
        self.exit_code = exit_code if status == "exited" else None
        self._let_go()

    async def release(self, reason: ConductorError) -> None:
        self.files = None  # the headless session goes on with them
        await super().release(reason)

    async def over(self) -> None:
        await self._ended.wait()

    async def _admit(self, channel: Channel, viewer: Viewer) -> Connection:
        if self._ended.is_set():
            raise _changed_hands()
        return await super()._admit(channel, viewer)


class Takeover:
    """Custody goes agent → asked → person → agent. While it is not the agent's, no turn starts."""

    def __init__(self, session: Session, worker: Worker, queue: TurnQueue) -> None:
        self._session = session
        self._worker = worker
        self._queue = queue
        self._log = worker.facilities.log
        self.terminal: Borrowed | None = None
        self._lending: asyncio.Task[None] | None = None
        self._returning = False  # it is on its way back to the agent
        self._failure: ConductorError | None = None

    def follow(self) -> None:
        if self._queue.setup.custody == "person":
            self._attach()
        if self._queue.setup.custody != "agent":
            self._returning, self._failure = False, None
            self._lending = spawn(self._lend())

    async def release(self, reason: ConductorError) -> None:
        if self._lending:
            self._lending.cancel()
        if self.terminal:
            await self.terminal.release(reason)

    async def ask(self, by: str) -> None:
        """Returns once the terminal runs, or at once if a turn must end first."""
        queue = self._queue
        await queue.until(lambda: not (self._lending and self._returning))
        async with queue.lock:
            if queue.closed or not self._session.state.running:
                raise stopped(self._session.profile.name)
            if queue.setup.custody == "agent":
                await self._log.change_setup(queue.setup, custody="asked")
                queue.changed(Activity("note", f"{by} asked to take over"))
                self.follow()
        await queue.until(lambda: queue.running or self.terminal or not self._lending)
        if self._failure:
            raise self._failure

    async def hand_back(self) -> None:
        self._returning = True
        self._queue.news.announce()
        await self._queue.until(lambda: self.terminal or not self._lending)
        if self.terminal:
            await self.terminal.stop()
        await self._queue.until(lambda: not self._lending)

    async def _lend(self) -> None:
        queue, words = self._queue, "Handed back"
        try:
            await queue.until(lambda: self._returning or not queue.running)
            if not (self.terminal or self._returning):
                await self._start()
            if terminal := self.terminal:
                await terminal.over()
                self._returning = True
                await terminal.release(_changed_hands())
                if failure := terminal.start_error or terminal.exit_code:
                    last_line = (await terminal.screen_text()).rstrip().rpartition("\n")[2]
                    words = f"Handed back, since its terminal failed ({failure}). {last_line}"
        except ConductorError as error:
            if self._worker.facilities.closed:  # the next server goes on from the stored custody
                return
            self._failure, words = error, f"It could not be taken over: {error.message}"
        await self._take_back(words)

    async def _start(self) -> None:
        worker, state = self._worker, self._session.state
        prepared = await self._prepare()
        if not state.knowledge.conversation.has_turns:
            state.knowledge.conversation = Conversation(prepared.conversation)
        state.knowledge.attention, state.knowledge.draft, state.journal_read = Memory(), Draft(), 0
        notes = (Activity("note", note) for note in prepared.notes)
        self._session.note(Activity("status", f"Taken over in {worker.agent.title}"), *notes)
        await self._session.stored()
        await asyncio.to_thread(worker.folder.forget_ending)
        await self._log.change_setup(self._queue.setup, custody="person")
        await asyncio.to_thread(worker.folder.start, prepared.launch, prepared.files)
        self._attach()

    async def _prepare(self) -> Prepared:
        worker, options = self._worker, self._queue.setup.options
        secrets = await asyncio.to_thread(worker.folder.secrets)
        finding = await examine(worker.agent, secrets.env, worker.facilities.probes)
        brief = worker.brief(options, anew=not worker.state.knowledge.conversation.has_turns)
        env = secrets.env | worker.agent.env
        engine = self._queue.engine
        carried, left = engine.for_terminal(worker.profile.args)
        order = Order(
            worker.agent.id,
            cwd=worker.profile.cwd,
            args=[*engine.terminal_arguments(brief, finding.version, env), *carried],
            size=worker.state.size,
            yolo=brief.mode == "bypassPermissions",
            anywhere=True,
            conversation=brief.conversation,
            env=env,
        )
        prepare = worker.facilities.preparer.prepare
        prepared = await asyncio.to_thread(
            prepare, worker.agent, order, finding, worker.folder, secrets.token
        )
        if left:
            prepared.notes.append(f"Only its turns get {', '.join(left)}")
        return prepared._replace(launch=prepared.launch._replace(umask=secrets.umask))

    def _attach(self) -> None:
        worker, facilities = self._worker, self._worker.facilities
        profile = replace(worker.profile, created_at=now())  # its start is timed from there
        self.terminal = Borrowed(
            *(worker.agent, profile, worker.state, worker.folder, facilities.records),
            facilities.settings.max_viewers_per_session,
        )
        self.terminal.chat, self.terminal.files = self._session.chat, self._session.files
        self.terminal.follow()
        for viewer in self._session.audience:
            viewer.evict(_changed_hands())
        self._queue.changed()

    async def _take_back(self, words: str) -> None:
        state = self._session.state
        if self.terminal:
            self.terminal, state.pid, state.knowledge.attention = None, None, Memory()
        self._session.note(Activity("status", words.strip()))
        await self._session.stored()
        while self._queue.setup.custody != "agent":
            try:
                async with self._queue.lock:
                    await self._log.change_setup(self._queue.setup, custody="agent")
            except ConductorError as error:
                log.error("%s", error)
                await asyncio.sleep(RETRY_S)
        self._lending, self._queue.balked = None, False
        self._queue.changed()
