"""From a plan to a run whose first members are running, or to a refusal that leaves no process."""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from conductor.agents.catalog import Catalog
from conductor.agents.probes import Probes
from conductor.auth.links import Link, Links, Target
from conductor.crews.driver import Driver
from conductor.crews.plan import Plan, Role, flaw
from conductor.crews.run import Member, Run
from conductor.crews.runs import Runs
from conductor.crews.saved import Crew, check_agent
from conductor.crews.starter import branch_of
from conductor.errors import ConductorError, Conflict, Limited, Unavailable
from conductor.hub.launcher import Launcher
from conductor.hub.worktrees import Worktrees
from conductor.protocol import plain
from conductor.workspace.roots import Roots
from conductor.workspace.worktrees import Place, add_alias, place_of

MAX_LIVE_RUNS = 100
VIEW_LINK_S = 8 * 3600


class Site(NamedTuple):
    cwd: str
    place: Place | None


class Launched(NamedTuple):
    run: Run
    view_link: Link | None


@dataclass
class Launching:
    runs: Runs
    driver: Driver
    catalog: Catalog
    probes: Probes
    roots: Roots
    launcher: Launcher
    worktrees: Worktrees
    links: Links
    _resuming: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def launch(self, crew: Crew, name: str, *, anywhere: bool) -> Launched:
        site = await self.check(crew.plan, anywhere=anywhere)
        run = self.draft(crew.id, crew.plan, name, site)
        await self.runs.add(run)
        return await self.see_through(run)

    async def resume_as_new(self, old: Run) -> Launched:
        """Members that can go on with their conversation do so at once, where they were."""
        async with self._resuming:
            require_latest(old)
            plan = old.plan.changed(cwd=old.cwd, members=[member.role for member in old.members])
            site = await self.check(plan, anywhere=True)
            if old.live:
                raise Conflict("still_running", "This run is still going. Stop it first.")
            run = self.draft(old.crew_id, plan, old.name, site)
            run.yolo, run.resumed_from = old.yolo, old.id
            run.handoffs = [replace(each) for each in old.handoffs if not each.delivered_at]
            kept = [
                pair for pair in zip(run.members, old.members, strict=True) if pair[1].conversation
            ]
            for member, before in kept:
                _go_on(member, before)
            old.resumed_as = run.id
            try:
                for member, _ in kept:
                    await self._alias_branch(run, member)
                await self.runs.add(run)
                await self.runs.save(old)
                return await self.see_through(run)
            except ConductorError:
                old.resumed_as = run.id if run.live and self.runs.find(run.id) else None
                await self.runs.save(old)
                raise

    async def check(self, plan: Plan, *, anywhere: bool) -> Site:
        """All that can be known before anything starts."""
        await asyncio.gather(*map(self.check_installed, plan.members))
        directory = await asyncio.to_thread(self.roots.directory, plan.cwd, anywhere=anywhere)
        shared = plan.isolation == "shared"
        site = Site(
            str(directory), None if shared else await asyncio.to_thread(place_of, directory)
        )
        if len(self.runs.live) >= MAX_LIVE_RUNS:
            raise Limited("too_many_runs", f"{MAX_LIVE_RUNS} runs are going. Stop one first.")
        self.launcher.require_room(sum(role.start.when == "immediately" for role in plan.members))
        return site

    async def check_installed(self, role: Role) -> None:
        check_agent(self.catalog, role)
        if not (finding := await self.probes.check(self.catalog.get(role.agent_id))).available:
            raise flaw(f'"agentId": {finding.words}', role.name, key="agentId")

    def draft(self, crew_id: str, plan: Plan, name: str, site: Site) -> Run:
        yolo = self.launcher.settings.yolo if plan.yolo is None else plan.yolo
        run = Run(f"{crew_id}-{secrets.token_hex(4)}", crew_id, plain(name), plan, *site, yolo)
        for role in plan.members:
            run.join(role)
        return run

    async def see_through(self, run: Run) -> Launched:
        """For a run that has just been added."""
        self.driver.wake(run)
        await self.runs.until(run, lambda: not run.live or not (run.launching or run.stopping))
        if run.error:
            raise Unavailable("launch_failed", f"{run.error} {self._what_is_left(run)}")
        if not run.plan.view_link:
            return Launched(run, None)
        target = Target("run", run.id)
        link = await self.links.create(target, "view", "launch", VIEW_LINK_S, origin="launch")
        return Launched(run, link)

    def _what_is_left(self, run: Run) -> str:
        paths = ", ".join(str(each.path) for each in self.worktrees.among(run.worktree_ids))
        words = f"The run {run.id} was stopped, and no member is running."
        return f"{words} These worktrees stay, each with its branch: {paths}." if paths else words

    async def _alias_branch(self, run: Run, member: Member) -> None:
        """Prompts name a member's branch by $CONDUCTOR_RUN, which is now the new run."""
        if worktree := self.worktrees.find(member.worktree_id):  # a tidied one is made again
            with suppress(Conflict):
                await asyncio.to_thread(add_alias, worktree, branch_of(run, member))


def require_latest(run: Run) -> None:
    if run.resumed_as:
        raise Conflict("already_resumed", f"This run goes on as {run.resumed_as}. Use that one.")


def _go_on(member: Member, before: Member) -> None:
    member.args, member.worktree_id, member.set_up = before.args, before.worktree_id, before.set_up
    member.conversation, member.reading = before.conversation, dict(before.reading)
    member.resumes = before.session_id or before.resumes
    member.begin()
