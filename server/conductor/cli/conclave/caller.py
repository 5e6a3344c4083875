"""Where a command runs: under which agent, and in which directory."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from conductor.errors import Invalid
from conductor.paths import absolute

_SESSION_VARIABLES = {
    "claude": "CLAUDE_CODE_SESSION_ID",
    "codex": "CODEX_THREAD_ID",
    "opencode": "OPENCODE_SESSION_ID",
}
_PID_VARIABLES = {"claude": "CLAUDE_PID", "opencode": "OPENCODE_PID"}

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
    agent = _nearest(list(sessions))
    server = os.environ.get("OPENCODE_SERVER_URL") if agent == "opencode" else None
    return f"{agent}:{sessions[agent]}" + (f"@{server}" if server else "")


def _nearest(agents: list[str]) -> str:
    """An agent that another has started inherits that one's variables too."""
    for pid, name in _ancestors() if len(agents) > 1 else ():
        for agent in agents:
            is_it = os.environ.get(_PID_VARIABLES.get(agent, "")) == str(pid)
            if is_it or name.lstrip(".").startswith(agent):
                return agent
    return agents[0]


def _ancestors() -> Iterator[tuple[int, str]]:
    pid = os.getppid()
    with suppress(OSError, ValueError):
        while pid > 1:
            parent, name = _parent_and_name(pid)
            yield pid, name
            pid = parent


def _parent_and_name(pid: int) -> tuple[int, str]:
    with suppress(FileNotFoundError):
        head, _, tail = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")
        return int(tail.split()[1]), head.partition("(")[2]
    import subprocess

    asking = ["/bin/ps", "-o", "ppid=,comm=", "-p", str(pid)]
    answer = subprocess.run(asking, capture_output=True, text=True, check=False).stdout
    parent, program = answer.split(maxsplit=1)
    return int(parent), Path(program.strip()).name
