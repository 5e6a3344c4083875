"""Reports on their way into a keeper's journal, where they wait if no server is running."""

import json
from collections.abc import Callable
from time import monotonic

from conductor.protocol import Message
from conductor.terminal.journal import Journal

BURST = 40
PER_SECOND = 20
MAX_REPORT_BYTES = 32 * 1024


class Allowance:
    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self._clock = clock
        self._full_at = 0.0  # when it will have grown back

    def take(self) -> bool:
        now = self._clock()
        full_at = max(self._full_at, now) + 1 / PER_SECOND
        if granted := full_at <= now + BURST / PER_SECOND:
            self._full_at = full_at
        return granted


class Intake:
    """States and other reports have an allowance each, so that chatter never hides a question."""

    def __init__(self, journal: Journal, clock: Callable[[], float] = monotonic) -> None:
        self._journal = journal
        self._states, self._others = Allowance(clock), Allowance(clock)

    def take(self, report: Message) -> bool:
        allowance = self._states if "state" in report else self._others
        if len(json.dumps(report)) > MAX_REPORT_BYTES or not allowance.take():
            return False
        self._journal.add("usage" if report.keys() <= {"usage", "hook"} else "report", report)
        return True
