"""The Usage page's region, which is read from the ledger only when that has changed."""

from datetime import date
from time import monotonic
from typing import NamedTuple

from conductor.council.councils import Councils
from conductor.crews.runs import Runs
from conductor.hub.sessions import Sessions
from conductor.ledger.ledger import Ledger
from conductor.ledger.statement import Line, Period, Statement, statement
from conductor.pages.view import Drawing, View
from conductor.studies.studies import Studies

PATIENCE = 20  # a statement is kept for this many times as long as it took to add up


class Reading(NamedTuple):
    statement: Statement
    edition: int
    fresh_until: float


class Spending:
    def __init__(
        self, ledger: Ledger, sessions: Sessions, runs: Runs, councils: Councils, studies: Studies
    ) -> None:
        self._ledger = ledger
        self._sessions = sessions
        self._runs = runs
        self._councils = councils
        self._studies = studies
        self._readings: dict[int, Reading] = {}  # by the number of days

    async def of(self, view: View) -> list[Drawing]:
        sums = await self._statement(view.days)
        paths = {s.id: f"/sessions/{s.id}" for s in sums.sessions if self._sessions.find(s.id)}
        paths |= {run.id: f"/runs/{run.id}" for run in sums.runs if self._runs.find(run.id)}
        paths |= {run.id: f"/councils/{run.id}" for run in sums.runs if self._councils.find(run.id)}
        paths |= {it.id: it.page for run in sums.runs if (it := self._studies.find(run.id))}
        context = {
            "sums": sums,
            "calendar": _calendar(sums),
            "paths": paths,
            "retention": self._ledger.retention,
        }
        return [Drawing("usage", context, basis=(sums, paths))]

    async def _statement(self, days: int) -> Statement:
        period, known, began = Period.of(days), self._readings.get(days), monotonic()
        current = known and (known.edition == self._ledger.edition or began < known.fresh_until)
        if known and current and known.statement.period == period:
            return known.statement
        sums, edition = await self._ledger.database.run(
            lambda db: (statement(db, period), self._ledger.edition)
        )
        self._readings[days] = Reading(sums, edition, began + PATIENCE * (monotonic() - began))
        return sums


def _calendar(sums: Statement) -> dict[date, Line | None]:
    """Every day of the period, oldest first."""
    lines = {line.id: line for line in sums.days}
    return {day: lines.get(day.isoformat()) for day in sums.period.days}
