"""What `conductor notify` reports."""

import os
from typing import Literal

from mcp.server.mcpserver.exceptions import ToolError

from conductor.cli.reporting import Reporter
from conductor.errors import ConductorError
from conductor.reports import checked, located


def _send(**fields: object) -> None:
    if not (reporter := Reporter.from_environment()):
        raise ToolError("This is not a Conductor session, so there is nobody to tell.")
    try:
        reporter.send(located(checked(fields), os.curdir))
    except ConductorError as error:
        raise ToolError(error.message) from None


def report(
    event: Literal["progress", "artifact", "handoff", "tool_use", "tool_denied", "error", "file"],
    message: str = "",
    url: str = "",
    to: str = "",
    op: Literal["", "read", "edit", "write", "delete"] = "",
    path: str = "",
) -> str:
    """Put one line in the person's feed. An artifact takes a url; a handoff says whom it is to.

    A file takes an op and a path, absolute or from the session's directory.
    """
    _send(event=event, message=message, url=url, to=to, op=op, path=path)
    return "Reported."


def set_state(state: Literal["working", "needs_input", "done", "clear"], message: str = "") -> str:
    """Say what you are doing. Use needs_input only when you cannot go on without the person."""
    _send(state=state, message=message)
    return f"The state is {state}."


def ask(question: str, choices: list[str] | None = None) -> str:
    """Ask the person something, with up to 6 choices of up to 40 bytes, shown as buttons.

    This does not wait. Write the question in your reply too and end your turn: the answer comes as
    your next prompt.
    """
    _send(state="needs_input", message=question, choices=choices)
    return "Asked. End your turn now; the answer will be your next prompt."


TOOLS = (report, set_state, ask)
