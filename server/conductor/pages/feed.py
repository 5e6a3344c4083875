"""The Events page's feed and its chart."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from conductor.crews.runs import Seat
from conductor.hub.events import Event
from conductor.hub.sessions import Sessions
from conductor.pages.families import needs_you
from conductor.pages.kinds import KINDS, TYPES
from conductor.pages.recent import Query, Recent
from conductor.pages.view import Drawing
from conductor.session.state import now

SHOWN = 500
PIECE_EVENTS = 16  # at most: a new event has only its own piece drawn again
CHART_MINUTES = 60
SERIES = {"needs": "Needs you", "handoffs": "Handoffs", "errors": "Errors", "rest": "The rest"}


class Line(NamedTuple):
    event: Event
    who: str
    run_id: str
    is_open: bool  # a question that still waits


class Bar(NamedTuple):
    minute: int  # from the left
    series: str
    base: float  # both as a share of the chart's height
    height: float
    events: int


def _minute(moment: datetime) -> datetime:
    return moment.replace(second=0, microsecond=0)


@dataclass
class Feed:
    sessions: Sessions
    recent: Recent
    seat_of: Callable[[str], Seat | None]

    async def drawings(self) -> list[Drawing]:
        newest_first = await self.recent.events(Query(TYPES, SHOWN, None))
        events = [event for event in newest_first if event.activity.event in KINDS]
        events.sort(key=lambda event: event.activity.at, reverse=True)  # some were kept waiting
        lines = self._lines(events)
        minutes = [
            (at, [list(piece) for _, piece in groupby(group, _piece_of)])
            for at, group in groupby(lines, lambda line: _minute(line.event.activity.at))
        ]
        chart = _chart(events)
        return [Drawing("feed", {"minutes": minutes}, lines), Drawing("feed-chart", chart, chart)]

    def _lines(self, events: list[Event]) -> list[Line]:
        states = {e.session_id: e.id for e in reversed(events) if e.activity.type == "attention"}
        questions = {states.get(session.id) for session in self.sessions if needs_you(session)}
        one_of_each = {event.session_id: event for event in events if event.session_id}
        tellers = {key: self._teller(event) for key, event in one_of_each.items()}
        return [
            Line(e, *tellers.get(e.session_id, (e.session_name, "")), e.id in questions)
            for e in events
        ]

    def _teller(self, event: Event) -> tuple[str, str]:
        """Its name as it is now, and its run."""
        if seat := self.seat_of(event.session_id):
            return f"{seat.run.plan.name}/{seat.member.name}", seat.run.id
        session = self.sessions.find(event.session_id)
        return session.profile.name if session else event.session_name, ""


def _piece_of(line: Line) -> int:
    return line.event.id // PIECE_EVENTS


def _chart(events: list[Event]) -> dict[str, object]:
    start = _minute(now()) - timedelta(minutes=CHART_MINUTES - 1)
    counts = Counter(
        ((event.activity.at - start) // timedelta(minutes=1), KINDS[event.activity.event].series)
        for event in events
        if event.activity.at >= start
    )
    totals = [sum(counts[minute, series] for series in SERIES) for minute in range(CHART_MINUTES)]
    peak, bars = max(1, *totals), []
    for minute in range(CHART_MINUTES):
        below = 0
        for series in SERIES:
            if count := counts[minute, series]:
                bars.append(Bar(minute, series, below / peak, count / peak, count))
                below += count
    legend = {
        series: (title, sum(bar.events for bar in bars if bar.series == series))
        for series, title in SERIES.items()
    }
    return {"bars": bars, "peak": max(totals), "legend": legend}
