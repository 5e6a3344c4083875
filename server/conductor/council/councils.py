"""All councils: finding, storing and forgetting them."""

import asyncio
from collections.abc import Callable, Iterator

from conductor.council.council import KEY_PREFIX, Council
from conductor.errors import NotFound, Unavailable
from conductor.hub.changes import Changes
from conductor.hub.events import Events
from conductor.hub.sessions import Sessions
from conductor.ledger.rows import Account
from conductor.session.session import Session
from conductor.store import documents
from conductor.store.database import Database
from conductor.turns.session import HeadlessSession

MAX_RECORDS = 200  # of councils that were accepted

_TABLE = documents.table("councils")


class Councils:
    def __init__(
        self, database: Database, sessions: Sessions, events: Events, changes: Changes
    ) -> None:
        self._documents = documents.Documents(database, _TABLE, Council)
        self._sessions = sessions
        self._events = events
        self._changes = changes
        self._all: dict[str, Council] = {}  # oldest first
        self._closed = False

    async def load(self) -> None:
        self._all = {council.id: council for council in await self._documents.load()}

    def close(self) -> None:
        self._closed = True
        self._changes.announce()

    def __iter__(self) -> Iterator[Council]:
        """Newest first."""
        return reversed(list(self._all.values()))

    def find(self, council_id: str) -> Council | None:
        return self._all.get(council_id)

    def get(self, council_id: str) -> Council:
        if council := self.find(council_id):
            return council
        raise NotFound("council_not_found", "There is no such council.")

    def of_session(self, session_id: str) -> Council | None:
        """The one in which it is a councillor."""
        session = self._sessions.find(session_id)
        if isinstance(session, HeadlessSession) and session.setup.origin == "council":
            return self.find(session.setup.key.removeprefix(KEY_PREFIX).partition(":")[0])
        return None

    def plan_of(self, session_id: str) -> list[str]:
        return [council.plan] if (council := self.of_session(session_id)) else []

    def account(self, session_id: str) -> Account | None:
        council = self.of_session(session_id)
        return Account("council", council.id, council.title) if council else None

    async def add(self, council: Council) -> None:
        await self._documents.put(council.id, council)
        self._all[council.id] = council
        self._changes.announce()
        for record in [other for other in self if other.status == "accepted"][MAX_RECORDS:]:
            await self.forget(record)

    async def forget(self, council: Council) -> None:
        await self._events.forget(council.id)
        self._all.pop(council.id, None)
        self._changes.announce()
        await self._documents.delete(council.id)

    async def save(self, council: Council) -> None:
        """When this returns, the council is stored as it was at the call."""
        if council.id in self._all:
            await asyncio.shield(self._documents.put(council.id, council))
            self._changes.announce()

    async def until(self, condition: Callable[[], bool]) -> None:
        with self._changes.watch() as changed:
            while not condition():
                if self._closed:
                    raise Unavailable("server_stopping", "The server is stopping. Ask the next.")
                await changed.wait()
                changed.clear()

    async def hand_on(self, ended_id: str, heir: Session) -> None:
        """A resumed session still directs the councils that it started."""
        for council in self:
            if council.convener_id == ended_id:
                council.convener_id = heir.id
                await self.save(council)
