"""What an agent may do with its own token: form a crew around itself, and share its session."""

import asyncio
from dataclasses import dataclass, field
from datetime import timedelta
from time import time
from typing import Any

from conductor.auth.links import Link, Links, Target
from conductor.crews.launching import Launched, Launching
from conductor.crews.plan import Plan, flaw
from conductor.crews.run import Run
from conductor.crews.runs import Runs
from conductor.crews.saved import Crews
from conductor.errors import Conflict, Forbidden, Limited, NotFound
from conductor.protocol import plain
from conductor.session.session import Session
from conductor.session.state import now
from conductor.session.terminal import TerminalSession
from conductor.settings import Settings

MAX_CREWS_AN_HOUR = 2
MAX_LINKS_A_DAY = 5
MAX_LINK_S = 86400


@dataclass
class Forming:
    settings: Settings
    crews: Crews
    runs: Runs
    launching: Launching
    links: Links
    _counting: asyncio.Lock = field(default_factory=asyncio.Lock)

    def require_allowed(self) -> None:
        if not self.settings.agents.self_service:
            raise Forbidden(
                "self_service_off", "This server does not let agents do this (agents.selfService)."
            )

    async def form(self, session: Session, given: dict[str, Any]) -> Launched:
        """`given` is a plan, with `self` and `open`. Its directory and yolo are the session's."""
        if session.profile.kind == "hosted":
            raise Conflict("hosted", "A hosted session's directory is not on the server.")
        own_name, offered = given.pop("self", None), given.pop("open", False)
        if own_name and not isinstance(session, TerminalSession):
            raise Conflict("not_a_terminal", 'A headless session cannot be a member. Omit "self".')
        # Before the plan is read, since the member that was meant may lack its "agentId".
        if own_name and (names := _names(given)) and own_name not in names:
            raise flaw(f'"self" must be one of {plain(", ".join(names))}.')
        plan = Plan.model_validate(_around(session, given, own_name))
        async with self._counting:
            self._require_allowance(session)
            site = await self.launching.check(plan, anywhere=True)
            run = self.launching.draft((await self.crews.add(plan)).id, plan, "", site)
            run.formed_by, run.offered = session.id, offered is True
            if own_name:
                _adopt(run, own_name, session)
            await self.runs.add(run)
        return await self.launching.see_through(run)

    def run_of(self, session: Session) -> Run:
        """The newest that it is in, or has formed."""
        seated = {seat.run.id for seat in self.runs.seats(session.id)}
        for run in self.runs:
            if run.id in seated or run.formed_by == session.id:
                return run
        raise NotFound("no_run", "This session is in no run. Form a crew first.")

    async def link(self, session: Session, label: str, ttl_s: int) -> Link:
        async with self._counting:
            if self.links.made_since(session.id, "agent", now() - timedelta(1)) >= MAX_LINKS_A_DAY:
                raise Limited("too_many_links", f"An agent may make {MAX_LINKS_A_DAY} links a day.")
            target = Target("session", session.id)
            return await self.links.create(target, "view", label, ttl_s, origin="agent")

    def _require_allowance(self, session: Session) -> None:
        since = now() - timedelta(hours=1)
        formed = [
            run for run in self.runs if run.formed_by == session.id and run.created_at > since
        ]
        if len(formed) >= MAX_CREWS_AN_HOUR:
            raise Limited(
                "too_many_crews",
                f"An agent may form {MAX_CREWS_AN_HOUR} crews an hour. Add to the one it has.",
            )


def _names(given: dict[str, Any]) -> list[str]:
    members = given["members"] if isinstance(given.get("members"), list) else []
    names = (role.get("name") for role in members if isinstance(role, dict))
    return [name for name in names if isinstance(name, str)]


def _around(session: Session, given: dict[str, Any], own_name: object) -> dict[str, Any]:
    own = {"agentId": session.agent.id, "start": None, "args": None}
    if isinstance(members := given.get("members"), list):
        members = [
            role | own
            if isinstance(role, dict) and own_name and role.get("name") == own_name
            else role
            for role in members
        ]
    fixed = {"cwd": session.profile.cwd, "yolo": session.yolo, "viewLink": False}
    return given | fixed | {"members": members}


def _adopt(run: Run, name: str, session: Session) -> None:
    """It stays where it is, and only what it does from now on counts."""
    member = run.member(name)
    member.status, member.session_ids, member.worktree_id = "running", [session.id], ""
    member.args, member.started_at, member.adopted_at = session.profile.args, now(), time()
    member.handoffs_read = session.state.journal_read
    member.reading = dict(session.state.knowledge.usage)
    run.note("Formed this crew", name)
