"""All headless sessions of a server: making them, finding them, and keeping their number down."""

import asyncio
import logging
import os
import secrets
import shutil
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path

from conductor.agents import engines
from conductor.agents.agent import Agent
from conductor.agents.catalog import Catalog
from conductor.agents.identity import handed_down
from conductor.auth.tokens import digest, new_id, new_secret
from conductor.background import spawn, sweep_interval
from conductor.errors import ConductorError, Conflict, Invalid, Limited, NotFound
from conductor.hub.events import Events
from conductor.hub.preparation import DEFAULT_SIZE
from conductor.hub.rows import Stored
from conductor.hub.sessions import Sessions
from conductor.paths import DataDir
from conductor.protocol import plain
from conductor.session.session import Session
from conductor.session.state import Activity, Knowledge, Profile, State, now, start_of
from conductor.store.database import Transaction
from conductor.terminal.wire import PipeLaunch
from conductor.turns.caps import Caps
from conductor.turns.facilities import Facilities
from conductor.turns.folder import SECRETS_FILE, HeadlessFolder, Secrets
from conductor.turns.queue import checked_message
from conductor.turns.rows import Kept, Setup, Turn, hand_on
from conductor.turns.session import HeadlessSession
from conductor.workspace.repository.history import Start

RETIRE_EVERY_S = 3600

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Commission:
    engine: str
    name: str
    cwd: Path
    setup: Setup
    parent: Session | None = None
    numbered: bool = False  # the name gets a suffix that makes it unique
    args: list[str] = field(default_factory=list)
    env: dict[str, str] | None = None  # its caller's; without one, what a terminal would get
    umask: int | None = None  # its caller's
    parent_env: dict[str, str] = field(default_factory=dict)
    first: Turn | None = None


class Headless:
    def __init__(
        self, facilities: Facilities, catalog: Catalog, sessions: Sessions, events: Events
    ) -> None:
        self._events = events
        self.facilities = facilities
        self._limits = facilities.settings.headless
        self._folders = DataDir(facilities.settings.data_dir).sessions
        self._catalog = catalog
        self._sessions = sessions
        self._kept: dict[str, Kept] = {}
        self._making = asyncio.Lock()
        self._retiring: asyncio.Task[None] | None = None

    async def load(self) -> None:
        """Before the sessions are adopted."""
        self._kept = await self.facilities.log.load()
        await asyncio.to_thread(self._remove_strays, set(self._kept))
        await asyncio.to_thread(self._recount)

    def start(self) -> None:
        self._retiring = spawn(self._retire_forever())

    def close(self) -> None:
        self.facilities.closed = True
        if self._retiring:
            self._retiring.cancel()

    # Finding

    @property
    def all(self) -> list[HeadlessSession]:
        """Oldest first, without those that go on as another."""
        headless = (s for s in self._sessions if isinstance(s, HeadlessSession))
        return [session for session in headless if not session.state.knowledge.superseded]

    def named(self, name: str) -> HeadlessSession | None:
        """The one that runs, or else the last that did."""
        bearers = [session for session in reversed(self.all) if session.profile.name == name]
        return max(bearers, key=lambda session: session.state.running, default=None)

    def get(self, session_id: str) -> HeadlessSession:
        if not isinstance(session := self._sessions.get(session_id), HeadlessSession):
            raise NotFound("not_headless", f"{session.profile.name} runs in a terminal.")
        return session

    # Making

    async def create(self, commission: Commission) -> HeadlessSession:
        """With the same key, the session that was made before."""
        if "worktree" in commission.setup.options and not self._made(commission):
            commission = replace(commission, cwd=await self._make_worktree(commission))
        async with self._making:
            if made := self._made(commission):
                return made
            agent, setup = self._agent(commission.engine), commission.setup
            Caps(engines.load(agent.id), setup.options, self._limits.prices).check()
            if commission.first:
                checked_message(commission.first.message)
            self._require_place(commission.parent)
            if commission.first:
                self._require_room(commission.parent)
            name = self._free_name(commission.name, numbered=commission.numbered)
            profile = Profile(
                *(new_id(), name, agent.id, agent.title, agent.badge, str(commission.cwd)),
                *(commission.args, now()),
                kind="headless",
            )
            state = State(
                DEFAULT_SIZE, parent_id=commission.parent.id if commission.parent else None
            )
            state.knowledge.start, env = await asyncio.gather(
                asyncio.to_thread(Start.now, Path(profile.cwd)),
                asyncio.to_thread(self._environment, agent, commission),
            )
            if setup.origin == "conclave":
                env |= {"CONCLAVE_SELF": name, "CONCLAVE_PARENT": setup.parent_address}
            pending = [commission.first] if commission.first else []
            kept = Kept(setup, pending, last=len(pending))
            given = Secrets(env, "", commission.parent_env, commission.umask)
            return await self._add(profile, state, kept, given)

    def _made(self, commission: Commission) -> HeadlessSession | None:
        return next((s for s in self.all if s.setup.key == commission.setup.key), None)

    async def _make_worktree(self, commission: Commission) -> Path:
        """Outside the lock, since a checkout can take long. What would refuse it comes first."""
        agent, options = self._agent(commission.engine), commission.setup.options
        Caps(engine := engines.load(agent.id), options, self._limits.prices).check()
        self._require_place(commission.parent)
        self._free_name(commission.name, numbered=commission.numbered)
        env = await asyncio.to_thread(self._environment, agent, commission) | agent.env
        launch = PipeLaunch(agent.argv, str(commission.cwd), env, commission.umask)
        return await asyncio.to_thread(engine.make_worktree, launch, options)

    async def resume(self, ended: Session) -> Session:
        """A new session with the same name, conversation, environment and unread results."""
        was = self.get(ended.id)
        if not await asyncio.to_thread(os.path.isdir, was.profile.cwd):
            words = f"{was.profile.name} cannot resume: its directory {was.profile.cwd} is gone."
            raise Invalid("cwd_missing", words)
        async with self._making:
            if any(other.profile.resumed_from == was.id for other in self._sessions):
                raise Conflict("already_resumed", "This session has been resumed already.")
            self._free_name(was.profile.name, numbered=False)
            self._require_place(None)
            profile = replace(was.profile, id=new_id(), created_at=now(), resumed_from=was.id)
            known = was.state.knowledge
            conversation = replace(known.conversation, continued=was.resumable)
            knowledge = Knowledge(conversation=conversation, usage=dict(known.usage))
            knowledge.start = start_of(was.profile, was.state)
            state = State(was.state.size, knowledge=knowledge, parent_id=was.state.parent_id)
            kept = Kept(Setup(**was.setup.model_dump()), [], was.turns.last)
            inherited = await asyncio.to_thread(was.folder.secrets)
            return await self._add(profile, state, kept, inherited)

    def restore(self, stored: Stored) -> HeadlessSession:
        profile = stored.profile
        agent, folder = self._agent(profile.agent_id), HeadlessFolder(self._folders / profile.id)
        return HeadlessSession(agent, stored, self._kept.pop(profile.id), folder, self.facilities)

    async def _add(
        self, profile: Profile, state: State, kept: Kept, given: Secrets
    ) -> HeadlessSession:
        """The folder comes first, since a turn that is stored may run at any time."""
        token, earlier = new_secret(), profile.resumed_from
        stored, folder = Stored(profile, state, digest(token)), self._folders / profile.id
        kept.setup.session_id = profile.id
        for number, turn in enumerate(kept.pending, 1):
            turn.session_id, turn.number = profile.id, number
        rows = [type(row)(**row.model_dump()) for row in (kept.setup, *kept.pending)]

        def store(db: Transaction) -> None:
            db.add_all(rows)
            if earlier:
                hand_on(db, earlier, profile.id)

        files, continuing = HeadlessFolder(folder), self._folders / earlier if earlier else None
        try:
            await asyncio.to_thread(files.create, given._replace(token=token), continuing)
            await self.facilities.records.add(stored, store)
        except ConductorError:
            await asyncio.to_thread(files.remove)
            raise
        self._kept[profile.id] = kept
        session = self.restore(stored)
        verb = "resumed" if earlier else "started"
        session.note(Activity("status", f"{profile.agent_name} {verb}, headless"))
        self._sessions.add(session, stored.token_hash)
        return session

    def _agent(self, engine: str) -> Agent:
        return self._catalog.as_engine(engines.load(engine).name)

    def _environment(self, agent: Agent, commission: Commission) -> dict[str, str]:
        """Blocks."""
        usual = self.facilities.preparer.environment
        if commission.env is None:
            return usual(agent)
        env, root = handed_down(commission.env), commission.parent
        while isinstance(root, HeadlessSession):
            root = self._sessions.parent(root)
        own, search_path = usual(agent), env.get("PATH", "")
        if root or not shutil.which(agent.command[0], path=search_path):
            # An agent may run its commands in a login shell, whose profile resets PATH.
            places = [*search_path.split(os.pathsep), *own["PATH"].split(os.pathsep)]
            env["PATH"] = os.pathsep.join(filter(None, dict.fromkeys(places)))
        given = usual(root.agent) if root else own  # our terminals get only their own agent's keys
        return {name: value for name, value in own.items() if name not in given} | env

    def _free_name(self, name: str, *, numbered: bool) -> str:
        if numbered:
            taken = {session.profile.name for session in self._sessions}
            names = iter(lambda: f"{name}-{secrets.token_hex(2)}", None)
            return next(free for free in names if free not in taken)
        if (bearer := self.named(name)) and bearer.state.running:
            raise Conflict("name_taken", f"A session is called {plain(name)}. Use it, or stop it.")
        return name

    # Limits

    async def send(self, session: HeadlessSession, turn: Turn) -> int:
        def admit() -> None:
            if not session.turns.pending:
                self._require_room(self._sessions.parent(session))

        return await session.send(turn, admit)

    def _require_room(self, parent: Session | None) -> None:
        """For one more session to be at work."""
        limits, busy = self._limits, [session for session in self.all if session.turns.pending]
        if len(busy) >= limits.max_running:
            words = f"{limits.max_running} headless sessions are at work (headless.maxRunning)."
        elif parent and sum(s.state.parent_id == parent.id for s in busy) >= limits.max_children:
            words = f"{parent.profile.name} has {limits.max_children} children at work "
            words += "(headless.maxChildren)."
        else:
            return
        raise Limited("too_many_children", f"{words} Wait for one, or cancel one.")

    def _require_place(self, parent: Session | None) -> None:
        limits, depth = self._limits, 1
        while isinstance(parent, HeadlessSession):
            parent, depth = self._sessions.parent(parent), depth + 1
        if depth > limits.max_depth:
            raise Limited(
                "too_deep",
                f"Children nest at most {limits.max_depth} deep (headless.maxDepth). "
                "Do this work yourself.",
            )
        if sum(session.state.running for session in self.all) >= limits.max_sessions:
            raise Limited(
                "too_many_sessions",
                f"There are {limits.max_sessions} headless sessions (headless.maxSessions). "
                "Send to one of them, or stop some with `conductor session stop`.",
            )

    async def _retire_forever(self) -> None:
        retention = self._limits.idle_retention
        while True:
            await asyncio.sleep(sweep_interval(retention, RETIRE_EVERY_S))
            try:
                for session in self.all:
                    if session.state.running and await self.idle_for(session) >= retention:
                        await self._sessions.stop(session)
            except ConductorError as error:
                log.error("%s", error)

    async def idle_for(self, session: HeadlessSession) -> timedelta:
        newest = await self._events.of_session(session.id, limit=1)
        last_used = newest[0].activity.at if newest else session.profile.created_at
        return now() - last_used if session.dormant else timedelta(-1)

    def _recount(self) -> None:
        """One that was resumed gave its turns' rows away, and may yet be resumed again. Blocks."""
        for session_id, kept in self._kept.items():
            if not kept.last and (newest := HeadlessFolder(self._folders / session_id).latest(1)):
                self._kept[session_id] = kept._replace(last=newest[0].turn)

    def _remove_strays(self, known: set[str]) -> None:
        """A server that died while making a session has left its environment behind."""
        for path in self._folders.glob(f"*/{SECRETS_FILE}"):
            if path.parent.name not in known:
                HeadlessFolder(path.parent).remove()
