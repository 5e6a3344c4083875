"""Moving runs on. Whenever something may have changed, it looks at what is and does what is due."""

import asyncio
from contextlib import suppress
from time import time

from conductor.crews import following, handoffs
from conductor.crews.run import Handoff, Member, Run
from conductor.crews.runs import Runs
from conductor.crews.starter import Starter
from conductor.errors import Conflict
from conductor.hub.errands import Errands
from conductor.hub.events import Event
from conductor.hub.sessions import Sessions
from conductor.hub.worktrees import Worktrees
from conductor.session.state import Activity, now
from conductor.session.terminal import TerminalSession

POLL_S = 0.25  # while a handoff waits, since readiness depends on the clock too


class Driver:
    def __init__(
        self, runs: Runs, sessions: Sessions, worktrees: Worktrees, starter: Starter
    ) -> None:
        self._runs = runs
        self._sessions = sessions
        self._worktrees = worktrees
        self._starter = starter
        self._advancing = Errands(self._advance)
        self._tending = Errands(self._tend)  # by "run/member", so that none waits for another
        self._started_at = 0.0

    def start(self) -> None:
        """Once the sessions have been adopted. Before that, a missing one would count as gone."""
        self._started_at = time()
        for run in self._runs.live:
            self.wake(run)

    def close(self) -> None:
        self._advancing.close()
        self._tending.close()

    def wake(self, run: Run) -> None:
        if self._started_at:
            self._advancing.start(run.id)

    # Listening

    def on_session(self, session_id: str) -> None:
        for run, _ in self._runs.seats(session_id):
            if run.live:
                self.wake(run)

    def on_event(self, event: Event) -> None:
        if session := self._sessions.find(event.session_id):
            for run, member in self._runs.seats(session.id):
                if member.live and member.session_id == session.id:
                    following.hear(run, member, session, event.activity)

    def on_link(self, target_id: str, activity: Activity) -> None:
        if run := self._runs.find(target_id):
            run.note(activity.message)
            self.wake(run)

    # A run

    async def _advance(self, run_id: str) -> bool:
        if not (run := self._runs.find(run_id)):
            return False
        for member in run.members:
            await self._check_done(member)
        following.catch_up(run, self._sessions)
        for member in run.due():
            member.begin()
        run.settle()
        await self._runs.save(run)
        for member in run.members:
            if member.live:
                self._tending.start(f"{run.id}/{member.name}")
        if not run.launching:
            self._worktrees.recount(*self._worktrees.among(run.worktree_ids))
        return False

    async def _check_done(self, member: Member) -> None:
        """It looks at the screen again, since nobody did if the turn ended with no server."""
        if (session := self._terminal(member)) and following.is_newly_done(member, session):
            with suppress(Conflict):  # it has ended
                if await session.minder.lingers() or self._went_on_unseen(session):
                    return
            following.note_done(member, session)

    def _went_on_unseen(self, session: TerminalSession) -> bool:
        """It is at work again after a `done` that no server saw, and that may have lingered."""
        state = session.state
        unseen = state.knowledge.progress.done_at < self._started_at
        return unseen and state.knowledge.attention.turn == "working"

    def _terminal(self, member: Member) -> TerminalSession | None:
        session = self._sessions.find(member.session_id) if member.status == "running" else None
        return session if isinstance(session, TerminalSession) and session.state.running else None

    # A member

    async def _tend(self, key: str) -> bool:
        run_id, _, name = key.partition("/")
        if not (run := self._runs.find(run_id)):
            return False
        member = run.member(name)
        if member.status == "starting":
            await self._starter.start(run, member)
        elif not (session := self._terminal(member)):
            return False
        elif run.stopping:
            if run.error and member.adopted_at:  # a launch that failed spares whoever asked for it
                member.end("stopped", now())
            else:
                await self._sessions.stop(session, children=True)
        elif not (waiting := handoffs.waiting_for(run, member)):
            return False
        elif session.agent.is_plain:
            handoffs.drop(run, waiting[0], f"{name} is a plain shell, which would run it")
        elif not await self._offer(session, waiting[0]):
            await asyncio.sleep(POLL_S)
            return True
        self.wake(run)
        return False

    async def _offer(self, session: TerminalSession, handoff: Handoff) -> bool:
        with suppress(Conflict):  # it has ended
            text = handoffs.typed(handoff)
            return await session.minder.is_receptive() and await session.offer(
                handoff.key, text, handoff.sender
            )
        return False
