"""The forms that start a plan and a review."""

import asyncio
import secrets
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel, ValidationError

from conductor.agents import engines
from conductor.errors import Invalid
from conductor.pages.launch import TheChoices
from conductor.pages.rendering import page
from conductor.pages.replies import go_to
from conductor.serving.parts import TheRoots, TheStudies, owner_only
from conductor.settings import describe
from conductor.studies.study import Kind
from conductor.studies.terms import ANGLES, DEFAULT_REVIEWERS, PlanTerms, ReviewTerms

router = APIRouter(prefix="/studies", dependencies=[owner_only])


class StartForm(BaseModel):
    key: str
    kind: Kind
    cwd: str = ""
    engine: str
    model: str = ""
    budget: str = ""
    words: str = ""  # the task, or the focus
    base: str = ""
    angles: list[str] = []

    def terms(self) -> PlanTerms | ReviewTerms:
        given: dict[str, object] = {
            "engine": self.engine,
            "model": self.model.strip(),
            "maxBudgetUsd": self.budget or None,
        }
        words = self.words.replace("\r\n", "\n")
        try:
            if self.kind == "plan":
                return PlanTerms.model_validate(given | {"task": words})
            if not self.angles:
                raise Invalid("bad_request", "Choose at least one angle.")
            given |= {"focus": words, "base": self.base.strip(), "angles": self.angles}
            return ReviewTerms.model_validate(given)
        except ValidationError as error:
            raise Invalid("bad_request", " ".join(map(describe, error.errors()))) from None


@router.get("/new")
async def dialog(request: Request, kind: Kind, choices: TheChoices, roots: TheRoots) -> Response:
    return page(
        request,
        "studies/start.html",
        kind=kind,
        key=secrets.token_hex(8),
        engines=choices.among(engines.READ_ONLY),
        angles=ANGLES,
        reviewers=DEFAULT_REVIEWERS,
        default_cwd=roots.default,
    )


@router.post("")
async def start(
    request: Request, form: Annotated[StartForm, Form()], studies: TheStudies, roots: TheRoots
) -> Response:
    terms, project = form.terms(), await asyncio.to_thread(roots.directory, form.cwd.strip())
    study = await studies.start(terms, project, form.key, None, None)
    return go_to(request, study.page)
