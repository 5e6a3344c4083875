"""Named sessions and the inbox. Each tool answers with the API's JSON."""

import json
import os
from collections.abc import Callable
from typing import Any, Literal

from mcp.server.mcpserver.exceptions import ToolError

from conductor.cli.client import Client
from conductor.cli.mcp.calling import call
from conductor.cli.mcp.conclave import WAIT_S, delivering
from conductor.cli.named import Named
from conductor.protocol import Message


async def _ask(request: Callable[[Named], Message]) -> str:
    return json.dumps(await call(lambda: request(Named(Client(None)))), ensure_ascii=False)


async def _turn(name: str, route: str, body: Message, timeout_s: float) -> str:
    named = Named(Client(None))
    result = await delivering(lambda show: named.turn(name, route, body, timeout_s, show))
    return json.dumps(result, ensure_ascii=False)


def _own(session: str | None) -> str:
    if not (name := session or os.environ.get("CONDUCTOR_SESSION_ID")):
        raise ToolError("This is not a Conductor session, so name one in `session`.")
    return name


async def session_start(
    name: str,
    engine: Literal["claude", "codex", "opencode", "gemini", "cursor"] = "claude",
    cwd: str = ".",
    options: dict[str, Any] | None = None,
) -> str:
    """Make a named headless session. Options are such as model, permissionMode and maxBudget."""
    return await _ask(lambda named: named.start(name, engine, cwd, options or {}))


async def session_send(name: str, message: str, timeout_seconds: float = WAIT_S) -> str:
    """Give a named session a turn, and get its answer. After a timeout, see session_status."""
    return await _turn(name, "turns", {"message": message}, timeout_seconds)


async def session_switch(name: str, options: dict[str, Any]) -> str:
    """Change its model, allowedTools, disallowedTools or another option for later turns."""
    return await _ask(lambda named: named.switch(name, options))


async def session_stop(name: str) -> str:
    """End a session that you started."""
    return await _ask(lambda named: named.stop(name, children=True))


async def session_list() -> str:
    """The headless sessions that you started."""
    return await _ask(Named.all)


async def session_status(name: str, turn: int | None = None) -> str:
    """A headless session's options, cost and latest result, or that of `turn`."""
    return await _ask(lambda named: named.status(name, turn))


async def session_grep(name: str, pattern: str, limit: int = 50) -> str:
    """Search a headless session's transcript with a regular expression."""
    return await _ask(lambda named: named.grep(name, pattern, limit))


async def session_compact(name: str, summary: str = "") -> str:
    """Have a Claude Code session shorten its conversation, keeping what `summary` says."""
    return await _turn(name, "compact", {"summary": summary}, WAIT_S)


async def team_list(session: str | None = None) -> str:
    """The sessions that you can message."""
    own = _own(session)
    return await _ask(lambda named: named.any_kind(own, "GET", "/team"))


async def team_send(to: str, message: str, summary: str = "", session: str | None = None) -> str:
    """Message a session by its name, or all of them with "*". A busy one gets it afterwards."""
    own = _own(session)
    return await _ask(lambda named: named.team_send(own, to, message, summary))


async def inbox(session: str | None = None) -> str:
    """Take the messages that wait for you now, rather than after your turn."""
    own = _own(session)

    def take(named: Named) -> Message:
        messages = named.inbox(own, read_too=False)
        named.mark_read(own, messages)
        return messages

    return await _ask(take)


TOOLS = (
    *(session_start, session_send, session_switch, session_stop, session_list, session_status),
    *(session_grep, session_compact, team_list, team_send, inbox),
)
