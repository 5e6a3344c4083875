"""Where a command runs: under which agent, and in which directory."""

import os

from conductor.cli import ancestry
from conductor.errors import Invalid
from conductor.paths import absolute

_SESSION_VARIABLES = {
    "claude": "CLAUDE_CODE_SESSION_ID",
    "codex": "CODEX_THREAD_ID",
    "opencode": "OPENCODE_SESSION_ID",
}

UMASK = os.umask(0o077)  # it can be read only by setting it, so this is done before any thread runs
os.umask(UMASK)


def new_key() -> str:
    return os.urandom(12).hex()


def directory(text: str) -> str:
    try:
        path = str(absolute(text))
    except FileNotFoundError:
        raise Invalid("cwd_missing", "The current directory has been removed.") from None
    data = os.fsencode(path)
    if (shown := data.decode(errors="replace")).encode() != data:
        raise Invalid("bad_path", f"The name {shown} is not UTF-8. Rename it.")
    return shown


def address() -> str:
    """That of the nearest agent above this process. Empty in a plain shell."""
    sessions = {
        agent: session
        for agent, variable in _SESSION_VARIABLES.items()
        if (session := os.environ.get(variable))
    }
    if not sessions:
        return ""
    agent = ancestry.nearest(list(sessions))
    server = os.environ.get("OPENCODE_SERVER_URL") if agent == "opencode" else None
    return f"{agent}:{sessions[agent]}" + (f"@{server}" if server else "")
