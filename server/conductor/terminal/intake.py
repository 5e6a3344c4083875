"""Reports on their way into a keeper's journal, where they wait if no server is running."""

import json
from collections.abc import Callable
from time import monotonic

from conductor.protocol import Message
from conductor.terminal.journal import Journal

BURST = 40
PER_SECOND = 20
MAX_REPORT_BYTES = 32 * 1024


class Intake:
    """States and other reports have an allowance each, so that chatter never hides a question."""

    def __init__(self, journal: Journal, clock: Callable[[], float] = monotonic) -> None:
        self._journal = journal
        self._clock = clock
        self._full_at = {True: 0.0, False: 0.0}  # when each allowance will have grown back

    def take(self, report: Message) -> bool:
        now, has_state = self._clock(), "state" in report
        full_at = max(self._full_at[has_state], now) + 1 / PER_SECOND
        if full_at > now + BURST / PER_SECOND or len(json.dumps(report)) > MAX_REPORT_BYTES:
            return False
        self._full_at[has_state] = full_at
        self._journal.add("usage" if report.keys() <= {"usage", "hook"} else "report", report)
        return True
