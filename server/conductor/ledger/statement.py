"""Reading the ledger: a period's totals, by day, agent, run and session."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Self

from sqlalchemy import ColumnElement, func, select
from sqlmodel import col

from conductor.errors import Invalid
from conductor.ledger.rows import Charge, RunKind
from conductor.session.state import now
from conductor.store.database import Transaction

DEFAULT_DAYS = 30
MAX_DAYS = 3660
MAX_LINES = 100  # of runs, and of sessions: the dearest
MAX_TURNS = 1000  # in one answer
FIRST_DAY, LAST_DAY = date(2000, 1, 1), date(2999, 12, 31)

_DAY = func.date(Charge.at, "localtime")
_SUMS = (
    func.count(),
    func.sum(Charge.input_tokens),
    func.sum(Charge.output_tokens),
    func.sum(Charge.cost_usd),
    func.count() - func.count(col(Charge.cost_usd)),
)


def today() -> date:
    return now().astimezone().date()


@dataclass(frozen=True)
class Period:
    """Whole days in the server's time zone, with both ends."""

    since: date
    until: date

    @classmethod
    def of(cls, days: int | None, since: date | None = None, until: date | None = None) -> Self:
        if since and days:
            raise Invalid("bad_period", "Give a number of days or a first day, not both.")
        until = until or today()
        if not all(FIRST_DAY <= day <= LAST_DAY for day in (since or until, until)):
            raise Invalid("bad_period", f"A day must be between {FIRST_DAY} and {LAST_DAY}.")
        since = since or until - timedelta((days or DEFAULT_DAYS) - 1)
        if since > until:
            raise Invalid("bad_period", f"The period would end ({until}) before it begins.")
        return cls(since, until)

    @property
    def days(self) -> list[date]:
        return [self.since + timedelta(n) for n in range((self.until - self.since).days + 1)]

    @property
    def condition(self) -> ColumnElement[bool]:
        start, end = (
            datetime.combine(day, time()).astimezone(UTC)
            for day in (self.since, self.until + timedelta(1))
        )
        return (col(Charge.at) >= start) & (col(Charge.at) < end)


@dataclass(frozen=True)
class Line:
    """The sums of some turns. A figure that none of them told is None."""

    id: str
    name: str
    turns: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    turns_of_unknown_cost: int
    kind: RunKind | None = None

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)


@dataclass(frozen=True)
class Statement:
    period: Period
    total: Line
    days: list[Line]  # newest first, and only those with a turn
    agents: list[Line]  # the dearest first, as are the rest
    runs: list[Line]
    sessions: list[Line]


def statement(db: Transaction, period: Period) -> Statement:
    def lines(key: Any, name: Any, *more: Any) -> list[Line]:
        """With max(), SQLite takes the name from the newest turn."""
        query = select(key, name, *_SUMS, *more, func.max(Charge.at))
        rows: Any = db.connection().execute(query.where(period.condition).group_by(key))
        return [Line(*row[:-1]) for row in rows if row[0]]

    total = db.connection().execute(select(*_SUMS).where(period.condition)).one()
    return Statement(
        period,
        Line("", "Total", *total),
        sorted(lines(_DAY, _DAY), key=lambda line: line.id, reverse=True),
        _dearest(lines(Charge.agent_id, Charge.agent_name)),
        _dearest(lines(Charge.run_id, Charge.run_name, Charge.run_kind)),
        _dearest(lines(Charge.session_id, Charge.session_name)),
    )


def _dearest(lines: list[Line]) -> list[Line]:
    return sorted(lines, key=lambda line: (-(line.cost_usd or 0), -line.tokens))[:MAX_LINES]


def charges(db: Transaction, period: Period, limit: int, offset: int) -> list[Charge]:
    """Newest first."""
    newest = col(Charge.at).desc(), col(Charge.id).desc()
    query = select(Charge).where(period.condition).order_by(*newest).limit(limit).offset(offset)
    return list(db.scalars(query))
