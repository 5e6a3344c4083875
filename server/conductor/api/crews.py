"""Saved crews, and launching one."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query
from pydantic import ConfigDict, Field

from conductor.api.bodies import Answer, Request
from conductor.api.run_answers import LaunchedAnswer, RunList, TheAnswers
from conductor.crews.plan import Plan
from conductor.crews.saved import Crew
from conductor.protocol import MAX_NAME_CHARS
from conductor.serving.parts import Owner, TheCrews, TheLaunching, TheRuns, owner_only

MAX_PAGE = 500

router = APIRouter(prefix="/crews", tags=["crews"], dependencies=[owner_only])


class CrewAnswer(Answer):
    """With the whole of its plan."""

    model_config = ConfigDict(extra="allow")

    id: str
    created_at: datetime
    updated_at: datetime


class CrewList(Answer):
    crews: list[CrewAnswer]
    total: int


class LaunchRequest(Request):
    name: str | None = Field(None, max_length=MAX_NAME_CHARS)


def _answer(crew: Crew) -> CrewAnswer:
    return CrewAnswer(**crew.exported(), created_at=crew.created_at, updated_at=crew.updated_at)


@router.get("")
async def list_crews(
    crews: TheCrews,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100,
) -> CrewList:
    """A page of the saved crews, by name."""
    every = list(crews)
    return CrewList(crews=[*map(_answer, every[offset : offset + limit])], total=len(every))


@router.post("", status_code=201)
async def create_crew(plan: Plan, crews: TheCrews) -> CrewAnswer:
    """Save a crew. Its id is made from its name."""
    return _answer(await crews.add(plan))


@router.post("/import", status_code=201)
async def import_crew(values: Annotated[dict[str, Any], Body()], crews: TheCrews) -> CrewAnswer:
    """Save an exported crew as a new one, which keeps its `id` if that is free."""
    return _answer(await crews.import_json(values))


@router.post("/examples")
async def add_examples(crews: TheCrews) -> CrewList:
    """Save the example crews that are missing, and list those."""
    added = await crews.add_examples()
    return CrewList(crews=[*map(_answer, added)], total=len(added))


@router.get("/{crew_id}")
async def get_crew(crew_id: str, crews: TheCrews) -> CrewAnswer:
    """One crew, in a form that can be sent back or imported."""
    return _answer(crews.get(crew_id))


@router.put("/{crew_id}")
async def replace_crew(crew_id: str, plan: Plan, crews: TheCrews) -> CrewAnswer:
    """Replace its plan. A run keeps the plan that it was launched with."""
    return _answer(await crews.update(crew_id, plan))


@router.delete("/{crew_id}", status_code=204)
async def delete_crew(crew_id: str, crews: TheCrews) -> None:
    """Its runs, worktrees and branches stay."""
    await crews.delete(crew_id)


@router.post("/{crew_id}/duplicate", status_code=201)
async def duplicate_crew(crew_id: str, crews: TheCrews) -> CrewAnswer:
    """Save a copy."""
    return _answer(await crews.duplicate(crew_id))


@router.post("/{crew_id}/launch", status_code=201)
async def launch_crew(
    crew_id: str,
    owner: Owner,
    crews: TheCrews,
    launching: TheLaunching,
    answers: TheAnswers,
    body: LaunchRequest | None = None,
) -> LaunchedAnswer:
    """Start a run. The answer comes once the members that start at launch are running."""
    name = (body and body.name) or ""
    return answers.launched(await launching.launch(crews.get(crew_id), name, anywhere=owner.local))


@router.get("/{crew_id}/runs")
async def list_its_runs(
    crew_id: str, crews: TheCrews, runs: TheRuns, answers: TheAnswers
) -> RunList:
    """Live and ended, newest first."""
    return RunList(runs=[*map(answers.run, runs.of_crew(crews.get(crew_id).id))])
