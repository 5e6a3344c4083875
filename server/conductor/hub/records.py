"""Sessions and their activity in the database."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any, NamedTuple

from sqlmodel import JSON, Field, SQLModel, String, col, delete, select, update

from conductor.errors import Unavailable
from conductor.protocol import Size
from conductor.session.attention import Reports
from conductor.session.state import Activity, Profile, State, Status
from conductor.store.database import Database, Transaction

MAX_ACTIVITY = 500  # entries kept for a session

log = logging.getLogger(__name__)


class SessionRow(SQLModel, table=True):
    __tablename__ = "sessions"

    id: str = Field(primary_key=True)
    name: str
    agent_id: str
    agent_name: str
    initials: str
    cwd: str
    args: list[str] = Field(sa_type=JSON)
    created_at: datetime
    resumed_from: str | None
    token_hash: str
    cols: int
    rows: int
    status: Status = Field(sa_type=String)
    exit_code: int | None
    pid: int | None
    ended_at: datetime | None
    reports: Reports = Field(sa_type=JSON)
    journal_read: int


class ActivityRow(SQLModel, table=True):
    __tablename__ = "activity"

    id: int | None = Field(None, primary_key=True)
    session_id: str = Field(foreign_key="sessions.id", ondelete="CASCADE", index=True)
    at: datetime
    type: str
    message: str


class Stored(NamedTuple):
    profile: Profile
    state: State
    token_hash: str


class Records:
    """The sessions' Recorder."""

    def __init__(self, database: Database, changed: Callable[[], None]) -> None:
        self._database = database
        self._changed = changed

    async def load(self) -> list[Stored]:
        rows = await self._database.run(lambda db: db.exec(select(SessionRow)).all())
        return [_stored(row) for row in rows]

    async def add(self, stored: Stored) -> None:
        columns = asdict(stored.profile) | _columns(stored.state)
        row = SessionRow(**columns, token_hash=stored.token_hash)
        await self._database.run(lambda db: db.add(row))

    async def remove(self, session_id: str) -> None:
        statement = delete(SessionRow).where(col(SessionRow.id) == session_id)
        await self._database.run(lambda db: db.exec(statement))

    def record(self, session_id: str, state: State, activity: list[Activity]) -> Awaitable[bool]:
        statement = update(SessionRow).where(col(SessionRow.id) == session_id)
        statement = statement.values(_columns(state))

        def store(db: Transaction) -> None:
            if db.exec(statement).rowcount and activity:
                db.add_all(ActivityRow(session_id=session_id, **asdict(a)) for a in activity)
                kept = _newest_first(session_id).with_only_columns(col(ActivityRow.id))
                of_session = delete(ActivityRow).where(col(ActivityRow.session_id) == session_id)
                db.exec(of_session.where(col(ActivityRow.id).not_in(kept)))

        stored = self._database.run(store)
        self._changed()  # a page that now reads the activity is queued behind this write
        return _succeeds(stored)

    async def activity(self, session_id: str) -> list[Activity]:
        """Newest first."""
        rows = await self._database.run(lambda db: db.exec(_newest_first(session_id)).all())
        return [Activity(row.type, row.message, row.at) for row in rows]


def _newest_first(session_id: str) -> Any:
    entries = select(ActivityRow).where(ActivityRow.session_id == session_id)
    return entries.order_by(col(ActivityRow.id).desc()).limit(MAX_ACTIVITY)


def _columns(state: State) -> dict[str, Any]:
    columns = asdict(state)
    del columns["size"]
    return columns | state.size._asdict()


def _stored(row: SessionRow) -> Stored:
    columns: dict[str, Any] = row.model_dump() | {"size": Size(row.cols, row.rows)}
    profile = Profile(**{field.name: columns[field.name] for field in fields(Profile)})
    state = State(**{field.name: columns[field.name] for field in fields(State)})
    return Stored(profile, state, row.token_hash)


async def _succeeds(stored: Awaitable[None]) -> bool:
    try:
        await stored
    except Unavailable as error:
        log.error("%s", error)
        return False
    return True
