"""The list of councils, and the form that starts one."""

import asyncio
import secrets
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from conductor.agents import engines
from conductor.agents.engines.options import MODES
from conductor.council.seating import Surroundings
from conductor.council.terms import Terms
from conductor.errors import Invalid
from conductor.pages.launch import TheChoices
from conductor.pages.regions import TheRegions
from conductor.pages.rendering import page
from conductor.pages.replies import go_to, show_page
from conductor.pages.sign_in import signed_in
from conductor.pages.view import View
from conductor.serving.parts import TheChair, TheRoots, owner_only
from conductor.settings import describe

MINUTE_MS = 60_000

router = APIRouter(prefix="/councils")


class StartForm(BaseModel):
    key: str
    task: str = ""
    cwd: str = ""
    name: list[str] = []  # these four have an item for each councillor
    engine: list[str] = []
    model: list[str] = []
    persona: list[str] = []
    rounds: int
    minutes: int
    steps: int
    budget: str = ""
    mode: str
    hold: bool = False

    def terms(self) -> Terms:
        rows = zip(self.name, self.engine, self.model, self.persona, strict=False)
        agents = [
            {
                "name": name.strip(),
                "engine": engine,
                "model": model.strip() or None,
                "persona": role,
            }
            for name, engine, model, role in rows
        ]
        limits = {
            "maxRounds": self.rounds,
            "agentTimeoutMs": self.minutes * MINUTE_MS,
            "maxTurnsPerAgent": self.steps,
            "maxBudgetUsd": self.budget or None,
            "defaultPermissionMode": self.mode,
        }
        try:
            return Terms.model_validate(
                {"task": self.task, "agents": agents, "hold": self.hold} | limits
            )
        except ValidationError as error:
            raise Invalid("bad_request", " ".join(map(_in_words, error.errors()))) from None


def _in_words(mistake: ErrorDetails) -> str:
    match mistake["loc"]:
        case ("agents", int(index), field):
            return f"Councillor {index + 1}: {describe(mistake | {'loc': (field,)})}"
        case ("agents",):
            return describe(mistake | {"loc": ("Councillors",)})
    return describe(mistake)


@router.get("", dependencies=[signed_in])
async def councils_page(request: Request, regions: TheRegions) -> Response:
    return await show_page(request, regions, View(page="councils"))


@router.get("/new", dependencies=[owner_only])
async def dialog(request: Request, choices: TheChoices, roots: TheRoots) -> Response:
    return page(
        request,
        "councils/start.html",
        key=secrets.token_hex(8),
        usual=Terms(task="-"),
        engines=choices.among(engines.NAMES),
        modes=MODES,
        default_cwd=roots.default,
    )


@router.get("/new/seat", dependencies=[owner_only])
async def another_seat(request: Request, choices: TheChoices) -> Response:
    return page(request, "councils/seat.html", agent=None, engines=choices.among(engines.NAMES))


@router.post("", dependencies=[owner_only])
async def start(
    request: Request, form: Annotated[StartForm, Form()], chair: TheChair, roots: TheRoots
) -> Response:
    terms, project = form.terms(), await asyncio.to_thread(roots.directory, form.cwd.strip())
    council = await chair.start(terms, project, form.key, None, Surroundings())
    return go_to(request, f"/councils/{council.id}")
