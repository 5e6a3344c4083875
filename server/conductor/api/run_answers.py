"""A run as the API tells it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import Depends
from pydantic import Field
from starlette.requests import HTTPConnection

from conductor.api.bodies import Answer
from conductor.crews.launching import Launched
from conductor.crews.plan import Start
from conductor.crews.run import Ending, Member, MemberStatus, Run, RunStatus
from conductor.serving.parts import TheAddresses, TheSessions, TheWorktrees
from conductor.session.attention.statuses import AttentionState

Usage = Annotated[
    dict[str, int | float], Field(description="Any of `inputTokens`, `outputTokens`, `costUsd`.")
]


class Lines(Answer):
    added: int
    removed: int


class MemberAnswer(Answer):
    name: str
    agent_id: str
    start: Start
    status: MemberStatus
    ending: Ending | None
    error: str
    session_id: str | None
    attention: AttentionState | None
    branch: str | None
    worktree: str | None
    worktree_id: str | None
    diff: Lines | None
    usage: Usage
    started_at: datetime | None
    done_at: datetime | None
    ended_at: datetime | None


class HandoffAnswer(Answer):
    sender: str = Field(serialization_alias="from")
    to: str
    message: str
    at: datetime
    delivered_at: datetime | None


class LogEntry(Answer):
    at: datetime
    member: str
    message: str


class RunAnswer(Answer):
    id: str
    crew_id: str
    crew_name: str
    name: str
    url: str
    status: RunStatus
    goal: str
    cwd: str
    isolation: str
    yolo: bool
    created_at: datetime
    ended_at: datetime | None
    resumed_from: str | None
    resumed_as: str | None
    usage: Usage
    members: list[MemberAnswer]
    handoffs: list[HandoffAnswer]
    log: list[LogEntry]


class LaunchedAnswer(RunAnswer):
    view_link: str | None = Field(description="Its address, which is told only here.")


class RunList(Answer):
    runs: list[RunAnswer]


@dataclass
class Answers:
    connection: HTTPConnection
    addresses: TheAddresses
    sessions: TheSessions
    worktrees: TheWorktrees

    def run(self, run: Run) -> RunAnswer:
        derived = {
            "crew_name": run.plan.name,
            "url": f"{self.addresses.link_base(self.connection)}/runs/{run.id}",
            "status": run.status,
            "goal": run.plan.goal,
            "isolation": run.plan.isolation,
            "usage": run.usage,
            "members": [self._member(member) for member in run.members],
            "handoffs": [vars(handoff) for handoff in run.handoffs],
            "log": [vars(entry) for entry in run.log],
        }
        return RunAnswer.model_validate(vars(run) | derived)

    def launched(self, launched: Launched) -> LaunchedAnswer:
        link = launched.view_link
        address = self.addresses.link_url(self.connection, link) if link else None
        return LaunchedAnswer(**dict(self.run(launched.run)), view_link=address)

    def _member(self, member: Member) -> MemberAnswer:
        session = self.sessions.find(member.session_id)
        worktree = self.worktrees.existing(member.worktree_id)
        derived = {
            "name": member.name,
            "agent_id": member.role.agent_id,
            "start": member.role.start,
            "session_id": (member.status != "starting" and member.session_id) or None,
            "attention": session.state.attention.state if session and member.live else None,
            "worktree_id": worktree and worktree.id,
            "branch": worktree and worktree.branch,
            "worktree": worktree and str(worktree.path),
            "diff": worktree and Lines(added=worktree.added, removed=worktree.removed),
        }
        return MemberAnswer.model_validate(vars(member) | derived)


async def _answers(
    connection: HTTPConnection,
    addresses: TheAddresses,
    sessions: TheSessions,
    worktrees: TheWorktrees,
) -> Answers:
    return Answers(connection, addresses, sessions, worktrees)


TheAnswers = Annotated[Answers, Depends(_answers)]
