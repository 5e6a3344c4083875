"""Reading and steering runs."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body
from pydantic import Field

from conductor.api.bodies import Answer, Request
from conductor.api.run_answers import LaunchedAnswer, RunAnswer, RunList, TheAnswers
from conductor.api.worktrees import TidyAnswer, tidy_answer
from conductor.serving.parts import (
    OwnedRun,
    TheControl,
    TheLaunching,
    TheRuns,
    TheVoice,
    owner_only,
)
from conductor.session.typist.prompts import Verdict

router = APIRouter(prefix="/runs", tags=["runs"], dependencies=[owner_only])

GivenMember = Annotated[dict[str, Any], Body(description="As one of a crew's `members`.")]


class Broadcast(Request):
    text: str
    members: list[str] | None = Field(None, description="Left out, it goes to all.")


class Reception(Answer):
    member: str
    outcome: Verdict | Literal["skipped"]
    reason: str


class Receptions(Answer):
    results: list[Reception]


@router.get("")
async def list_runs(runs: TheRuns, answers: TheAnswers) -> RunList:
    """Live and ended runs, newest first."""
    return RunList(runs=[*map(answers.run, runs)])


@router.get("/{run_id}")
async def get_run(run: OwnedRun, control: TheControl, answers: TheAnswers) -> RunAnswer:
    """One run, with its members, handoffs and log."""
    control.recount(run)
    return answers.run(run)


@router.post("/{run_id}/stop")
async def stop_run(run: OwnedRun, control: TheControl, answers: TheAnswers) -> RunAnswer:
    """End every member's session. The worktrees stay."""
    await control.stop(run)
    return answers.run(run)


@router.post("/{run_id}/resume", status_code=201)
async def resume_run(run: OwnedRun, launching: TheLaunching, answers: TheAnswers) -> LaunchedAnswer:
    """Start a new run, in which each member that can goes on with its conversation."""
    return answers.launched(await launching.resume_as_new(run))


@router.post("/{run_id}/broadcast")
async def broadcast(
    body: Broadcast, run: OwnedRun, control: TheControl, by: TheVoice
) -> Receptions:
    """Type one line into its members. One that waits for an answer is skipped."""
    told = await control.broadcast(run, body.text, body.members, by)
    return Receptions(
        results=[Reception(member=m, outcome=o or "skipped", reason=why) for m, o, why in told]
    )


@router.post("/{run_id}/members", status_code=201)
async def add_member(
    given: GivenMember, run: OwnedRun, control: TheControl, answers: TheAnswers
) -> RunAnswer:
    """Add a member to the run, and not to the saved crew."""
    await control.add(run, given)
    return answers.run(run)


@router.post("/{run_id}/members/{name}/start")
async def start_member(
    name: str, run: OwnedRun, control: TheControl, answers: TheAnswers
) -> RunAnswer:
    """Start a member now, whatever its rule."""
    await control.start(run, run.member(name))
    return answers.run(run)


@router.post("/{run_id}/members/{name}/resume")
async def resume_member(
    name: str, run: OwnedRun, control: TheControl, answers: TheAnswers
) -> RunAnswer:
    """Resume an ended member in place. An ended run goes again."""
    await control.resume(run, run.member(name))
    return answers.run(run)


@router.post("/{run_id}/tidy")
async def tidy_run(run: OwnedRun, control: TheControl) -> TidyAnswer:
    """Remove an ended run's worktrees and branches whose work is all merged, and name the rest."""
    return tidy_answer(await control.tidy(run))
