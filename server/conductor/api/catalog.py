"""What can be launched, and where."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import ConfigDict, Field

from conductor.agents.agent import Agent
from conductor.agents.catalog import Catalog, Source, masked
from conductor.agents.probes import Finding, Verdict
from conductor.api.bodies import Answer
from conductor.errors import Conflict, Unavailable
from conductor.serving.parts import TheCatalog, TheProbes, TheRoots, owner_only
from conductor.settings import validated
from conductor.workspace import git
from conductor.workspace.worktrees import place_of

router = APIRouter(tags=["catalog"], dependencies=[owner_only])

Entry = Annotated[dict[str, Any], Body(description="An agent, as in `catalog.agents`.")]

# What a listing adds to an entry. A client may send it back with the rest.
_OURS = ("available", "identity", "source")


class Identity(Answer):
    verdict: Verdict
    version: str
    message: str


class Check(Answer):
    available: bool
    identity: Identity


class AgentAnswer(Check):
    """With the rest of its entry. The values of `env` are masked."""

    model_config = ConfigDict(extra="allow")

    id: str
    name: str
    description: str = ""
    command: list[str]
    allow_args: bool = False
    icon: str = "i-lucide-bot"
    site: str | None = None
    source: Source


class CatalogAnswer(Answer):
    agents: list[AgentAnswer]
    hidden: list[AgentAnswer] = Field([])


class Directory(Answer):
    path: str
    git: git.Kind | None


class Directories(Answer):
    directories: list[Directory]


class GitCheck(Answer):
    path: str
    worktrees: bool = Field(description="Whether a launch here could have worktrees.")
    branch: str | None = None
    message: str = Field(default="", description="Why it could not.")


def _check(finding: Finding) -> dict[str, Any]:
    identity = Identity(verdict=finding.verdict, version=finding.version, message=finding.words)
    return {"available": finding.available, "identity": identity}


def _answer(catalog: Catalog, agent: Agent, finding: Finding) -> AgentAnswer:
    ours = {"name": agent.title, "source": catalog.source(agent.id)}
    return AgentAnswer.model_validate(masked(agent) | _check(finding) | ours)


@router.get("/catalog")
async def list_agents(catalog: TheCatalog, probes: TheProbes) -> CatalogAnswer:
    """The agents, whether each one's program is installed, and which version it is."""
    agents = [*catalog, *catalog.hidden]
    findings = await probes.glance(agents)
    answers = [
        _answer(catalog, *pair)
        for pair in zip(agents, findings, strict=True)
        if catalog.find(pair[0].id)
    ]
    hidden = {agent.id for agent in catalog.hidden}
    return CatalogAnswer(
        agents=[answer for answer in answers if answer.id not in hidden],
        hidden=[answer for answer in answers if answer.id in hidden],
    )


@router.post("/catalog")
async def save_agent(entry: Entry, catalog: TheCatalog, probes: TheProbes) -> AgentAnswer:
    """Add an agent, or replace the one with its id. An `env` value of `***` stays as it is."""
    given = {key: value for key, value in entry.items() if key not in _OURS}
    agent = await asyncio.to_thread(catalog.save, given)
    return _answer(catalog, agent, await probes.check(agent))


@router.post("/catalog/check")
async def check_agent(entry: Entry, probes: TheProbes) -> Check:
    """Whether a `command` is installed, and with an `adapter`, whether it is that agent."""
    given = {key: entry[key] for key in ("command", "adapter", "probe") if key in entry}
    return Check(**_check(await probes.check(validated(Agent, given | {"id": "x"}, "the agent"))))


@router.delete("/catalog/{agent_id}", status_code=204)
def delete_agent(agent_id: str, catalog: TheCatalog) -> None:
    """Delete a saved agent, which brings back any that it replaced. Any other is hidden."""
    catalog.delete(agent_id)


@router.post("/catalog/{agent_id}/hide", status_code=204)
def hide_agent(agent_id: str, catalog: TheCatalog) -> None:
    """Stop offering an agent. Its running sessions go on."""
    catalog.set_hidden(agent_id, True)


@router.post("/catalog/{agent_id}/unhide", status_code=204)
def unhide_agent(agent_id: str, catalog: TheCatalog) -> None:
    """Offer a hidden agent again, as it was."""
    catalog.set_hidden(agent_id, False)


@router.get("/paths")
def complete_path(roots: TheRoots, path: str = "") -> Directories:
    """The directories whose path begins with `path`; without it, the allowed roots."""
    return Directories(directories=[Directory(**found._asdict()) for found in roots.complete(path)])


@router.get("/git/check")
def check_repository(roots: TheRoots, cwd: str = "", path: str = "") -> GitCheck:
    """Whether the directory `cwd`, or `path`, is in a repository that can have worktrees."""
    directory = roots.directory(cwd or path)
    try:
        source = place_of(directory).source
    except (Conflict, Unavailable) as obstacle:
        return GitCheck(path=str(directory), worktrees=False, message=obstacle.message)
    return GitCheck(path=str(directory), worktrees=True, branch=git.branch(source))
