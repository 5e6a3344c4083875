"""Our own sessions take part by themselves: they join, their files are their activity, they go."""

import asyncio
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from conductor.commons.activity import Entry
from conductor.commons.areas import Area
from conductor.commons.board import Board, Participant
from conductor.commons.commons import Commons, actor_of
from conductor.commons.edits import MAX_QUOTE_CHARS, Edits, Touch
from conductor.commons.places import Place, top_of
from conductor.commons.visit import Actor, Visit
from conductor.errors import Invalid, NotFound
from conductor.hub.errands import Errands
from conductor.hub.events import Event
from conductor.hub.sessions import Sessions
from conductor.reports import KINDS_OF_OPS
from conductor.session.files.touched import EDITOR, NEOVIM, SEEN_BY_GIT
from conductor.session.session import Session
from conductor.session.state import Activity, now
from conductor.turns.session import HeadlessSession
from conductor.wording import shortened

ENDED = "its session ended, and freed "


class Members:
    def __init__(self, commons: Commons, edits: Edits, sessions: Sessions) -> None:
        self._commons = commons
        self._edits = edits
        self._sessions = sessions
        self._errands = Errands(self._look)
        self._unheard: dict[str, list[Activity]] = defaultdict(list)
        self._last: dict[str, tuple[str, bool]] = {}  # each one's name, and whether it was dormant
        self._forebears: dict[str, str] = {}  # of those that have just been resumed

    def start(self) -> None:
        """Some may have ended, or been removed, while no server ran."""
        for board in self._commons.boards:
            for participant in board.participants.values():
                if participant.session_id:
                    self._errands.start(participant.session_id)

    async def joined(self) -> None:
        """Wait until the sessions that were running at the start have found their commons."""
        await self._errands.finished()

    def close(self) -> None:
        self._errands.close()

    def on_added(self, session: Session) -> None:
        self.on_session(session.id)

    async def on_resume(self, ended_id: str, heir: Session) -> None:
        """Each start of a server calls this again, when the ended one is long superseded."""
        ended = self._sessions.find(ended_id)
        is_new = ended and not ended.state.knowledge.superseded
        if is_new and heir.state.knowledge.conversation.continued:
            self._forebears[heir.id] = ended_id
            self._errands.start(heir.id)

    def on_session(self, session_id: str) -> None:
        if self._looks(session_id) != self._last.get(session_id):
            self._errands.start(session_id)

    def on_event(self, event: Event) -> None:
        if event.activity.type == "file" and self._looks(event.session_id):
            self._unheard[event.session_id].append(event.activity)
            self._errands.start(event.session_id)

    def _looks(self, session_id: str) -> tuple[str, bool] | None:
        """None for a session that takes no part."""
        session = self._sessions.find(session_id)
        if not (session and session.state.running) or session.profile.kind == "hosted":
            return None
        if isinstance(session, HeadlessSession) and session.setup.origin == "study":
            return None  # it only reads, and in a passing copy
        return session.profile.name, session.dormant

    async def _look(self, session_id: str) -> bool:
        session, looks = self._sessions.find(session_id), self._looks(session_id)
        if session and looks and looks != self._last.get(session_id):
            self._last[session_id] = looks
            await self._join(session)
        if session_id in self._last and (ended_id := self._forebears.pop(session_id, None)):
            await self._remind(session_id, ended_id)
        if session and (touches := self._unheard.pop(session_id, None)):
            await self._hear(session, touches)
        if not looks:
            self._last.pop(session_id, None)
            self._forebears.pop(session_id, None)
            await self._leave(session_id)
        return False

    async def _join(self, session: Session) -> None:
        with suppress(NotFound, Invalid):
            self._commons.homes[session.id] = await self._commons.places.locate(session.profile.cwd)
            await self._commons.join(session.id)

    async def _remind(self, session_id: str, ended_id: str) -> None:
        """A conversation that goes on believes that it still has its claims."""
        if not (home := self._commons.homes.get(session_id)):
            return
        for entry in await self._commons.activity.find(home.repo, 1, kind="done", by=ended_id):
            if entry.summary:
                globs = shortened(entry.summary.removeprefix(ENDED), MAX_QUOTE_CHARS)
                words = f"Conductor commons: when your session ended, so did your claims: {globs}."
                notice = f"{words} Claim again what you still need."
                await self._commons.leave_notice(home.repo, session_id, ended_id, notice)

    async def _hear(self, session: Session, touches: list[Activity]) -> None:
        by_root = await asyncio.to_thread(_by_checkout, session.profile.cwd, touches)
        for root, found in by_root.items():
            with suppress(NotFound, Invalid):
                place = await self._commons.places.locate(root)
                if session.id not in self._commons.homes:  # it has made a repository since
                    await self._join(session)
                if self._commons.is_enabled(place.repo):
                    await self._edits.hear(Visit(place, actor_of(session)), found)

    async def _leave(self, session_id: str) -> None:
        if self._commons.homes.pop(session_id, None):
            self._commons.announce()
        for board in self._commons.boards:
            if participant := board.participants.get(session_id):
                await self._commons.store(participant, *self._part(board, participant))

    def _part(self, board: Board, participant: Participant) -> list[Entry]:
        """Take it off the board. The entries say which claims have ended with it."""
        repository, entries = board.repository, []
        for checkout, presence in list(participant.presences.items()):
            place = Place(repository.id, repository.name, checkout, presence.root)
            visit = Visit(place, Actor(participant.key, participant.name))
            globs = [claim.glob for claim in presence.claims if now() < claim.expires_at]
            if globs and not repository.disabled:
                entries.append(self._commons.entry(visit, "done", ENDED + ", ".join(globs)))
            board.leave(participant, checkout)
        return entries


def _by_checkout(cwd: str, touches: list[Activity]) -> dict[str, list[Touch]]:
    """Blocks. A file that it only reads tells that it is at work, and no more."""
    found: dict[str, list[Touch]] = defaultdict(list)
    for touch in touches:
        path, kind = Path(cwd, touch.details["path"]), KINDS_OF_OPS.get(touch.details["op"])
        if touch.details["tool"] in (EDITOR, NEOVIM):
            kind = "edit"  # a save writes the whole of a file, but not a new one
        with suppress(NotFound):
            root = top_of(str(path.parent) if kind else cwd)
            touched = found[root]
            if kind:
                name = os.path.relpath(Path(os.path.realpath(path.parent), path.name), root)
                guessed = touch.details["tool"] == SEEN_BY_GIT
                touched.append(Touch(kind, Area(name, is_glob=False), guessed))
    return found
