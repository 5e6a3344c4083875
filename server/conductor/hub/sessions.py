"""The list of sessions, from adoption at start-up to removal after they have ended."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from typing import Protocol

from conductor.agents.agent import Agent
from conductor.agents.catalog import Catalog
from conductor.background import spawn, sweep_interval
from conductor.errors import Conflict, NotFound, Unavailable
from conductor.hub.changes import Changes
from conductor.hub.records import Records
from conductor.hub.rows import Stored
from conductor.paths import DataDir
from conductor.session.session import Session
from conductor.session.state import Activity, Kind, now
from conductor.session.terminal import TerminalSession
from conductor.settings import Settings
from conductor.terminal.folder import KeeperFolder

ADOPT_WAIT_S = 2
PRUNE_EVERY_S = 60

log = logging.getLogger(__name__)


class Maker(Protocol):
    """Looks after the sessions of one kind, other than those in a terminal."""

    def restore(self, stored: Stored) -> Session: ...
    async def resume(self, ended: Session) -> Session: ...


class Sessions:
    def __init__(
        self, settings: Settings, catalog: Catalog, records: Records, changes: Changes
    ) -> None:
        self._catalog = catalog
        self._settings = settings
        self._folders = DataDir(settings.data_dir).sessions
        self._records = records
        self._changes = changes
        self._sessions: dict[str, Session] = {}
        self._by_age: list[Session] | None = None  # sorted when it is next needed
        self._by_token: dict[str, Session] = {}
        self._pruning: asyncio.Task[None] | None = None
        self.on_add: list[Callable[[Session], None]] = []
        self.on_removal: list[Callable[[str], None]] = []
        self.on_resume: list[Callable[[str, Session], Awaitable[None]]] = []
        self.makers: dict[Kind, Maker] = {}

    def __iter__(self) -> Iterator[Session]:
        """Oldest first."""
        if self._by_age is None:
            self._by_age = sorted(self._sessions.values(), key=lambda s: s.profile.created_at)
        return iter(self._by_age)

    @property
    def running(self) -> list[Session]:
        return [session for session in self if session.state.running]

    @property
    def at_work(self) -> list[Session]:
        return [session for session in self.running if not session.dormant]

    @property
    def interrupted(self) -> list[Session]:
        """Those that a reboot or the like ended, and that nobody has started again."""
        resumed = {session.profile.resumed_from for session in self}
        left = (s for s in self if not (s.state.knowledge.superseded or s.id in resumed))
        return [s for s in left if s.state.interrupted and s.profile.kind != "hosted"]

    def find(self, session_id: str) -> Session | None:
        return self._sessions.get(session_id)

    def get(self, session_id: str) -> Session:
        if session := self.find(session_id):
            return session
        raise _not_found()

    def get_running(self, session_id: str) -> Session:
        if not (session := self.get(session_id)).state.running:
            raise Conflict("session_ended", "This session has ended. Resume it first.")
        return session

    def is_running(self, session_id: str) -> bool:
        session = self.find(session_id)
        return session is not None and session.state.running

    def holder_of(self, token_hash: str) -> str | None:
        session = self._by_token.get(token_hash)
        return session.id if session and session.state.running else None

    def is_confined(self, session_id: str) -> bool:
        return self.get(session_id).confined

    def children(self, session_id: str) -> list[Session]:
        return [session for session in self if session.state.parent_id == session_id]

    def children_ids(self, session_id: str) -> frozenset[str]:
        return frozenset(child.id for child in self.children(session_id))

    def descendants(self, session_id: str) -> list[Session]:
        """Each comes before its own children."""
        return [
            s for child in self.children(session_id) for s in (child, *self.descendants(child.id))
        ]

    def parent(self, session: Session) -> Session | None:
        return self.find(session.state.parent_id or "")

    def note(self, session_id: str, activity: Activity) -> None:
        if session := self.find(session_id):
            session.note(activity)

    def folder(self, session_id: str) -> KeeperFolder:
        return KeeperFolder(self._folders / session_id)

    def terminal(self, stored: Stored) -> TerminalSession:
        profile, state, _ = stored
        limit = self._settings.max_viewers_per_session
        agent = self._catalog.find(profile.agent_id) or Agent(id=profile.agent_id, command=["gone"])
        return TerminalSession(agent, profile, state, self.folder(profile.id), self._records, limit)

    def add(self, session: Session, token_hash: str) -> None:
        self._sessions[session.id] = self._by_token[token_hash] = session
        self._by_age = None
        for listener in self.on_add:
            listener(session)
        session.follow()
        self._changes.announce()

    async def hand_on(self, heir: Session) -> None:
        """Give a session the place, the children and the inbox of the one that it resumes."""
        if not (ended_id := heir.profile.resumed_from):
            return
        for child in self.children(ended_id):
            child.state.parent_id = heir.id
            child.note()
            await child.stored()
        for inherit in self.on_resume:
            await inherit(ended_id, heir)
        if (ended := self.find(ended_id)) and not ended.state.knowledge.superseded:
            ended.state.knowledge.superseded = True
            ended.state.knowledge.prompts.clear()
            ended.note()
            await ended.stored()

    async def adopt(self) -> None:
        """Take over what an earlier server left. A slow keeper delays no other."""
        for stored in await self._records.load():
            maker = self.makers.get(stored.profile.kind)
            self.add(maker.restore(stored) if maker else self.terminal(stored), stored.token_hash)
        with suppress(TimeoutError):
            async with asyncio.timeout(ADOPT_WAIT_S):
                await asyncio.gather(*(session.reached() for session in self))
        self._pruning = spawn(self._prune_forever())

    async def finish_resumes(self) -> None:
        """A server may have died halfway through one."""
        for session in self:
            await self.hand_on(session)

    async def release(self) -> None:
        if self._pruning:
            self._pruning.cancel()
        reason = Unavailable("server_stopping", "The server is stopping. The session runs on.")
        await asyncio.gather(*(session.release(reason) for session in self))

    async def stop(self, session: Session, *, children: bool = False) -> None:
        """From the top down, so that none that is stopped has had time to start another."""
        await session.stop()
        await session.stored()
        if children:
            stopping = (self.stop(child, children=True) for child in self.children(session.id))
            await asyncio.gather(*stopping)
        if session.ephemeral:
            await self.remove(session)

    async def remove(self, session: Session) -> None:
        if session.state.running:
            raise Conflict("still_running", "This session is still running. Stop it first.")
        if failure := await session.stored():  # until then, only its folder knows how it ended
            raise failure
        # In this order, so that a crash halfway leaves a row to remove again, not a stray folder.
        await asyncio.to_thread(session.folder.remove)
        await self._records.remove(session.id)
        if self._sessions.pop(session.id, None):
            self._by_token = {key: s for key, s in self._by_token.items() if s is not session}
            self._by_age = None
            for forget in self.on_removal:
                forget(session.id)
            self._changes.announce()
            await session.release(_not_found())

    async def _prune_forever(self) -> None:
        retention = self._settings.exited_retention
        while True:
            for session in self:
                if session.state.ended_at and session.state.ended_at + retention <= now():
                    try:
                        await self.remove(session)
                    except Unavailable as error:
                        log.error("%s", error)
            await asyncio.sleep(sweep_interval(retention, PRUNE_EVERY_S))


def _not_found() -> NotFound:
    return NotFound("session_not_found", "There is no such session. It may have been removed.")
