"""What can be asked of a run once it has been launched."""

import asyncio
from dataclasses import dataclass
from typing import NamedTuple

from conductor.crews import following
from conductor.crews.driver import Driver
from conductor.crews.launching import Launching, require_latest
from conductor.crews.plan import MAX_MEMBERS, Role, flaw
from conductor.crews.run import Member, Run
from conductor.crews.runs import Runs
from conductor.errors import ConductorError, Conflict, Invalid, TooLarge, Unavailable
from conductor.hub.sessions import Sessions
from conductor.hub.worktrees import Tidied, Worktrees
from conductor.session.session import Session
from conductor.session.terminal import TerminalSession
from conductor.session.typist.prompts import Verdict, one_line

MAX_BROADCAST_BYTES = 4096


class Reception(NamedTuple):
    member: str
    outcome: Verdict | None  # None if it was skipped
    reason: str = ""


@dataclass
class Control:
    runs: Runs
    driver: Driver
    launching: Launching
    sessions: Sessions
    worktrees: Worktrees

    async def stop(self, run: Run) -> None:
        run.stop()
        self.driver.wake(run)
        await self.runs.until(run, lambda: not run.stopping)

    async def add(self, run: Run, given: object) -> Member:
        """`given` is a member as a plan has it. It joins the run, and not the saved crew."""

        def role_for_now() -> Role:
            _require_going(run)
            if len(run.members) >= MAX_MEMBERS:
                raise flaw(f"A run has at most {MAX_MEMBERS} members.")
            role = run.plan.changed(members=[*(m.role for m in run.members), given]).members[-1]
            if run.is_due(role):
                self.launching.launcher.require_room(1)
            return role

        await self.launching.check_installed(role_for_now())
        member = run.join(role_for_now())
        run.note("Added", member.name)
        if run.is_due(member.role):
            await self._begin(run, member)
        await self.runs.save(run)
        return member

    async def start(self, run: Run, member: Member) -> None:
        """Whatever its rule says."""
        if member.live or member.session_id:
            raise Conflict("already_started", f"{member.name} has started already.")
        await self._begin(run, member)

    async def resume(self, run: Run, member: Member) -> Session:
        """In place. A run that has ended goes again, and its other members stay as they are."""
        following.catch_up(run, self.sessions)
        if member.live:
            raise Conflict("already_resumed", f"{member.name} is running. Stop it first.")
        if member.status == "pending":
            raise Conflict("not_started", f"{member.name} has not started yet. Use Start now.")
        await self._begin(run, member)
        return self.sessions.get(member.session_id)

    async def resume_session(self, ended: Session) -> Session | None:
        """A member's session is resumed as that member, from wherever that is asked."""
        return await self.resume(*seat) if (seat := self.runs.seat(ended.id)) else None

    async def broadcast(
        self, run: Run, text: str, names: list[str] | None, by: str
    ) -> list[Reception]:
        if len(text.encode(errors="replace")) > MAX_BROADCAST_BYTES:
            raise TooLarge("line_too_long", f"A broadcast is at most {MAX_BROADCAST_BYTES} bytes.")
        if not (line := one_line(text)):
            raise Invalid("empty_prompt", "The line has no text.")
        named = None if names is None else {run.member(name).name for name in names}
        members = [member for member in run.members if named is None or member.name in named]
        return await asyncio.gather(*(self._tell(member, line, by) for member in members))

    def recount(self, run: Run) -> None:
        """For whoever looks: an agent can edit for minutes without a signal."""
        self.worktrees.recount(*self.worktrees.among(run.worktree_ids))

    async def tidy(self, run: Run) -> Tidied:
        """Not while it is going: a member that starts later may want another's branch."""
        if run.live:
            raise Conflict("still_running", "This run is still going. Stop it first.")
        return await self.worktrees.tidy(self.worktrees.among(run.worktree_ids))

    async def _begin(self, run: Run, member: Member) -> None:
        require_latest(run)
        if run.stopping:
            raise Conflict("run_stopping", "This run is stopping. Try again once it has stopped.")
        self.launching.launcher.require_room(1)
        # Links that ended with the run stay ended.
        revoking = None if run.live else self.launching.links.revoke_all(run.id)
        run.reopen()
        member.begin()
        wanted = member.session_id
        self.driver.wake(run)
        if revoking:
            await revoking
        await self.runs.until(run, lambda: member.status != "starting")
        if member.session_id != wanted:
            cause = member.error or "The run was stopped."
            raise Unavailable("launch_failed", f'Member "{member.name}" could not start: {cause}')

    async def _tell(self, member: Member, line: str, by: str) -> Reception:
        session = self.sessions.find(member.session_id)
        if not (isinstance(session, TerminalSession) and session.state.running):
            return Reception(member.name, None, "it is not running")
        try:
            if await session.minder.asks():
                return Reception(member.name, None, "it waits for an answer")
            # As automatic, it can never be taken for the answer to a question that comes up.
            outcome = await session.minder.submit(line, by, automatic=not session.agent.is_plain)
        except ConductorError as error:
            return Reception(member.name, None, error.message)
        return Reception(member.name, outcome)


def _require_going(run: Run) -> None:
    if not run.live or run.stopping:
        raise Conflict("run_ended", "This run has ended. Resume it first.")
