"""The variables by which a process knows which agent it runs under."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

_IDENTITY = """
    CONDUCTOR_SESSION_ID CONDUCTOR_AGENT CONDUCTOR_NOTIFY_* CONCLAVE_* AI_AGENT
    CONDUCTOR_CREW CONDUCTOR_RUN CONDUCTOR_MEMBER CONDUCTOR_COMMONS_SESSION
    CLAUDECODE CLAUDE_PID CLAUDE_EFFORT CLAUDE_CODE_SESSION_ID CLAUDE_CODE_SESSION_ATTENDED
    CLAUDE_CODE_CHILD_* CLAUDE_CODE_STARTER_* CLAUDE_CODE_EXECPATH
    CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_SSE_PORT CLAUDE_CODE_MESSAGING_*
    CODEX_THREAD_ID CODEX_SESSION_ID CODEX_CI CODEX_SANDBOX*
    OPENCODE OPENCODE_PID OPENCODE_SESSION_ID OPENCODE_RUN_ID OPENCODE_SERVER_URL
    PI_SESSION_* COPILOT_AGENT_SESSION_ID
""".split()  # noqa: SIM905


def without_identity(environ: Mapping[str, str]) -> dict[str, str]:
    """A child that saw these would take itself for its launcher, and get that one's secrets."""
    return {
        name: value
        for name, value in environ.items()
        if not any(fnmatchcase(name, pattern) for pattern in _IDENTITY)
    }


def handed_down(environ: Mapping[str, str]) -> dict[str, str]:
    """A caller's environment for its child, without its keys to Conductor or to its own agent."""
    return {
        name: value
        for name, value in without_identity(environ).items()
        if name == "CONDUCTOR_CONFIG" or not name.startswith(("CONDUCTOR_", "OPENCODE_SERVER_"))
    }
