"""The Launch dialog."""

import asyncio
import shlex
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel, BeforeValidator, Field

from conductor.agents.catalog import MAX_ARGUMENTS, Argument
from conductor.agents.environment import is_installed
from conductor.errors import ConductorError
from conductor.hub.launcher import Order
from conductor.pages.rendering import page
from conductor.pages.workbench import go_to
from conductor.protocol import MAX_NAME_CHARS
from conductor.serving.parts import TheCatalog, TheLauncher, TheRoots, TheSessions, owner_only

router = APIRouter(prefix="/launch", dependencies=[owner_only])


def _words(lines: list[str]) -> list[str]:
    """Split as a shell would, though no shell ever sees them."""
    try:
        return [word for line in lines for word in shlex.split(line)]
    except ValueError:
        raise ValueError("has a quote or a backslash that is not closed") from None


class LaunchForm(BaseModel):
    agent: str
    name: str = Field("", max_length=MAX_NAME_CHARS)
    cwd: Argument = ""
    arguments: Annotated[list[Argument], BeforeValidator(_words)] = Field(
        [], max_length=MAX_ARGUMENTS
    )


@router.get("")
async def dialog(
    request: Request, catalog: TheCatalog, roots: TheRoots, sessions: TheSessions
) -> Response:
    installed = await asyncio.to_thread(lambda: [agent for agent in catalog if is_installed(agent)])
    missing = [agent for agent in catalog if agent not in installed]
    last = next((session.profile for session in reversed(list(sessions))), None)
    return page(
        request,
        "dialogs/launch.html",
        agents=installed,
        missing=missing,
        chosen=next((a for a in installed if last and a.id == last.agent_id), None),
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
    request: Request, form: Annotated[LaunchForm, Form()], launcher: TheLauncher
) -> Response:
    session = await launcher.launch(Order(form.agent, form.name, form.cwd.strip(), form.arguments))
    return go_to(request, f"/sessions/{session.id}")
