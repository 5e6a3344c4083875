"""Plans and reviews: start one, and then ask after it."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import Field

from conductor.api import study_answers as answers
from conductor.api.bodies import CallersEnvironment, Key, Request, Text, Wait
from conductor.api.headless import directory
from conductor.api.study_answers import FleetReviewAnswer, PlanAnswer, PlanList, ReviewList
from conductor.errors import Forbidden, NotFound
from conductor.serving.parts import Director, TheRoots, TheSessions, TheStudies
from conductor.studies.study import Kind, Study
from conductor.studies.terms import PlanTerms, ReviewTerms

router = APIRouter(tags=["plans and reviews"])


class StudyStart(Request):
    project_dir: Text = Field(min_length=1)
    env: CallersEnvironment = None
    key: Key


class PlanStart(PlanTerms, StudyStart):
    pass


class ReviewStart(ReviewTerms, StudyStart):
    pass


@dataclass
class Desk:
    """The studies as one caller may use them: the owner all, and an agent its own."""

    caller: Director
    studies: TheStudies
    sessions: TheSessions
    roots: TheRoots

    def all(self, kind: Kind) -> list[Study]:
        owner, own = self.caller.kind == "owner", self.caller.session_id
        return [s for s in self.studies if s.kind == kind and (owner or s.asker_id == own)]

    def get(self, kind: Kind, study_id: str) -> Study:
        if study := next((each for each in self.all(kind) if each.id == study_id), None):
            return study
        if self.caller.kind == "agent":
            raise Forbidden("forbidden", f"A session's own token covers only the {kind}s it began.")
        raise NotFound(f"{kind}_not_found", f"There is no such {kind}.")

    async def start(self, body: PlanStart | ReviewStart) -> Study:
        kind = PlanTerms if isinstance(body, PlanStart) else ReviewTerms
        terms = kind(**body.model_dump(include=set(kind.model_fields), by_alias=True))
        project = await asyncio.to_thread(self._project, body.project_dir)
        return await self.studies.start(terms, project, body.key, self.caller.session_id, body.env)

    def _project(self, text: str) -> Path:
        asker = self.sessions.find(self.caller.session_id or "")
        allowed = directory(text, self.caller, asker, self.roots)
        return self.roots.directory(str(allowed), anywhere=True)


TheDesk = Annotated[Desk, Depends()]


@router.post("/plans", status_code=201)
async def start_plan(body: PlanStart, desk: TheDesk) -> PlanAnswer:
    """Have an agent explore a project and write a plan, in the background."""
    return answers.plan(await desk.start(body), desk.studies.room)


@router.get("/plans")
async def list_plans(desk: TheDesk) -> PlanList:
    """Newest first."""
    return PlanList(plans=[*map(answers.summary, desk.all("plan"))])


@router.get("/plans/{study_id}")
async def get_plan(study_id: str, desk: TheDesk, wait: Wait = 0) -> PlanAnswer:
    """Its status, and the plan once it is done. `wait` waits that many seconds for it."""
    await desk.studies.wait(study := desk.get("plan", study_id), wait)
    return answers.plan(study, desk.studies.room)


@router.post("/plans/{study_id}/abort")
async def abort_plan(study_id: str, desk: TheDesk) -> PlanAnswer:
    """Stop its agent."""
    await desk.studies.abort(study := desk.get("plan", study_id))
    return answers.plan(study, desk.studies.room)


@router.post("/reviews", status_code=201)
async def start_review(body: ReviewStart, desk: TheDesk) -> FleetReviewAnswer:
    """Have several agents review a project's changes, in the background."""
    return await answers.review(await desk.start(body), desk.studies.room)


@router.get("/reviews")
async def list_reviews(desk: TheDesk) -> ReviewList:
    """Newest first."""
    return ReviewList(reviews=[*map(answers.summary, desk.all("review"))])


@router.get("/reviews/{study_id}")
async def get_review(study_id: str, desk: TheDesk, wait: Wait = 0) -> FleetReviewAnswer:
    """Its status, and the report once it is over. `wait` waits that many seconds for it."""
    await desk.studies.wait(study := desk.get("review", study_id), wait)
    return await answers.review(study, desk.studies.room)


@router.post("/reviews/{study_id}/abort")
async def abort_review(study_id: str, desk: TheDesk) -> FleetReviewAnswer:
    """Stop its reviewers. What they have found so far is reported."""
    await desk.studies.abort(study := desk.get("review", study_id))
    return await answers.review(study, desk.studies.room)
