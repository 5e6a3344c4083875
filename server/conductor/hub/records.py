"""Storing sessions, each change together with the activity that tells of it."""

from collections.abc import Awaitable, Callable

from sqlalchemy import bindparam
from sqlmodel import col, delete, select, update

from conductor.errors import Unavailable
from conductor.hub import touch_rows
from conductor.hub.events import Event, Events
from conductor.hub.rows import SessionRow, Stored, columns
from conductor.session.state import Activity, Profile, State
from conductor.store.database import Database, Transaction

Rider = Callable[[Transaction], None]  # more to store in the same transaction

# Built once: building a statement costs more than running it.
_UPDATE = update(SessionRow).where(col(SessionRow.id) == bindparam("session"))


class Records:
    """The sessions' Recorder."""

    def __init__(self, database: Database, events: Events, changed: Callable[[], None]) -> None:
        self._database = database
        self._events = events
        self._changed = changed
        self.on_record: list[Callable[[str], None]] = []  # each is told the session's id
        self.riders: list[Callable[[Profile, State, list[Activity]], Rider | None]] = []

    async def load(self) -> list[Stored]:
        rows = await self._database.run(lambda db: db.exec(select(SessionRow)).all())
        touches = await self._database.run(touch_rows.load)
        return [Stored.of(row, touches[row.id]) for row in rows]

    async def add(self, stored: Stored, also: Rider | None = None) -> None:
        """`also` stores what belongs to the session, in the same transaction."""
        row = stored.row()

        def store(db: Transaction) -> None:
            db.merge(row)  # a full disk may have kept the row of a launch that failed
            if also:
                db.flush()
                also(db)

        await self._database.run(store)

    async def remove(self, session_id: str) -> None:
        statement = delete(SessionRow).where(col(SessionRow.id) == session_id)
        await self._database.run(lambda db: db.exec(statement))

    def record(self, profile: Profile, state: State, activity: list[Activity]) -> Awaitable[None]:
        values = columns(state) | {"session": profile.id, "name": profile.name}
        unstored = state.touches.take_unstored()
        riders = [rider for offer in self.riders if (rider := offer(profile, state, activity))]

        def store(db: Transaction) -> list[Event]:
            if not db.connection().execute(_UPDATE, values).rowcount:  # it has been removed
                return []
            touch_rows.store(db, profile.id, unstored)
            for rider in riders:
                rider(db)
            return self._events.add(db, profile, activity) if activity else []

        storing = self._database.run(store)
        return self._announce(profile.id, storing, lambda: state.touches.give_back(unstored))

    async def _announce(
        self, session_id: str, storing: Awaitable[list[Event]], on_failure: Callable[[], None]
    ) -> None:
        try:
            self._events.publish(await storing)
        except Unavailable:
            on_failure()
            raise
        finally:
            for listener in self.on_record:
                listener(session_id)
            self._changed()
