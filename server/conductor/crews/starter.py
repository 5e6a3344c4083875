"""Giving a starting member its worktree and its session. It is safe to break off and repeat."""

from dataclasses import dataclass, replace

from conductor.crews.run import Member, Run
from conductor.crews.runs import Runs
from conductor.errors import ConductorError, DiskFull
from conductor.hub.launcher import Launcher
from conductor.hub.preparation import Order
from conductor.hub.sessions import Sessions
from conductor.hub.worktrees import Worktrees
from conductor.session.session import Session
from conductor.session.state import start_of
from conductor.session.typist.prompts import Prompt
from conductor.workspace.repository.history import Start


def branch_of(run: Run, member: Member) -> str:
    return f"crew/{run.id}/{member.name}"


@dataclass
class Starter:
    runs: Runs
    sessions: Sessions
    launcher: Launcher
    worktrees: Worktrees

    async def start(self, run: Run, member: Member) -> None:
        await self.runs.save(run)
        session = await self._left_by_an_earlier_server(member)
        try:
            session = session or await self._launch(run, member)
        except ConductorError as error:
            if isinstance(error, DiskFull) and not run.launching:  # nobody waits for an answer
                raise
            if not (session := self.sessions.find(member.session_id)):  # else it is only slow
                self._fail(run, member, error)
                return
        if not session:
            member.give_up("stopped")
            return
        await self.sessions.hand_on(session)
        member.status = "running"
        member.started_at = member.started_at or session.profile.created_at
        continued = session.state.knowledge.conversation.continued
        verb = "Resumed" if continued else "Started anew" if member.resumes else "Started"
        run.note(verb, member.name, session.profile.created_at)

    async def _left_by_an_earlier_server(self, member: Member) -> Session | None:
        if session := self.sessions.find(member.session_id):
            await session.reached()
            if session.state.status == "lost" and not session.state.pid:  # it had no keeper yet
                await self.sessions.remove(session)
                return None
        return session

    async def _launch(self, run: Run, member: Member) -> Session | None:
        """None if the run was stopped first."""
        order = self._order(run, member)
        if run.place and member.worktree_id and not run.stopping:
            folder = f"{run.id}/{member.name}"
            new = run.place.worktree(member.worktree_id, folder, branch_of(run, member))
            worktree = self.worktrees.find(new.id) or new
            if await self.worktrees.provide(worktree, run.place.below):
                member.set_up = False
            set_up = "" if member.set_up else run.plan.setup.strip()
            cwd, start = worktree.path / run.place.below, Start(worktree.made_at, worktree.base)
            order = replace(order, cwd=str(cwd), set_up=set_up, start=start)
        return None if run.stopping else await self.launcher.launch(order)

    def _order(self, run: Run, member: Member) -> Order:
        before = self.sessions.find(member.resumes or "")
        untyped = before.state.knowledge.prompts if before else []
        prompts = [prompt for prompt in untyped if not prompt.opening]
        if not member.conversation and (text := member.role.typed(run.plan.goal)):
            prompts.insert(0, Prompt(text, "Crew", opening=True))
        order = Order(
            *(member.role.agent_id, member.name, run.cwd, member.args),
            yolo=run.yolo,
            anywhere=True,  # the launch has checked the crew's directory
            resumed_from=member.resumes,
            conversation=member.conversation,
            inherited=prompts,
            session_id=member.session_id,
            start=self._start_of(run),
            variables={
                "CONDUCTOR_CREW": run.crew_id,
                "CONDUCTOR_RUN": run.id,
                "CONDUCTOR_MEMBER": member.name,
                "GOAL": run.plan.goal,
            },
        )
        return replace(order, size=before.state.size) if before else order

    def _start_of(self, run: Run) -> Start | None:
        """That of the first member to work in the run's own directory."""
        ids = (each for m in run.members for each in (m.resumes or "", *m.session_ids))
        starts = [start_of(s.profile, s.state) for s in map(self.sessions.find, ids) if s]
        return min(starts, key=lambda start: start.at, default=None)

    def _fail(self, run: Run, member: Member, error: ConductorError) -> None:
        member.give_up("failed", error.message)
        run.note(f"Could not start: {error.message}", member.name)
        if run.launching and not run.error:
            run.error = f'Member "{member.name}" could not start: {error.message}'
            run.stop()
