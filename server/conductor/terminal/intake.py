"""Signals and reports on their way into a keeper's journal, where they wait for a server."""

import json
from collections.abc import Callable, Mapping
from time import monotonic

from conductor.protocol import Message
from conductor.terminal.journal import Journal, is_of_a_tool

BURST = 40
SIGNAL_BURST = 200
PER_SECOND = 20
MAX_REPORT_BYTES = 32 * 1024


class Allowance:
    def __init__(self, clock: Callable[[], float] = monotonic, burst: int = BURST) -> None:
        self._clock = clock
        self._burst = burst
        self._full_at = 0.0  # when it will have grown back

    def take(self) -> bool:
        now = self._clock() * PER_SECOND  # in the time that one takes to grow back
        full_at = max(self._full_at, now) + 1
        if granted := full_at <= now + self._burst:
            self._full_at = full_at
        return granted


class Allowances:
    """States, tool calls and the rest have one each, so that chatter never hides a question."""

    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self._states, self._tools, self._others = (Allowance(clock) for _ in range(3))

    def take(self, report: Mapping[str, object]) -> bool:
        if "state" in report:
            return self._states.take()
        return (self._tools if is_of_a_tool(report) else self._others).take()


class Intake:
    def __init__(self, journal: Journal, clock: Callable[[], float] = monotonic) -> None:
        self._journal = journal
        self._allowances = Allowances(clock)
        self._signals = {
            kind: Allowance(clock, SIGNAL_BURST) for kind in ("status", "notification")
        }

    def signal(self, kind: str, fields: Mapping[str, object]) -> None:
        """None can be refused, so of a flood only the newest is passed on. That keeps it true."""
        allowance = self._signals.get(kind)
        self._journal.add(kind, fields, surplus=bool(allowance and not allowance.take()))

    def take(self, report: Message) -> bool:
        if len(json.dumps(report)) > MAX_REPORT_BYTES or not self._allowances.take(report):
            return False
        self._journal.add("usage" if report.keys() <= {"usage", "hook"} else "report", report)
        return True
