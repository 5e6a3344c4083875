"""The Agents page, and its form for adding or changing one."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from conductor.agents import adapters
from conductor.agents.agent import Agent
from conductor.errors import ConductorError, Conflict, NotFound
from conductor.pages.agent_form import AgentForm
from conductor.pages.regions import TheRegions
from conductor.pages.rendering import page
from conductor.pages.replies import go_to, show_page
from conductor.pages.sign_in import signed_in
from conductor.pages.view import View
from conductor.serving.parts import TheCatalog, TheProbes, owner_only
from conductor.settings import validated

router = APIRouter(prefix="/agents")

Filled = Annotated[AgentForm, Form()]


@router.get("", dependencies=[signed_in])
async def agents_page(
    request: Request, regions: TheRegions, catalog: TheCatalog, probes: TheProbes
) -> Response:
    agents = list(catalog)
    rows = list(zip(agents, await probes.glance(agents), strict=True))
    return await show_page(request, regions, View(page="agents"), rows=rows, catalog=catalog)


@router.get("/form", dependencies=[owner_only])
async def form(request: Request, catalog: TheCatalog, agent: str = "") -> Response:
    found = catalog.find(agent)
    if agent and not found:
        raise NotFound("unknown_agent", "There is no such agent. It may have been deleted.")
    filled = AgentForm.of(found, catalog.saved_entry(agent)) if found else AgentForm(probe=True)
    names = {name: adapters.load(name).title for name in adapters.NAMES}
    return page(request, "dialogs/agent.html", form=filled, adapters=names)


@router.post("/check", dependencies=[owner_only])
async def check(request: Request, filled: Filled, probes: TheProbes) -> Response:
    """Only whether the program is there: nothing is run while it is still being typed."""
    try:
        agent = validated(Agent, {"id": "x", "command": filled.argv(), "probe": False}, "the form")
        finding = await probes.check(agent)
    except ConductorError:
        finding = None
    return page(request, "dialogs/agent-check.html", finding=finding)


@router.post("", dependencies=[owner_only])
async def save(request: Request, filled: Filled, catalog: TheCatalog) -> Response:
    if not filled.editing and catalog.find(filled.id):
        raise Conflict(
            "agent_exists", f'An agent has the id "{filled.id}". Edit that, or pick another.'
        )
    agent = await asyncio.to_thread(catalog.save, filled.entry(catalog.original(filled.id)))
    return go_to(request, "/agents", f"{agent.title} saved")


@router.post("/{agent_id}/{action}", dependencies=[owner_only])
def change(
    request: Request,
    agent_id: str,
    action: Literal["hide", "restore", "delete"],
    catalog: TheCatalog,
) -> Response:
    if action == "delete":
        catalog.delete(agent_id)
    else:
        catalog.set_hidden(agent_id, action == "hide")
    return go_to(request, "/agents")
