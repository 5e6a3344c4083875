"""The tables of headless sessions, and the questions that are asked of them."""

from collections import defaultdict
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlmodel import JSON, Field, SQLModel, String, col, delete, func, select, update

from conductor.hub.records import Rider
from conductor.session.state import now
from conductor.store.database import Database, Transaction

Origin = Literal["conclave", "council", "gateway", "named", "study"]
Custody = Literal["agent", "asked", "person"]  # whose the conversation is, or is about to be
TurnStatus = Literal["queued", "running", "cancelling", "done", "failed", "cancelled"]
Delivery = Literal["none", "unread", "pushing", "delivered"]  # "none": no parent is owed it

ENDED = ("done", "failed", "cancelled")
OFFERED = "offered:"  # begins the key of a turn whose message is also kept where it came from


class Setup(SQLModel, table=True):
    __tablename__ = "headless"

    session_id: str = Field(
        default="", primary_key=True, foreign_key="sessions.id", ondelete="CASCADE"
    )
    origin: Origin = Field(sa_type=String)
    key: str  # its maker's, so that it may ask twice
    options: dict[str, Any] = Field(sa_type=JSON)
    given_cwd: str = ""  # as its maker wrote it, before links were followed
    parent_address: str = ""
    reports_outside: bool = False  # to an agent that none of our sessions can give a message
    custody: Custody = Field(default="agent", sa_type=String)
    confined: bool = False  # it works for someone who is to get its directory and mode, no more


class Turn(SQLModel, table=True):
    __tablename__ = "turns"

    session_id: str = Field(
        default="", primary_key=True, foreign_key="sessions.id", ondelete="CASCADE"
    )
    number: int = Field(default=0, primary_key=True)
    key: str  # its sender's, so that it may ask twice
    by: str
    status: TurnStatus = Field(default="queued", sa_type=String)
    delivery: Delivery = Field(default="unread", sa_type=String)
    is_command: bool = False  # for the agent's program, not for its model
    anew: bool = False  # a second attempt, since there was no conversation to go on with
    options: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)  # for this turn alone
    usage_before: dict[str, float] = Field(default_factory=dict, sa_type=JSON)
    usage: dict[str, float] = Field(default_factory=dict, sa_type=JSON)
    created_at: datetime = Field(default_factory=now)
    started_at: datetime | None = None
    ended_at: datetime | None = None
    message: str
    result: str = ""


_IS_OVER = col(Turn.status).in_(ENDED)
_IS_OWED = _IS_OVER & col(Turn.delivery).in_(("unread", "pushing"))


class Kept(NamedTuple):
    """What a session holds in memory of its rows."""

    setup: Setup
    pending: list[Turn]
    last: int


class TurnLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def load(self) -> dict[str, Kept]:
        def read(db: Transaction) -> dict[str, Kept]:
            highest = select(Turn.session_id, func.max(Turn.number)).group_by(Turn.session_id)
            last, pending = dict(list(db.exec(highest))), defaultdict(list)
            for turn in db.exec(select(Turn).where(~_IS_OVER).order_by(col(Turn.number))):
                pending[turn.session_id].append(turn)
            setups = {setup.session_id: setup for setup in db.exec(select(Setup))}
            return {key: Kept(s, pending[key], last.get(key, 0)) for key, s in setups.items()}

        return await self._database.run(read)

    async def add(self, turn: Turn) -> None:
        copy = Turn(**turn.model_dump())
        await self._database.run(lambda db: db.add(copy))

    async def change(self, *turns: Turn, also: Rider | None = None, **values: object) -> None:
        """Store first, so that memory is never ahead of what a restart would find."""
        numbers = col(Turn.number).in_([turn.number for turn in turns])
        statement = update(Turn).where(col(Turn.session_id) == turns[0].session_id, numbers)

        def store(db: Transaction) -> None:
            db.exec(statement.values(values))
            if also:
                also(db)

        await self._database.run(store)
        for turn in turns:
            turn.sqlmodel_update(values)

    async def drop(self, session_id: str, through: int) -> None:
        """Those up to this number that are over, and that nobody is owed."""
        old = col(Turn.session_id) == session_id, col(Turn.number) <= through
        await self._database.run(lambda db: db.exec(delete(Turn).where(*old, _IS_OVER, ~_IS_OWED)))

    async def change_setup(self, setup: Setup, **values: object) -> None:
        statement = update(Setup).where(col(Setup.session_id) == setup.session_id)
        await self._database.run(lambda db: db.exec(statement.values(values)))
        setup.sqlmodel_update(values)

    async def get(self, session_id: str, number: int) -> Turn | None:
        return await self._database.run(lambda db: db.get(Turn, (session_id, number)))

    async def number_of(self, session_id: str, key: str) -> int | None:
        same = select(Turn.number).where(Turn.session_id == session_id, Turn.key == key)
        return await self._database.run(lambda db: db.exec(same).first())

    async def last_ended(self, session_id: str) -> Turn | None:
        ended = select(Turn).where(Turn.session_id == session_id, _IS_OVER)
        newest = ended.order_by(col(Turn.number).desc()).limit(1)
        return await self._database.run(lambda db: db.exec(newest).first())

    async def owed(self, session_id: str, limit: int) -> list[Turn]:
        """The oldest results that have not reached the parent."""
        owed = select(Turn).where(Turn.session_id == session_id, _IS_OWED)
        oldest = owed.order_by(col(Turn.number)).limit(limit)
        return await self._database.run(lambda db: list(db.exec(oldest)))

    async def owed_counts(self) -> dict[str, int]:
        counts = select(Turn.session_id, func.count()).where(_IS_OWED).group_by(Turn.session_id)
        return await self._database.run(lambda db: dict(list(db.exec(counts))))


def hand_on(db: Transaction, ended_id: str, heir_id: str) -> None:
    """A resumed session counts on from its last turn, and still owes what it owed."""
    db.exec(update(Turn).where(col(Turn.session_id) == ended_id).values(session_id=heir_id))
