"""What `conductor crew` does."""

from collections.abc import Callable
from typing import Any, Literal

from mcp.server.mcpserver.exceptions import ToolError

from conductor.cli import crew
from conductor.cli.mcp.calling import call
from conductor.cli.reporting import OUTSIDE
from conductor.protocol import Message


async def _inside(request: Callable[[], Message]) -> Message:
    if not crew.in_a_session():
        raise ToolError(OUTSIDE)
    return await call(request)


async def form_crew(
    name: str,
    members: list[dict[str, Any]],
    goal: str = "",
    isolation: Literal["worktree", "shared"] = "shared",
    self: str | None = None,
    open: bool = False,  # noqa: A002
) -> str:
    """Launch a team of up to 12 agents in your directory. `self` names the member that you become.

    A member is {"name", "agentId": "claude" | "codex" | …, "prompt", "start"}. In a prompt, $GOAL
    is the goal. "start" is {"when": "immediately" | "manual"} or {"when": "after", "member": NAME},
    which waits for the end of that member's turn. `open` offers the person the run's page.
    """
    plan = {"name": name, "goal": goal, "isolation": isolation, "members": members}
    return crew.described(await _inside(lambda: crew.form(plan, self, offer=open)))


async def add_member(
    name: str,
    agentId: str,  # noqa: N803 (as in form_crew's members)
    prompt: str = "",
    start: dict[str, str] | None = None,
    args: list[str] | None = None,
) -> str:
    """Add one agent to your run. `start` is as in form_crew, and left out means at once."""
    member = {"name": name, "agentId": agentId, "prompt": prompt, "start": start, "args": args}
    return crew.described(await _inside(lambda: crew.ask("POST", "run/members", member)))


async def run_status() -> str:
    """Your run, and each member's agent, status, state and branch."""
    return crew.described(await _inside(lambda: crew.ask("GET", "run")))


async def link(ttl: str = "2h", label: str = "") -> str:
    """Make a link with which anyone can watch your terminal, but not type, for a day at most."""
    return str((await _inside(lambda: crew.link(ttl, label)))["url"])


TOOLS = (form_crew, add_member, run_status, link)
