"""All runs, live and ended: finding, storing and forgetting them."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from conductor.auth.links import Links
from conductor.crews.run import Member, Run
from conductor.errors import DiskFull, Forbidden, NotFound, Unavailable
from conductor.hub.changes import Changes
from conductor.ledger.rows import Account
from conductor.session.session import Session
from conductor.store import documents
from conductor.store.database import Database

_TABLE = documents.table("runs")


class Seat(NamedTuple):
    run: Run
    member: Member


class Runs:
    def __init__(self, database: Database, links: Links, changes: Changes, kept: int) -> None:
        """`kept` is how many records of ended runs."""
        self._kept = kept
        self._documents = documents.Documents(database, _TABLE, Run)
        self.on_removal: list[Callable[[str], None]] = [links.forget_target]
        self._changes = changes
        self._all: dict[str, Run] = {}  # oldest first
        self._seats: dict[str, dict[str, Member]] = {}  # by session, and then by run
        self._writes: dict[str, tuple[object, asyncio.Future[Any]]] = {}
        self._closed = False

    async def load(self) -> None:
        for run in await self._documents.load():
            self._all[run.id] = run
            self._index(run)
            if (before := self.find(run.resumed_from or "")) and not run.error:
                before.resumed_as = run.id  # a server may have died between storing the two

    def close(self) -> None:
        self._closed = True
        self._changes.announce()

    def __iter__(self) -> Iterator[Run]:
        """Newest first."""
        return reversed(list(self._all.values()))

    @property
    def live(self) -> list[Run]:
        return [run for run in self if run.live]

    def of_crew(self, crew_id: str) -> list[Run]:
        return [run for run in self if run.crew_id == crew_id]

    def find(self, run_id: str) -> Run | None:
        return self._all.get(run_id)

    def get(self, run_id: str) -> Run:
        if run := self.find(run_id):
            return run
        raise NotFound("run_not_found", "There is no such run. Its record may have been dropped.")

    def seats(self, session_id: str) -> list[Seat]:
        """Newest first. A session has several if its agent has formed a crew around itself."""
        members = reversed(self._seats.get(session_id, {}).items())
        return [Seat(self._all[run], member) for run, member in members if run in self._all]

    def seat(self, session_id: str) -> Seat | None:
        return next(iter(self.seats(session_id)), None)

    def account(self, session_id: str) -> Account | None:
        live = (run for run, _ in self.seats(session_id) if run.live)
        return next((Account("crew", run.id, run.title) for run in live), None)

    def open_sessions(self, run_id: str) -> frozenset[str]:
        if not (run := self.get(run_id)).live:
            raise Forbidden("session_ended", "The run has ended, and its links with it.")
        return frozenset(member.session_id for member in run.members if member.session_id)

    async def add(self, run: Run) -> None:
        await self._documents.put(run.id, run)
        self._all[run.id] = run
        self._index(run)
        self._changes.announce()
        for record in [other for other in self if not other.live][self._kept :]:
            with suppress(DiskFull):  # the new run stands, and the next one tries again
                await self._forget(record)

    async def _forget(self, run: Run) -> None:
        await self._documents.delete(run.id)
        if not self._all.pop(run.id, None):
            return
        for session_id, seats in list(self._seats.items()):  # also of launches that were given up
            if seats.pop(run.id, None) and not seats:
                del self._seats[session_id]
        for forget in self.on_removal:
            forget(run.id)

    async def save(self, run: Run) -> None:
        """When this returns, the run is stored as it was at the call, unless it was dropped."""
        if run.id not in self._all:
            return
        document, (written, writing) = self._documents.dump(run), self._last_write(run)
        if not writing or written != document:
            self._index(run)
            writing = self._documents.put(run.id, run)
            self._writes[run.id] = document, writing
            self._changes.announce()
        try:
            await asyncio.shield(writing)
        except Unavailable:
            self._writes.pop(run.id, None)
            raise
        if not run.live:
            self._writes.pop(run.id, None)

    async def until(self, run: Run, condition: Callable[[], bool]) -> None:
        """Wait until it holds, and is stored."""
        with self._changes.watch() as changed:
            while not condition():
                if self._closed:
                    raise Unavailable("server_stopping", "The server is stopping. The run goes on.")
                await changed.wait()
                changed.clear()
        await self.save(run)

    async def hand_on(self, ended_id: str, heir: Session) -> None:
        """A resumed session still has the crews that it formed."""
        for run in self:
            if run.formed_by == ended_id:
                run.formed_by = heir.id
                await self.save(run)

    def _last_write(self, run: Run) -> tuple[object, asyncio.Future[Any] | None]:
        return self._writes.get(run.id, (None, None))

    def _index(self, run: Run) -> None:
        for member in run.members:
            for session_id in member.session_ids:
                self._seats.setdefault(session_id, {})[run.id] = member
