"""A council, as the API tells it."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from conductor.api.bodies import Answer
from conductor.api.worktrees import ChangedFile, changed_files
from conductor.council import review
from conductor.council.council import SHARED, Council, Leftover, Part, Status, Step
from conductor.council.seating import Seating
from conductor.council.terms import Councillor
from conductor.turns.asking import Outcome
from conductor.wording import clipped

MAX_PREVIEW_CHARS = 600

Usage = dict[str, int | float]


class CouncilSummary(Answer):
    id: str
    status: Status
    step: Step | None = Field(description="What it is doing now.")
    round: int
    max_rounds: int = Field(description="The last round that it may take.")
    task: str
    project_dir: str
    usage: Usage
    created_at: datetime
    ended_at: datetime | None


class CouncilList(Answer):
    councils: list[CouncilSummary]


class CouncillorAnswer(Answer):
    name: str
    emoji: str
    persona: str
    engine: str
    model: str | None
    permission_mode: str
    session_id: str | None
    branch: str
    worktree: str
    usage: Usage


class ResponseAnswer(Answer):
    round: int
    agent: str
    outcome: Outcome
    vote: Literal["YES", "NO"]
    reason: str = Field(description="Why it counts as NO, unless it voted so itself.")
    text: str
    merged: bool
    usage: Usage


class MessageAnswer(Answer):
    kind: str
    by: str
    text: str
    round: int | None = Field(description="The one in which it was delivered.")


class LeftoverAnswer(Answer):
    name: str
    branch: str
    path: str
    reason: str


class CouncilAnswer(CouncilSummary):
    target: str
    shared_branch: str
    failure: str = Field(description="Why it could not go on.")
    held: str = Field(description="Why `target` lacks some of the merged work.")
    agents: list[CouncillorAnswer]
    responses: list[ResponseAnswer]
    messages: list[MessageAnswer]
    kept: list[LeftoverAnswer] = Field(description="What Accept could not remove.")


class Removal(Answer):
    kept: list[LeftoverAnswer] = Field(description="The worktrees and branches that stay.")


class ReviewFile(Answer):
    path: str
    content: str


class AgentSummary(Answer):
    agent: str
    vote: Literal["YES", "NO"]
    preview: str


class ReviewAnswer(Answer):
    changed_files: list[ChangedFile]
    total_files: int
    branches: list[str]
    worktrees: list[str]
    plan_path: str
    plan_content: str
    open_tasks: int
    reviews: list[ReviewFile]
    agent_summaries: list[AgentSummary]
    unmerged: dict[str, str] = Field(description="By councillor, work that is not in the diff.")


def summary(council: Council) -> CouncilSummary:
    return CouncilSummary(
        id=council.id,
        status=council.status,
        step=council.step,
        round=council.round.number,
        max_rounds=council.last_round,
        task=council.terms.task,
        project_dir=str(council.project),
        usage=council.usage(),
        created_at=council.created_at,
        ended_at=council.ended_at,
    )


def whole(council: Council, seating: Seating) -> CouncilAnswer:
    return CouncilAnswer(
        **dict(summary(council)),
        target=council.target,
        shared_branch=council.worktree(SHARED).branch,
        failure=council.failure,
        held=council.held,
        agents=[_councillor(council, agent, seating) for agent in council.agents],
        responses=_responses(council),
        messages=[MessageAnswer(**vars(message)) for message in council.messages],
        kept=kept(council.leftovers),
    )


def kept(leftovers: list[Leftover]) -> list[LeftoverAnswer]:
    return [LeftoverAnswer(**vars(leftover)) for leftover in leftovers]


def reviewed(council: Council, found: review.Review) -> ReviewAnswer:
    latest = {response.agent: response for response in _responses(council)}
    return ReviewAnswer(
        changed_files=changed_files(found.diff),
        total_files=found.diff.total_files,
        branches=found.branches,
        worktrees=found.worktrees,
        plan_path=council.plan,
        plan_content=found.plan,
        open_tasks=found.progress.open,
        reviews=[ReviewFile(path=path, content=text) for path, text in found.reviews.items()],
        agent_summaries=[
            AgentSummary(agent=name, vote=last.vote, preview=clipped(last.text, MAX_PREVIEW_CHARS))
            for name, last in latest.items()
        ],
        unmerged=found.unmerged,
    )


def _councillor(council: Council, agent: Councillor, seating: Seating) -> CouncillorAnswer:
    session, worktree = seating.session(council, agent.name), council.worktree(agent.name)
    return CouncillorAnswer(
        **dict(agent) | {"permission_mode": council.terms.mode(agent)},
        session_id=session.id if session else None,
        branch=worktree.branch,
        worktree=str(worktree.path),
        usage=council.usage(agent.name),
    )


def _responses(council: Council) -> list[ResponseAnswer]:
    return [
        response
        for each in council.rounds
        for name, part in each.parts.items()
        if (response := _response(each.number, name, part))
    ]


def _response(number: int, name: str, part: Part) -> ResponseAnswer | None:
    if not (part.reply and (vote := part.vote)):
        return None
    return ResponseAnswer(
        **vars(part.reply),
        round=number,
        agent=name,
        vote="YES" if vote.yes else "NO",
        reason=vote.reason,
        merged=part.merged,
    )
