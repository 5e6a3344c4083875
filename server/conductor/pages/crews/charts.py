"""The figures behind a crew's bars and a run's timeline."""

from datetime import datetime, timedelta
from statistics import median

from conductor.crews.run import Run
from conductor.session.state import now

CHARTED_RUNS = 12
TICKS = 4


class History:
    """A crew's last runs that have ended, oldest first. One alone makes no chart."""

    def __init__(self, newest_first: list[Run]) -> None:
        ended = [run for run in newest_first if not run.live][:CHARTED_RUNS]
        self.runs = ended[::-1] if len(ended) > 1 else []
        self._longest = max((1, *(run.seconds for run in self.runs)))

    @property
    def median_s(self) -> float:
        return median(run.seconds for run in self.runs)

    def percent(self, run: Run) -> int:
        return round(100 * run.seconds / self._longest)


class Timeline:
    def __init__(self, run: Run) -> None:
        self.start = run.created_at
        self.end = max(run.ended_at or now(), self.start + timedelta(seconds=TICKS))

    @property
    def ticks(self) -> list[datetime]:
        return [self.start + (self.end - self.start) * step / TICKS for step in range(TICKS + 1)]

    def percent(self, moment: datetime | None) -> float:
        """None is what has not ended."""
        share = ((moment or self.end) - self.start) / (self.end - self.start)
        return round(100 * min(max(share, 0), 1), 1)
