"""The Launch dialog."""

import shlex
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel, BeforeValidator, Field

from conductor.agents.agent import MAX_ARGUMENTS
from conductor.agents.recipes import Argument
from conductor.errors import ConductorError
from conductor.hub.preparation import Order
from conductor.pages.rendering import page
from conductor.pages.workbench import go_to
from conductor.protocol import MAX_NAME_CHARS
from conductor.serving.parts import (
    TheCatalog,
    TheLauncher,
    TheProbes,
    TheRoots,
    TheSessions,
    TheWorktrees,
    owner_only,
)

router = APIRouter(prefix="/launch", dependencies=[owner_only])


def shell_words(lines: list[str]) -> list[str]:
    """Split as a shell would, though no shell ever sees them."""
    try:
        return [word for line in lines for word in shlex.split(line)]
    except ValueError:
        raise ValueError("has a quote or a backslash that is not closed") from None


class LaunchForm(BaseModel):
    agent: str
    name: str = Field("", max_length=MAX_NAME_CHARS)
    cwd: Argument = ""
    prompt: str = ""
    yolo: bool = False
    worktree: bool = False
    arguments: Annotated[list[Argument], BeforeValidator(shell_words)] = Field(
        [], max_length=MAX_ARGUMENTS
    )


@router.get("")
async def dialog(
    request: Request,
    catalog: TheCatalog,
    probes: TheProbes,
    launcher: TheLauncher,
    roots: TheRoots,
    sessions: TheSessions,
    agent: str = "",
) -> Response:
    agents = list(catalog)
    findings = await probes.glance(agents)
    installed = [a for a, finding in zip(agents, findings, strict=True) if finding.available]
    wanted = agent or next((s.profile.agent_id for s in reversed(list(sessions))), None)
    return page(
        request,
        "dialogs/launch.html",
        agents=installed,
        missing=len(agents) - len(installed),
        chosen=next((a for a in installed if a.id == wanted), None),
        yolo=launcher.settings.yolo,
        default_cwd=roots.default,
    )


@router.get("/directories")
def directories(request: Request, roots: TheRoots, cwd: str = "") -> Response:
    try:
        found, problem = roots.complete(cwd.strip()), None
    except ConductorError as error:
        found, problem = [], error.message
    return page(request, "dialogs/directories.html", directories=found, problem=problem)


@router.post("")
async def launch(
    request: Request,
    form: Annotated[LaunchForm, Form()],
    launcher: TheLauncher,
    worktrees: TheWorktrees,
) -> Response:
    order = Order(
        form.agent, form.name, form.cwd.strip(), form.arguments, yolo=form.yolo, prompt=form.prompt
    )
    session = await (worktrees if form.worktree else launcher).launch(order)
    return go_to(request, f"/sessions/{session.id}")
