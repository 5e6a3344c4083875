"""All plans and reviews: starting them, moving them on, and keeping what came of them.

Each reply is stored as it comes, and each turn has a key, so a new server asks for the same round
again and nothing is run twice.
"""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from conductor.auth.tokens import new_id
from conductor.background import all_to_their_end
from conductor.errors import Limited, NotFound, Unavailable
from conductor.hub.changes import Changes
from conductor.hub.errands import Errands
from conductor.hub.events import Events
from conductor.ledger.rows import Account
from conductor.session.session import Session
from conductor.session.state import now
from conductor.store import documents
from conductor.store.database import Database
from conductor.studies import news, prompts
from conductor.studies.room import Room
from conductor.studies.study import Study
from conductor.studies.terms import PlanTerms, ReviewTerms
from conductor.turns.asking import Reply
from conductor.turns.rows import Turn
from conductor.turns.session import HeadlessSession

MAX_LIVE = 10
MAX_RECORDS = 100  # of those that have ended

_TABLE = documents.table("studies")


class Studies:
    def __init__(self, database: Database, room: Room, events: Events, changes: Changes) -> None:
        self.room = room
        self._events = events
        self._changes = changes
        self._documents = documents.Documents(database, _TABLE, Study)
        self._all: dict[str, Study] = {}  # oldest first
        self._starting = asyncio.Lock()
        self._advancing = Errands(self._advance)
        self._endings = Changes()
        self._closed = False

    async def load(self) -> None:
        self._all = {study.id: study for study in await self._documents.load()}

    async def go_on(self) -> None:
        """Once the sessions have been adopted. Whoever was still starting one will ask again."""
        for study in self:
            if study.status == "starting":
                await self._discard(study)
            elif not study.ended_at:
                self._advancing.start(study.id)

    def close(self) -> None:
        self._closed = True
        self._advancing.close()
        self._endings.announce()

    # Finding

    def __iter__(self) -> Iterator[Study]:
        """Newest first."""
        return reversed(list(self._all.values()))

    def find(self, study_id: str) -> Study | None:
        return self._all.get(study_id)

    def get(self, study_id: str) -> Study:
        if study := self.find(study_id):
            return study
        raise NotFound("study_not_found", "There is no such plan or review.")

    def of_session(self, session_id: str) -> Study | None:
        """The one in which it has a seat."""
        session = self.room.asking.sessions.find(session_id)
        if isinstance(session, HeadlessSession) and session.setup.origin == "study":
            return self.find(session.setup.key.partition(":")[0])
        return None

    def account(self, session_id: str) -> Account | None:
        study = self.of_session(session_id)
        return Account(study.kind, study.id, study.title) if study else None

    async def hand_on(self, ended_id: str, heir: Session) -> None:
        """A resumed session may still ask after those that it started."""
        for study in self:
            if study.asker_id == ended_id:
                study.asker_id = heir.id
                await self._save(study)

    # Asking

    async def start(
        self,
        terms: PlanTerms | ReviewTerms,
        project: Path,
        key: str,
        asker_id: str | None,
        env: dict[str, str] | None,
    ) -> Study:
        """With the same key, the one that was started before."""
        async with self._starting:
            for made in self:
                if (made.key, made.kind, made.asker_id) == (key, terms.kind, asker_id):
                    return made
            if sum(not study.ended_at for study in self) >= MAX_LIVE:
                words = f"{MAX_LIVE} plans and reviews are running. Wait for one, or abort one."
                raise Limited("too_many_studies", words)
            await self._save(study := Study(new_id(), key, terms, project, asker_id))
            try:
                await self.room.open(study, env)
                study.begin()
                await self._save(study)
            except Exception:
                await self._discard(study)
                raise
            self._all[study.id] = study
            self._advancing.start(study.id)
            for old in [other for other in self if other.ended_at][MAX_RECORDS:]:
                await self._forget(old)
            return study

    async def abort(self, study: Study) -> None:
        study.abort()
        if not study.ended_at:
            await self._save(study)
            await self.room.dismiss(study)
            await self.wait(study, None)

    async def wait(self, study: Study, timeout_s: float | None) -> None:
        with self._endings.watch() as ending, suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while not study.ended_at:
                    if self._closed:
                        raise Unavailable(
                            "server_stopping", "The server is stopping. Ask the next."
                        )
                    await ending.wait()
                    ending.clear()

    # Moving on

    async def _advance(self, study_id: str) -> bool:
        if not (study := self.find(study_id)):
            return False
        await self._save(study)
        if study.ended_at:
            self._endings.announce()
            return False
        if study.status == "running":
            await self._hold_round(study)
        else:
            await self.room.clear(study)
            study.ended_at = now()
            await news.tell_end(study, self._events)
        return True

    async def _hold_round(self, study: Study) -> None:
        due = [seat for seat, reply in study.rounds[-1].items() if not reply]
        await all_to_their_end(self._hear(study, seat) for seat in due)
        study.close_round()

    async def _hear(self, study: Study, seat: str) -> None:
        reply = Reply("failed", "Its session was removed.")
        if session := self.room.session(study, seat):
            message = prompts.for_round(study, seat)
            turn = Turn(key=f"round:{len(study.rounds)}", by=study.kind.title(), message=message)
            reply = await self.room.asking.ask(session, turn, 60 * study.terms.timeout_minutes)
        study.hear(seat, reply)
        await self._save(study)

    # Storing

    async def _save(self, study: Study) -> None:
        await asyncio.shield(self._documents.put(study.id, study))
        self._changes.announce()

    async def _discard(self, study: Study) -> None:
        """Leave no trace of one that never began."""
        await self.room.clear(study)
        for seat in study.terms.seats:
            if session := self.room.session(study, seat):
                await self.room.asking.sessions.remove(session)
        await self._forget(study)

    async def _forget(self, study: Study) -> None:
        await self._events.forget(study.id)
        self._all.pop(study.id, None)
        await self._documents.delete(study.id)
