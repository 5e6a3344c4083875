"""The events that people can route, and the Events page's view of them."""

from collections import Counter
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from conductor.hub.events import Event
from conductor.session.state import now

SHOWN = 500
CHART_MINUTES = 60
TYPES = (
    *("attention", "status", "progress", "artifact"),
    *("handoff", "tool_use", "tool_denied", "error", "file"),
    *("conflict", "conflict_cleared", "council_ended", "plan_ended", "review_ended"),
)
DESTINATIONS = {"badge": "Badge", "notify": "Notification", "jump": "Roundhouse", "feed": "Feed"}


class Kind(NamedTuple):
    title: str
    icon: str
    series: str  # in the chart
    routes: str  # until the browser has its own


KINDS = {
    "needs_input": Kind("Needs input", "circle-question-mark", "needs", "badge notify jump feed"),
    "error": Kind("Error", "circle-alert", "errors", "badge notify feed"),
    "exit_nonzero": Kind("Failed", "circle-x", "errors", "badge notify feed"),
    "done": Kind("Done", "check", "rest", "badge notify feed"),
    "council_ended": Kind("Council ended", "landmark", "rest", "badge notify feed"),
    "plan_ended": Kind("Plan ended", "notebook-text", "rest", "notify feed"),
    "review_ended": Kind("Review ended", "search", "rest", "notify feed"),
    "handoff": Kind("Handoff", "arrow-right-left", "handoffs", "badge jump feed"),
    "artifact": Kind("Artifact", "package", "rest", "badge feed"),
    "conflict": Kind("Conflict", "git-merge-conflict", "errors", "notify feed"),
    "conflict_cleared": Kind("Conflict cleared", "git-merge", "rest", "feed"),
    "tool_denied": Kind("Denied", "ban", "rest", "feed"),
    "progress": Kind("Progress", "list-checks", "rest", "feed"),
    "working": Kind("Working", "play", "rest", "feed"),
    "tool_use": Kind("Tool", "wrench", "rest", "feed"),
    "file": Kind("File", "file", "rest", "feed"),
}
GROUPS = {
    "Needs you": {
        "needs_input": "A question or a permission prompt",
        "error": "A turn failed, or the agent reports a failure",
        "exit_nonzero": "The program exited by itself with an error",
    },
    "Worth knowing": {
        "done": "A turn ended",
        "council_ended": "A council has agreed, has used its rounds, or cannot go on",
        "plan_ended": "A plan is ready, or has failed",
        "review_ended": "A review's report is ready, or it has failed",
        "handoff": "Work passed to another agent",
        "artifact": "Something to look at, such as a pull request",
        "conflict": "Its work would conflict with another checkout's, or with its base",
        "conflict_cleared": "A conflict was resolved, or is no longer watched",
        "tool_denied": "A tool call was refused",
    },
    "Background": {
        "progress": "The agent's own progress report",
        "working": "A turn began, or goes on",
        "tool_use": "A command or another tool was run",
        "file": "A file was read, edited, written or deleted",
    },
}
SERIES = {"needs": "Needs you", "handoffs": "Handoffs", "errors": "Errors", "rest": "The rest"}


class Bar(NamedTuple):
    minute: int  # from the left
    series: str
    base: float  # both as a share of the chart's height
    height: float
    events: int


def _minute(moment: datetime) -> datetime:
    return moment.replace(second=0, microsecond=0)


def context(newest_first: list[Event]) -> dict[str, object]:
    events = [event for event in newest_first if event.activity.event in KINDS]
    events.sort(key=lambda event: event.activity.at, reverse=True)  # some were kept waiting
    minutes = [(at, list(group)) for at, group in groupby(events, lambda e: _minute(e.activity.at))]
    newest_of_session = {
        event.session_id: event.id
        for event in reversed(events)
        if event.activity.type == "attention"
    }
    return {"minutes": minutes, "current": set(newest_of_session.values()), **_chart(events)}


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
