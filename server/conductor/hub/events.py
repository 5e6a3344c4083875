"""Every session's activity, and the little that is no session's, as one numbered stream."""

import logging
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Delete, bindparam, insert
from sqlmodel import JSON, Field, SQLModel, col, delete, func, select

from conductor.errors import Unavailable
from conductor.hub.changes import Changes
from conductor.hub.rows import SessionRow
from conductor.session.backlog import MAX_ENTRIES, thinned
from conductor.session.state import Activity, Profile
from conductor.store.database import Database, Transaction

BATCH = 200
FILES_SHARE = 5  # a listing has this many times fewer file entries than others

log = logging.getLogger(__name__)


class ActivityRow(SQLModel, table=True):
    __tablename__ = "activity"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int | None = Field(None, primary_key=True)
    session_id: str | None = Field(foreign_key="sessions.id", ondelete="CASCADE", index=True)
    at: datetime
    type: str
    message: str
    details: dict[str, Any] = Field(sa_type=JSON)


def _trimming(which: ColumnElement[bool]) -> Delete:
    newest = select(ActivityRow.id).where(which).order_by(col(ActivityRow.id).desc())
    oldest_kept = newest.offset(MAX_ENTRIES - 1).limit(1).scalar_subquery()
    return delete(ActivityRow).where(which, col(ActivityRow.id) < oldest_kept)


_OF_A_FILE = col(ActivityRow.type) == "file"
_NO_REPEAT = col(ActivityRow.details)["filed"].as_boolean().is_(None)  # of a file's own entry
_INSERT = insert(ActivityRow)
_TRIM = _trimming((col(ActivityRow.session_id) == bindparam("session")) & ~_OF_A_FILE)


class Subject(NamedTuple):
    """What an event is about: a session, a council, a plan, a review or a repository."""

    id: str
    name: str
    page: str


class Event(NamedTuple):
    id: int
    session_id: str  # empty, like `agent_id`, if its subject is no session
    session_name: str
    agent_id: str
    activity: Activity

    @property
    def subject(self) -> Subject:
        if self.session_id:
            return Subject(self.session_id, self.session_name, f"/sessions/{self.session_id}")
        return Subject(**self.activity.details["subject"])

    def as_json(self) -> dict[str, Any]:
        activity = self.activity
        at = activity.at.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        return {
            "sessionId": self.session_id,
            "session": {"id": self.session_id, "name": self.session_name, "agentId": self.agent_id},
            "entry": {"at": at, "type": activity.type, "message": activity.message}
            | activity.details,
        }


class Events:
    def __init__(self, database: Database, changes: Changes) -> None:
        self._database = database
        self._changes = changes
        self.news = Changes()
        self.listeners: list[Callable[[Event], None]] = []
        self.on_forgetting: list[Callable[[str], None]] = []  # each is told the subject's id
        self.closed = False
        self.newest = 0

    async def load(self) -> None:
        highest = select(func.max(ActivityRow.id))
        self.newest = await self._database.run(lambda db: db.exec(highest).one() or 0)

    def close(self) -> None:
        """Tell whoever follows the stream that it has ended."""
        self.closed = True
        self.news.announce()

    # Writing

    async def tell(self, subject: Subject, entry: Activity) -> None:
        """Of something that is no session. What it tells of stands, even if this is not stored."""
        row = ActivityRow(session_id=None, **vars(entry))
        row.details = entry.details | {"subject": subject._asdict()}

        def store(db: Transaction) -> list[Event]:
            db.add(row)
            db.flush()
            db.exec(_trimming(col(ActivityRow.session_id).is_(None)))
            return [_event(row)]

        try:
            self.publish(await self._database.run(store))
        except Unavailable as error:
            log.error("%s", error)
        self._changes.announce()

    async def forget(self, subject_id: str) -> None:
        """What was told of a subject goes with it, as a session's activity does."""
        of_it = func.json_extract(ActivityRow.details, "$.subject.id") == subject_id
        statement = delete(ActivityRow).where(col(ActivityRow.session_id).is_(None), of_it)
        await self._database.run(lambda db: db.exec(statement))
        for listener in self.on_forgetting:
            listener(subject_id)
        self._changes.announce()

    def add(self, db: Transaction, profile: Profile, activity: list[Activity]) -> list[Event]:
        """As part of that session's own transaction."""
        execute, events = db.connection().execute, []
        for entry in activity:
            number = execute(_INSERT, vars(entry) | {"session_id": profile.id}).lastrowid
            events.append(Event(number, profile.id, profile.name, profile.agent_id, entry))
        execute(_TRIM, {"session": profile.id})
        if any(entry.type == "file" for entry in activity):
            _thin_out(db, (col(ActivityRow.session_id) == profile.id) & _OF_A_FILE)
        return events

    def publish(self, stored: list[Event]) -> None:
        for event in stored:
            self.newest = max(self.newest, event.id)
            for listener in self.listeners:
                listener(event)
        if stored:
            self.news.announce()

    # Reading

    async def after(self, event_id: int) -> list[Event]:
        """Oldest first, a batch at a time."""
        if event_id >= self.newest:
            return []
        return await self._read(col(ActivityRow.id) > event_id, BATCH, newest_first=False)

    async def of_session(self, session_id: str, limit: int = MAX_ENTRIES) -> list[Event]:
        """Newest first."""
        return await self._newest(col(ActivityRow.session_id) == session_id, limit)

    async def latest(
        self,
        types: tuple[str, ...] | None,
        limit: int,
        among: Sequence[str] | None = None,
        known: Sequence[Event] = (),
    ) -> list[Event]:
        """For people to read: newest first, of every session or of those with these ids.

        `known` is an earlier answer to the same question, which need not be read again.
        """
        which: ColumnElement[bool] = _NO_REPEAT
        if types is not None:
            which &= col(ActivityRow.type).in_(types)
        if among is not None:
            which &= col(ActivityRow.session_id).in_(among)
        return await self._newest(which, limit, known)

    async def answers(self, limit: int) -> list[Event]:
        """Newest first, the entries that say how a question was answered."""
        answers = func.json_type(ActivityRow.details, "$.answer").is_not(None)
        return await self._read((col(ActivityRow.type) == "input") & answers, limit)

    async def _newest(
        self, which: ColumnElement[bool], limit: int, known: Sequence[Event] = ()
    ) -> list[Event]:
        """Files come on top of the limit, so that they take nothing else's place."""
        older = [event for event in known if event.activity.type != "file"]  # those get thinned
        newer = col(ActivityRow.id) > (older[0].id if older else 0)
        others = [*await self._read(which & ~_OF_A_FILE & newer, limit), *older][:limit]
        files = await self._read(which & _OF_A_FILE, limit // FILES_SHARE)
        return sorted([*others, *files], key=lambda event: -event.id)

    async def _read(self, which: Any, limit: int, *, newest_first: bool = True) -> list[Event]:
        order = col(ActivityRow.id).desc() if newest_first else col(ActivityRow.id).asc()
        rows = select(ActivityRow, SessionRow.name, SessionRow.agent_id).outerjoin(SessionRow)
        statement = rows.where(which).order_by(order).limit(limit)
        return await self._database.run(lambda db: [_event(*row) for row in db.exec(statement)])


def _thin_out(db: Transaction, which: ColumnElement[bool]) -> None:
    rows = db.exec(select(ActivityRow).where(which).order_by(col(ActivityRow.id)))
    kept = [row.id for row in thinned(rows, _activity)]
    db.exec(delete(ActivityRow).where(which, col(ActivityRow.id).not_in(kept)))


def _activity(row: ActivityRow) -> Activity:
    return Activity(row.type, row.message, row.at, row.details)


def _event(row: ActivityRow, session_name: str = "", agent_id: str = "") -> Event:
    if not row.session_id:
        return Event(row.id or 0, "", row.details["subject"]["name"], "", _activity(row))
    return Event(row.id or 0, row.session_id, session_name, agent_id, _activity(row))
