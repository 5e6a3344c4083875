"""Starting a session."""

import asyncio
import os
import sys
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from conductor.agents.catalog import Agent, Catalog
from conductor.agents.environment import environment, find_program
from conductor.auth.tokens import digest, new_id, new_secret
from conductor.errors import Conflict, Invalid, Limited, Unavailable
from conductor.hub.records import Records, Stored
from conductor.hub.sessions import Sessions
from conductor.protocol import Size, plain
from conductor.session.session import Session
from conductor.session.state import Activity, Profile, State, now
from conductor.settings import Settings
from conductor.terminal.wire import Launch
from conductor.workspace.roots import Roots

DEFAULT_SIZE = Size(120, 32)
MAX_STARTING = 4  # keepers that load their emulator at the same time


@dataclass(frozen=True)
class Order:
    agent_id: str
    name: str = ""
    cwd: str = ""
    args: list[str] = field(default_factory=list)
    size: Size = DEFAULT_SIZE
    anywhere: bool = False  # not bound by the allowed roots
    resumed_from: str | None = None


class Launcher:
    def __init__(
        self,
        settings: Settings,
        catalog: Catalog,
        roots: Roots,
        records: Records,
        sessions: Sessions,
    ) -> None:
        self._settings = settings
        self._catalog = catalog
        self._roots = roots
        self._records = records
        self._sessions = sessions
        self._starting: dict[str, Profile] = {}
        self._turn = asyncio.Semaphore(MAX_STARTING)

    async def launch(self, order: Order) -> Session:
        agent = self._catalog.get(order.agent_id)
        if order.args and not agent.allow_args:
            raise Invalid(
                "args_not_allowed",
                f'{agent.title} takes no extra arguments. Its catalog entry needs "allowArgs".',
            )
        session_id, token = new_id(), new_secret()
        launch = await asyncio.to_thread(self._prepare, agent, order, session_id, token)

        self._check_room(order)
        profile = self._starting[session_id] = Profile(
            id=session_id,
            name=plain(order.name) or self._name_for(agent, Path(launch.cwd)),
            agent_id=agent.id,
            agent_name=agent.title,
            initials=agent.badge,
            cwd=launch.cwd,
            args=order.args,
            created_at=now(),
            resumed_from=order.resumed_from,
        )
        try:
            session = await self._start(Stored(profile, State(order.size), digest(token)), launch)
        finally:
            del self._starting[session_id]

        session.note(Activity("status", f"{agent.title} started", profile.created_at))
        await session.reached()
        if session.start_error:
            await self._sessions.remove(session)
            raise Invalid(
                "launch_failed",
                f"{launch.argv[0]} could not be run: {session.start_error}. "
                "If it is a script, check its #! line and that its line endings are LF.",
            )
        return session

    async def relaunch(self, ended: Session, *, anywhere: bool) -> Session:
        """A new session with the same agent, name, directory and arguments."""
        if ended.state.running:
            raise Conflict("still_running", "This session is still running. Stop it first.")
        was = ended.profile
        return await self.launch(
            Order(was.agent_id, was.name, was.cwd, was.args, ended.state.size, anywhere, was.id)
        )

    async def _start(self, stored: Stored, launch: Launch) -> Session:
        """The row comes first: whenever the server dies, no keeper runs without one."""
        folder = self._sessions.folder(stored.profile.id)
        async with self._turn:
            await self._records.add(stored)
            try:
                await asyncio.to_thread(folder.start, launch)
            except Unavailable:
                await asyncio.to_thread(folder.remove)
                await self._records.remove(stored.profile.id)
                raise
        return self._sessions.add(stored)

    def _prepare(self, agent: Agent, order: Order, session_id: str, token: str) -> Launch:
        cwd = self._roots.directory(order.cwd or agent.cwd, anywhere=order.anywhere)
        env = environment(agent, self._settings.env_passthrough, os.environ) | {
            "PWD": str(cwd),
            "CONDUCTOR_SESSION_ID": session_id,
            "CONDUCTOR_AGENT": agent.id,
            "CONDUCTOR_NOTIFY_TOKEN": token,
            "CONDUCTOR_DATA_DIR": str(self._settings.data_dir),
        }
        if (command := Path(sys.executable).with_name("conductor")).exists():
            env["CONDUCTOR_BIN"] = str(command)
        argv = [find_program(agent, env, cwd), *agent.command[1:], *order.args]
        return Launch(argv, str(cwd), env, *order.size, self._settings.scrollback_bytes)

    def _live(self) -> list[Profile]:
        return [*(session.profile for session in self._sessions.running), *self._starting.values()]

    def _check_room(self, order: Order) -> None:
        live, limit = self._live(), self._settings.max_sessions
        if len(live) >= limit:
            raise Limited(
                "too_many_sessions", f"{limit} sessions are running (maxSessions). Stop one first."
            )
        if order.resumed_from and any(p.resumed_from == order.resumed_from for p in live):
            raise Conflict("already_resumed", "This session was already started again.")

    def _name_for(self, agent: Agent, cwd: Path) -> str:
        """The directory's name, numbered if a running session has it."""
        base = plain(cwd.name, 50) or agent.id
        taken = {profile.name for profile in self._live()}
        names = (base if number == 1 else f"{base} {number}" for number in count(1))
        return next(name for name in names if name not in taken)
