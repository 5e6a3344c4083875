"""Sessions' touched files as rows of the database. Only what has changed is written."""

import os
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import bindparam, insert
from sqlmodel import JSON, Field, SQLModel, col, delete, select

from conductor.session.touches import Change, Touch, Touches, Unstored
from conductor.store.database import Transaction
from conductor.workspace.repository.moves import Look


class TouchRow(SQLModel, table=True):
    __tablename__ = "touches"

    session_id: str = Field(primary_key=True, foreign_key="sessions.id", ondelete="CASCADE")
    path: bytes = Field(primary_key=True)  # a name need not be UTF-8
    op: str
    tool: str
    by: str
    at: float
    count: int
    changed_by: str | None
    changed_at: float | None


class LookRow(SQLModel, table=True):
    __tablename__ = "looks"

    session_id: str = Field(primary_key=True, foreign_key="sessions.id", ondelete="CASCADE")
    head: str
    stamps: dict[str, int] = Field(sa_type=JSON)


def load(db: Transaction) -> dict[str, Touches]:
    """By session. One that has none gets an empty list."""
    loaded: dict[str, Touches] = defaultdict(Touches)
    rows: Iterable[Any] = db.connection().execute(select(TouchRow).order_by(col(TouchRow.at)))
    for session_id, name, op, tool, by, at, count, changed_by, changed_at in rows:
        path, change = os.fsdecode(name), Change(changed_by, changed_at) if changed_at else None
        loaded[session_id].by_path[path] = Touch(path, op, tool, by, at, count, change)
    for look in db.exec(select(LookRow)):
        loaded[look.session_id].look = Look(look.head, look.stamps)
    return loaded


def store(db: Transaction, session_id: str, unstored: Unstored) -> None:
    if rows := [_columns(session_id, touch) for touch in unstored.touches.values() if touch]:
        db.connection().execute(insert(TouchRow).prefix_with("OR REPLACE"), rows)
    if dropped := [{"name": os.fsencode(p)} for p, touch in unstored.touches.items() if not touch]:
        mine = delete(TouchRow).where(col(TouchRow.session_id) == session_id)
        db.connection().execute(mine.where(col(TouchRow.path) == bindparam("name")), dropped)
    if look := unstored.look:
        db.merge(LookRow(session_id=session_id, head=look.head, stamps=look.stamps))


def _columns(session_id: str, touch: Touch) -> dict[str, Any]:
    values = vars(touch) | {"session_id": session_id, "path": os.fsencode(touch.path)}
    del values["change"]
    change = touch.change
    return values | {"changed_by": change and change.by, "changed_at": change and change.at}
