"""The Launch dialog."""

import shlex
from collections.abc import Container
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Depends, Form, Request, Response
from pydantic import BaseModel, BeforeValidator, Field

from conductor.agents.agent import MAX_ARGUMENTS, Agent
from conductor.agents.recipes import Argument
from conductor.errors import ConductorError
from conductor.hub.preparation import Order
from conductor.pages.rendering import page
from conductor.pages.replies import go_to
from conductor.protocol import MAX_NAME_CHARS
from conductor.serving.addresses import reach
from conductor.serving.parts import (
    TheAddresses,
    TheCatalog,
    TheLauncher,
    TheProbes,
    TheRoots,
    TheSessions,
    TheVoice,
    TheWorktrees,
    owner_only,
)
from conductor.transport.endpoints import in_the_clear

router = APIRouter(prefix="/launch", dependencies=[owner_only])


def shell_words(lines: list[str]) -> list[str]:
    """Split as a shell would, though no shell ever sees them."""
    if not all(isinstance(line, str) for line in lines):
        raise ValueError("must be text, not a file")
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


class Choices(NamedTuple):
    """The catalog, by whether the server has each agent."""

    installed: list[Agent]
    missing: list[Agent]
    doubts: dict[str, str]  # by id: why the program may be another than the agent

    @property
    def first(self) -> str:
        """A shell comes last, since it would run a prompt."""
        agents = sorted(self.installed, key=lambda agent: agent.is_plain) + self.missing
        return agents[0].id if agents else ""

    def among(self, ids: Container[str]) -> list[tuple[Agent, bool]]:
        """Each with whether the server has it, and those that it has first."""
        return [(a, a in self.installed) for a in self.installed + self.missing if a.id in ids]

    def find(self, agent_id: str) -> Agent | None:
        return next((a for a in self.installed + self.missing if a.id == agent_id), None)


async def _choices(catalog: TheCatalog, probes: TheProbes) -> Choices:
    agents, choices = list(catalog), Choices([], [], {})
    for agent, finding in zip(agents, await probes.glance(agents), strict=True):
        (choices.installed if finding.available else choices.missing).append(agent)
        if finding.verdict == "mismatch":
            choices.doubts[agent.id] = finding.words
    return choices


TheChoices = Annotated[Choices, Depends(_choices)]


@router.get("")
async def dialog(
    request: Request,
    choices: TheChoices,
    launcher: TheLauncher,
    roots: TheRoots,
    sessions: TheSessions,
    agent: str = "",
) -> Response:
    wanted = agent or next((s.profile.agent_id for s in reversed(list(sessions))), None)
    return page(
        request,
        "dialogs/launch.html",
        agents=choices.installed,
        missing=choices.missing,
        chosen=next((a for a in choices.installed if a.id == wanted), None),
        yolo=launcher.settings.yolo,
        default_cwd=roots.default,
        remote=reach(str(request.base_url)) != "computer",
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
    by: TheVoice,
) -> Response:
    cwd = form.cwd.strip()
    order = Order(
        form.agent, form.name, cwd, form.arguments, yolo=form.yolo, prompt=form.prompt, by=by
    )
    session = await (worktrees if form.worktree else launcher).launch(order)
    return go_to(request, f"/sessions/{session.id}")


@router.post("/command")
async def host_command(
    request: Request,
    form: Annotated[LaunchForm, Form()],
    catalog: TheCatalog,
    addresses: TheAddresses,
) -> Response:
    """What to run on one's own computer instead."""
    agent, base = catalog.get(form.agent), addresses.link_base(request)
    pattern = agent.signal.pattern if agent.signal else None
    flags = {"--server": base, "--name": form.name.strip(), "--signal-pattern": pattern}
    words = ["conductor", "host", *(word for pair in flags.items() if pair[1] for word in pair)]
    insecure = ["--insecure"] if in_the_clear(base) else []
    command = shlex.join([*map(str, words), *insecure, "--", *agent.command, *form.arguments])
    return page(request, "dialogs/host-command.html", command=command, insecure=insecure)
