"""`conductor mcp`: reporting as MCP tools, for an agent whose shell is sandboxed or must ask."""

from argparse import Namespace
from typing import Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from conductor import __version__
from conductor.cli.reporting import Reporter
from conductor.errors import ConductorError
from conductor.reports import checked

server = MCPServer(
    "conductor",
    version=__version__,
    instructions="You run in Conductor, where a person watches many agents at once. "
    "These tools tell them about your work without their having to read your terminal.",
    log_level="WARNING",
)


def _send(**fields: object) -> None:
    if not (reporter := Reporter.from_environment()):
        raise ToolError("This is not a Conductor session, so there is nobody to tell.")
    try:
        reporter.send(checked(fields))
    except ConductorError as error:
        raise ToolError(error.message) from None


@server.tool()
def report(
    event: Literal["progress", "artifact", "handoff", "tool_use", "tool_denied", "error"],
    message: str = "",
    url: str = "",
    to: str = "",
) -> str:
    """Put one line in the person's feed. An artifact takes a url; a handoff says whom it is to."""
    _send(event=event, message=message, url=url, to=to)
    return "Reported."


@server.tool()
def set_state(state: Literal["working", "needs_input", "done", "clear"], message: str = "") -> str:
    """Say what you are doing. Use needs_input only when you cannot go on without the person."""
    _send(state=state, message=message)
    return f"The state is {state}."


@server.tool()
def ask(question: str, choices: list[str] | None = None) -> str:
    """Ask the person something, with up to 6 choices of up to 40 bytes, shown as buttons.

    This does not wait. Write the question in your reply too and end your turn: the answer comes as
    your next prompt.
    """
    _send(state="needs_input", message=question, choices=choices)
    return "Asked. End your turn now; the answer will be your next prompt."


def run(options: Namespace) -> int:
    server.run()
    return 0
