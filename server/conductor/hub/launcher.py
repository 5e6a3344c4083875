"""Starting a session, and starting an ended one again."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

from conductor.agents.agent import Agent
from conductor.agents.catalog import Catalog
from conductor.agents.probes import Probes
from conductor.auth.tokens import digest, new_id, new_secret
from conductor.errors import ConductorError, Conflict, Invalid, Limited, Unavailable
from conductor.hub.preparation import Order, Prepared, Preparer
from conductor.hub.records import Records
from conductor.hub.rows import Stored
from conductor.hub.sessions import Sessions
from conductor.protocol import plain
from conductor.session.session import Session
from conductor.session.state import Activity, Conversation, Knowledge, Profile, State, now, start_of
from conductor.session.terminal import TerminalSession
from conductor.session.typist.prompts import Prompt, cleaned
from conductor.workspace.repository.history import Start

MAX_STARTING = 4  # keepers that load their emulator at the same time


class Failure(NamedTuple):
    session: Session
    error: ConductorError


class Launcher:
    def __init__(
        self,
        catalog: Catalog,
        probes: Probes,
        preparer: Preparer,
        records: Records,
        sessions: Sessions,
    ) -> None:
        self.settings = preparer.settings
        self._catalog = catalog
        self._probes = probes
        self._preparer = preparer
        self._records = records
        self._sessions = sessions
        self._starting: dict[str, Stored] = {}
        # Each may take a resume upon itself, and answers None to leave it to us.
        self.resumers: list[Callable[[Session], Awaitable[Session | None]]] = []
        self._turn = asyncio.Semaphore(MAX_STARTING)

    def agent_for(self, order: Order) -> Agent:
        agent = self._catalog.get(order.agent_id)
        if order.args and not agent.allow_args:
            raise Invalid(
                "args_not_allowed",
                f'{agent.title} takes no extra arguments. Its catalog entry needs "allowArgs".',
            )
        return agent

    async def launch(self, order: Order) -> Session:
        agent = self.agent_for(order)
        prompts = [Prompt(cleaned(order.prompt), order.by)] if order.prompt.strip() else []
        prompts += [
            Prompt(old.text, old.by, old.automatic, opening=old.opening) for old in order.inherited
        ]
        session_id, token = order.session_id or new_id(), new_secret()
        finding, folder = await self._probes.check(agent), self._sessions.folder(session_id)
        prepared = await asyncio.to_thread(
            self._preparer.prepare, agent, order, finding, folder, token
        )
        start = order.start or await asyncio.to_thread(Start.now, Path(prepared.launch.cwd))

        self._check_room(order)
        continued = bool(order.conversation)
        conversation = Conversation(prepared.conversation, continued, continued)
        knowledge = Knowledge(prompts=prompts, conversation=conversation, start=start)
        state = State(order.size, knowledge=knowledge)
        state.knowledge.progress.setting_up = bool(order.set_up)
        profile = self._profile(session_id, agent, order, prepared)
        stored = self._starting[session_id] = Stored(profile, state, digest(token))
        try:
            session = await self._start(stored, prepared)
        finally:
            del self._starting[session_id]

        verb = "resumed" if continued else "started anew" if order.resumed_from else "started"
        notes = (Activity("note", note) for note in prepared.notes)
        session.note(Activity("status", f"{agent.title} {verb}", profile.created_at), *notes)
        await session.reached()
        if session.start_error:
            await self._sessions.remove(session)
            raise Invalid(
                "launch_failed",
                f"{prepared.launch.argv[0]} could not be run: {session.start_error}. "
                "If it is a script, check its #! line and that its line endings are LF.",
            )
        return session

    async def resume(self, ended: Session, *, anywhere: bool) -> Session:
        """The same agent, name, directory, arguments and yolo, and its conversation if it can."""
        if ended.state.running:
            raise Conflict("still_running", "This session is still running. Stop it first.")
        for resumer in self.resumers:
            if session := await resumer(ended):
                return session
        was, knowledge = ended.profile, ended.state.knowledge
        order = Order(
            *(was.agent_id, was.name, was.cwd, was.args, ended.state.size, was.yolo),
            anywhere=anywhere,
            resumed_from=was.id,
            conversation=knowledge.conversation.id if ended.resumable else "",
            inherited=list(knowledge.prompts),
            start=start_of(was, ended.state),
        )
        maker = self._sessions.makers.get(was.kind)
        session = await (maker.resume(ended) if maker else self.launch(order))
        await self._sessions.hand_on(session)
        return session

    async def resume_all(self, *, anywhere: bool) -> tuple[list[Session], list[Failure]]:
        """Every session that a reboot or the like interrupted. One failure stops no other."""
        resumed, failed = [], []
        for ended in self._sessions.interrupted:
            try:
                resumed.append(await self.resume(ended, anywhere=anywhere))
            except ConductorError as error:
                failed.append(Failure(ended, error))
        return resumed, failed

    async def _start(self, stored: Stored, prepared: Prepared) -> TerminalSession:
        """The row comes first: whenever the server dies, no keeper runs without one."""
        folder = self._sessions.folder(stored.profile.id)
        async with self._turn:
            await self._records.add(stored)
            try:
                await asyncio.to_thread(folder.start, prepared.launch, prepared.files)
            except Unavailable:
                await asyncio.to_thread(folder.remove)
                await self._records.remove(stored.profile.id)
                raise
        session = self._sessions.terminal(stored)
        self._sessions.add(session, stored.token_hash)
        return session

    def _profile(self, session_id: str, agent: Agent, order: Order, prepared: Prepared) -> Profile:
        return Profile(
            id=session_id,
            name=plain(order.name) or self._name_for(agent, Path(prepared.launch.cwd)),
            agent_id=agent.id,
            agent_name=agent.title,
            initials=agent.badge,
            cwd=prepared.launch.cwd,
            args=order.args,
            created_at=now(),
            resumed_from=order.resumed_from,
            yolo=prepared.yolo,
        )

    def _live(self) -> list[Session | Stored]:
        terminals = (session for session in self._sessions.running if session.has_terminal)
        return [*terminals, *self._starting.values()]

    def require_room(self, count: int) -> None:
        if (running := len(self._live())) + count > (limit := self.settings.max_sessions):
            words = f"{limit} sessions are running (maxSessions). Stop one first."
            several = f"{count} sessions beside {running} would be over {limit} (maxSessions)."
            raise Limited("too_many_sessions", several if count > 1 else words)

    def _check_room(self, order: Order) -> None:
        self.require_room(1)
        for other in self._live():
            holds = (
                order.conversation and other.state.knowledge.conversation.id == order.conversation
            )
            if holds or (order.resumed_from and other.profile.resumed_from == order.resumed_from):
                raise Conflict(
                    "already_resumed", f'This session already goes on as "{other.profile.name}".'
                )

    def _name_for(self, agent: Agent, cwd: Path) -> str:
        """The directory's name, numbered if a running session has it."""
        base = plain(cwd.name, 50) or agent.id
        taken = {other.profile.name for other in self._live()}
        names = (base if number == 1 else f"{base} {number}" for number in count(1))
        return next(name for name in names if name not in taken)
