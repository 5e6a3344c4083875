"""What the crews' pages show, and keep current."""

from dataclasses import dataclass
from math import ceil
from time import time
from typing import NamedTuple

from conductor.agents.catalog import Catalog
from conductor.crews.lobby import Lobbies
from conductor.crews.run import Run
from conductor.crews.runs import Runs
from conductor.crews.saved import Crews
from conductor.crews.shape import Shape
from conductor.hub.sessions import Sessions
from conductor.hub.worktrees import Worktrees
from conductor.pages import kinds
from conductor.pages.crews.charts import History, Timeline
from conductor.pages.crews.overview import Overview, Standing
from conductor.pages.recent import Query, Recent
from conductor.pages.view import Drawing, View
from conductor.session.state import Activity

CREWS_A_PAGE = 50
FEED_SHOWN = 150
_IN_THE_FEED = tuple(kind for kind in kinds.TYPES if kind not in ("status", "tool_use", "file"))


class Line(NamedTuple):
    key: str
    member: str
    activity: Activity


@dataclass
class CrewRegions:
    crews: Crews
    runs: Runs
    catalog: Catalog
    sessions: Sessions
    worktrees: Worktrees
    recent: Recent
    lobbies: Lobbies

    def everywhere(self) -> dict[str, object]:
        live = self.runs.live
        return {
            "live_runs": live,
            "offered": [run for run in live if run.offered],
            "chat_of": self.lobbies.chat_of,
            "seat_of": self.runs.seat,
            "worktree_of": self.worktrees.of,
        }

    async def of(self, view: View) -> list[Drawing]:
        if view.page == "crews":
            return self._all_crews(view.offset)
        if view.page == "crew" and view.crew:
            return self._crew(view)
        if view.page == "run" and (run := self.runs.find(view.run)):
            return await self._run(run, view)
        return []

    def overview(self, run: Run) -> Overview:
        standings = (
            Standing(
                run,
                member,
                self.catalog.find(member.role.agent_id),
                self.sessions.find(member.session_id),
                self.worktrees.existing(member.worktree_id),
            )
            for member in run.members
        )
        return Overview(run, {standing.name: standing for standing in standings})

    def _all_crews(self, offset: int) -> list[Drawing]:
        crews, runs = list(self.crews), list(self.runs)
        last_page = max(ceil(len(crews) / CREWS_A_PAGE) - 1, 0)
        offset = min(offset, last_page * CREWS_A_PAGE)
        shown = crews[offset : offset + CREWS_A_PAGE]
        saved = {
            "crews": shown,
            "offset": offset,
            "step": CREWS_A_PAGE,
            "total": len(crews),
            "runs_of": self.runs.of_crew,
            "shape_of": Shape.of,
            "history_of": History,
        }
        basis = offset, len(crews), shown, [(run.id, run.ended_at) for run in runs], time() // 60
        return [
            Drawing("running-now", {"overviews": [*map(self.overview, self.runs.live)]}),
            Drawing("saved-crews", saved, basis),
        ]

    def _crew(self, view: View) -> list[Drawing]:
        runs = self.runs.of_crew(view.crew)
        live = [self.overview(run) for run in runs if run.live]
        context = {"runs": runs, "overviews": live, "history": History(runs)}
        drawings = [Drawing("crew-tabs", context), Drawing("crew-banner", context)]
        if view.tab == "runs":
            ended = [run for run in runs if not run.live]
            basis = [
                (run.id, run.ended_at, run.resumed_as, [(w.added, w.removed) for w in worktrees])
                for run in ended
                for worktrees in [self.worktrees.among(run.worktree_ids)]
            ]
            drawings += [
                *(Drawing(name, context) for name in ("runs-summary", "runs-filters", "live-runs")),
                Drawing("ended-runs", {"overviews": map(self.overview, ended)}, basis),
            ]
        return drawings

    async def _run(self, run: Run, view: View) -> list[Drawing]:
        overview = self.overview(run)
        if run.live and not run.launching:  # an agent can edit for minutes without a signal
            self.worktrees.recount(*overview.worktrees)
        context = {
            "run": run,
            "overview": overview,
            "crew": self.crews.find(run.crew_id),
            "timeline": Timeline(run),
        }
        lines = await self._feed(run)
        shown = view.tab if view.tab in ("graph", "timeline") else "tiles"
        parts = ("header", "facts", shown, "usage", "audience")
        drawings = [Drawing(f"run-{part}", context) for part in parts]
        return [*drawings, Drawing("run-feed", {"lines": lines}, lines)]

    async def _feed(self, run: Run) -> list[Line]:
        """Its members' events and its own log, newest first."""
        names = {each: member.name for member in run.members for each in member.session_ids}
        lines = [
            Line(f"event-{event.id}", names[event.session_id], event.activity)
            for event in await self.recent.events(Query(_IN_THE_FEED, FEED_SHOWN, tuple(names)))
            if event.activity.event not in ("idle", "working")
            and event.activity.at >= run.created_at
        ]
        lines += [
            Line(f"log-{index}", entry.member, Activity("log", entry.message, entry.at))
            for index, entry in enumerate(run.log)
        ]
        return sorted(lines, key=lambda line: line.activity.at)[::-1][:FEED_SHOWN]
