"""Every repository's board and activity, kept in step with the database."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any, NamedTuple

from conductor.commons.activity import WORK, ActivityLog, Entry
from conductor.commons.areas import Area
from conductor.commons.board import Board, Edit, Participant
from conductor.commons.facts import Facts
from conductor.commons.places import Place, Places
from conductor.commons.repositories import MAX_SETTING_S, Repositories, Setting
from conductor.commons.visit import Actor, Visit
from conductor.errors import Conflict, NotFound
from conductor.hub.changes import Changes
from conductor.hub.sessions import Sessions
from conductor.session.session import Session
from conductor.session.state import now
from conductor.store import documents
from conductor.store.database import Database

MAX_TEXT_CHARS = 4000

PARTICIPANTS = documents.table("commons_participants")

_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def free_text(text: str) -> str:
    """Safe in a terminal, with its line breaks."""
    return _NOT_TEXT.sub(" ", text.replace("\r\n", "\n")).strip()[:MAX_TEXT_CHARS]


def actor_of(session: Session) -> Actor:
    return Actor(session.id, session.profile.name, session.profile.agent_id, session.id)


class LiveCheckout(NamedTuple):
    place: Place
    participants: list[Actor]


class Commons:
    def __init__(self, database: Database, sessions: Sessions, changes: Changes) -> None:
        self.repositories = Repositories(database)
        self.places = Places(self.repositories)
        self.activity = ActivityLog(database)
        self.facts = Facts(database)
        self.homes: dict[str, Place] = {}  # where each of our running sessions started
        self.on_change: list[Callable[[], None]] = [changes.announce]
        self._sessions = sessions
        self._documents = documents.Documents(database, PARTICIPANTS, Participant)
        self._boards: dict[str, Board] = {}

    async def load(self) -> None:
        await self.repositories.load()
        for participant in await self._documents.load():
            if self.repositories.find(participant.repo):
                self.board(participant.repo).participants[participant.key] = participant
        for entry in await self.activity.work_since(now() - timedelta(seconds=MAX_SETTING_S)):
            self._note_edit(entry)

    def announce(self) -> None:
        for listener in self.on_change:
            listener()

    # Reading

    def board(self, repo: str) -> Board:
        repository = self.repositories.get(repo)
        if repository.id not in self._boards:
            self._boards[repository.id] = Board(repository, self._at_work)
        return self._boards[repository.id]

    @property
    def boards(self) -> list[Board]:
        return [self.board(repository.id) for repository in self.repositories]

    def participant(self, visit: Visit) -> Participant | None:
        return self.board(visit.place.repo).participants.get(visit.key or "")

    def find_participant(self, repo: str, key: str) -> Participant | None:
        board = self._boards.get(repo)
        return board.participants.get(key) if board else None

    def live_checkouts(self) -> list[LiveCheckout]:
        """An outside participant's time runs out without a call of `on_change`."""
        found: dict[Place, dict[str, Actor]] = {}
        moment = now()
        for board in self._boards.values():
            repository = board.repository
            for someone, checkout, presence in board.holdings():
                if board.is_present(someone, checkout, moment):
                    place = Place(repository.id, repository.name, checkout, presence.root)
                    actor = Actor(someone.key, someone.name, someone.harness, someone.session_id)
                    found.setdefault(place, {})[someone.key] = actor
        for session_id, place in self.homes.items():  # also one that has said `done`
            if self._at_work(session_id, place.checkout):
                found.setdefault(place, {})[session_id] = actor_of(self._sessions.get(session_id))
        return [
            LiveCheckout(place, list(actors.values()))
            for place, actors in found.items()
            if self.is_enabled(place.repo)
        ]

    def is_enabled(self, repo: str) -> bool:
        repository = self.repositories.find(repo)
        return repository is not None and not repository.disabled

    def _at_work(self, session_id: str, checkout: str) -> bool:
        """A headless session is running even between turns, for weeks."""
        home, session = self.homes.get(session_id), self._sessions.find(session_id)
        if not (home and session and home.checkout == checkout):
            return False
        return session.state.running and not session.dormant

    # Writing. A change is made at once, so that of two claims the later sees the earlier

    def require_writable(self, visit: Visit) -> Actor:
        if not self.is_enabled(visit.place.repo):
            words = "`conductor commons enable` turns it on."
            raise Conflict("disabled", f"This commons is disabled, so nothing was stored. {words}")
        return visit.writer

    def attend(self, visit: Visit) -> Participant:
        """Register or renew a visitor in its checkout. `record` or `store` must follow."""
        actor = self.require_writable(visit)
        if not visit.place.checkout:
            raise Conflict("no_checkout", "This needs a checkout. Give `cwd`, not `repo`.")
        return self.board(visit.place.repo).attend(actor, visit.place, now())

    async def join(self, session_id: str) -> None:
        """Register a session of ours in the checkout where it started."""
        home, session = self.homes.get(session_id), self._sessions.find(session_id)
        if home and session and session.state.running and self.is_enabled(home.repo):
            await self.store(self.attend(Visit(home, actor_of(session))))

    async def reunite(self, visit: Visit) -> None:
        """A session's agent may have been here before, known only by its harness's id."""
        place, board = visit.place, self.board(visit.place.repo)
        native = visit.actor.aliases.get("native", "") if visit.actor else ""
        former = board.participants.get(native)
        if former and not former.session_id and place.checkout and self.is_enabled(place.repo):
            board.absorb(participant := self.attend(visit), former)
            await asyncio.gather(self.store(participant), self.store(former))

    async def record(
        self,
        visit: Visit,
        kind: str,
        summary: str = "",
        area: Area | None = None,
        *,
        pad: int | None = None,
    ) -> None:
        """Add to the activity, which also renews a visitor who is in a checkout."""
        self.require_writable(visit)
        participant = self.attend(visit) if visit.place.checkout else None
        entry = self.entry(visit, kind, summary, area)
        entry.pad = pad or entry.pad
        await self.store(participant, entry)

    def entry(self, visit: Visit, kind: str, summary: str = "", area: Area | None = None) -> Entry:
        place, someone = visit.place, self.participant(visit)
        presence = someone.presences.get(place.checkout) if someone else None
        return Entry(
            repo=place.repo,
            at=now(),
            key=visit.writer.key,
            name=(someone or visit.writer).name,
            checkout=place.checkout,
            kind=kind,
            path=area.text if area else "",
            is_glob=area.is_glob if area else False,
            summary=free_text(summary),
            pad=presence.pad if presence else None,
        )

    async def store(self, participant: Participant | None, *entries: Entry) -> None:
        storing: list[Awaitable[Any]] = []
        for entry in entries:
            self._note_edit(entry)
        if participant:
            stale = self.board(participant.repo).prune(now()) if entries else []
            storing += map(self._put, [participant, *stale])
        if entries:
            storing.append(self.activity.add(entries))
        try:
            await asyncio.gather(*storing)
        finally:
            self.announce()

    def _put(self, participant: Participant) -> Awaitable[Any]:
        key = f"{participant.repo}:{participant.key}"
        participant.stored_at = now()
        if participant.presences:
            return self._documents.put(key, participant)
        return self._documents.delete(key)

    def _note_edit(self, entry: Entry) -> None:
        if entry.kind in WORK and entry.path:
            edit = Edit(entry.area, entry.kind, entry.summary, entry.at, entry.guessed)
            self.board(entry.repo).note(entry.key, entry.checkout, edit)

    # Notices

    async def leave_notice(self, repo: str, participant_key: str, key: str, text: str) -> None:
        """A line for its next edit hook or command, once for each key."""
        participant = self.board(repo).participants.get(participant_key)
        if participant and participant.is_news(key):
            participant.keep_notice(key, free_text(text))
            await self.store(participant)

    async def withdraw_notice(self, repo: str, participant_key: str, key: str) -> None:
        """It is not handed over, if it has not been yet, and the key may be used again."""
        participant = self.board(repo).participants.get(participant_key)
        if participant and key in participant.told:
            participant.told.remove(key)
            participant.notices.pop(key, None)
            await self.store(participant)

    async def take_notices(self, visit: Visit) -> list[str]:
        if not ((participant := self.participant(visit)) and participant.notices):
            return []
        notices, participant.notices = list(participant.notices.values()), {}
        await self.store(participant)
        return notices

    # The repository itself

    async def configure(self, repo: str, chosen: dict[Setting, int], disabled: bool | None) -> None:
        repository = self.repositories.get(repo)
        repository.chosen |= chosen
        enabling = repository.disabled and disabled is False
        repository.disabled = repository.disabled if disabled is None else disabled
        await self.repositories.put(repository)
        for session_id, home in list(self.homes.items()):
            if enabling and home.repo == repository.id:
                await self.join(session_id)
        self.announce()

    async def purge(self, repo: str) -> None:
        """Sessions that run in it go on to an empty one."""
        board = self.board(repo)
        for participant, checkout, _ in list(board.holdings()):
            board.leave(participant, checkout)
            await self._put(participant)
        await self.repositories.remove(board.repository.id)
        self._boards.pop(board.repository.id, None)
        for session_id, home in list(self.homes.items()):
            if home.repo == board.repository.id:
                await self._move_on(session_id, home.root)
        self.announce()

    async def _move_on(self, session_id: str, root: str) -> None:
        try:
            self.homes[session_id] = await self.places.locate(root)
        except NotFound:  # its worktree has been removed
            self.homes.pop(session_id, None)
        await self.join(session_id)
