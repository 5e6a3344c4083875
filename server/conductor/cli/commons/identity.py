"""All that a command can find out of who runs it. The server decides whom that makes it."""

import os

from conductor.cli import ancestry

GIVEN = "CONDUCTOR_COMMONS_SESSION"

# Each harness: the variables that hold its own id for a session, then others that only it sets.
_HARNESSES = {
    "claude": (("CLAUDE_CODE_SESSION_ID",), ("CLAUDECODE",)),
    "codex": (("CODEX_THREAD_ID",), ("CODEX_CI",)),
    "opencode": (("OPENCODE_SESSION_ID", "OPENCODE_RUN_ID"), ("OPENCODE",)),
    "pi": (("PI_SESSION_ID",), ()),
    "copilot": (("COPILOT_AGENT_SESSION_ID",), ()),
}
_PROGRAMS = (*_HARNESSES, "aider", "amp", "cursor-agent", "gemini", "goose")


def rungs(given: str = "", native: str = "", harness: str = "") -> dict[str, str]:
    """As the API's query. A hook and a tool call are told the harness's id, and pass it in."""
    signalled = [name for name, (ids, signs) in _HARNESSES.items() if _first(*ids, *signs)]
    harness = harness or (ancestry.nearest(signalled) if signalled else "")
    found = {
        "session": given.strip() or _first(GIVEN).strip(),  # an .env file may have CRLF
        "harnessSession": native or _first(*_HARNESSES.get(harness, ((),))[0]),
        "conductorSession": _first("CONDUCTOR_SESSION_ID"),
    }
    if not any(found.values()):
        found["terminal"] = _terminal()
    if not (harness or found["conductorSession"]):
        above = ancestry.lineage(os.getppid())
        harness = next((process.name for process in above if process.name in _PROGRAMS), "")
    return found | {"harness": harness}


def _first(*variables: str) -> str:
    return next(filter(None, map(os.environ.get, variables)), "")


def _terminal() -> str:
    """With its session leader, since the next window may get the same number."""
    for process in ancestry.lineage(os.getpid()):
        try:
            if process.terminal:
                return f"{process.terminal}@{os.getsid(process.pid)}"
        except OSError:
            break
    return ""
