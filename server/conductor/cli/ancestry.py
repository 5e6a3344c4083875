"""The processes above a command, and which agent among them is the nearest."""

import os
from collections.abc import Iterator

_PID_VARIABLES = {"claude": "CLAUDE_PID", "opencode": "OPENCODE_PID"}
_PTY_MAJOR = 136  # on Linux


class Process:
    def __init__(self, pid: int, parent: int, name: str, terminal: str) -> None:
        self.pid = pid
        self.parent = parent
        self.name = name.lstrip(".")
        self.terminal = terminal  # the controlling one, if it has one


def lineage(pid: int) -> Iterator[Process]:
    """That process and those above it, as far as they can be seen."""
    while pid > 1:
        try:
            process = _from_proc(pid) if os.path.isdir("/proc/self") else _from_ps(pid)
        except (OSError, ValueError):
            return
        yield process
        pid = process.parent


def nearest(agents: list[str]) -> str:
    """An agent that another has started inherits that one's variables too."""
    for process in lineage(os.getppid()) if len(agents) > 1 else ():
        for agent in agents:
            is_it = os.environ.get(_PID_VARIABLES.get(agent, "")) == str(process.pid)
            if is_it or process.name.startswith(agent):
                return agent
    return agents[0]


def _from_proc(pid: int) -> Process:
    with open(f"/proc/{pid}/stat", errors="replace") as file:
        head, _, tail = file.read().rpartition(")")
    _state, parent, _group, _session, device, *_ = tail.split()
    major, minor = os.major(int(device)), os.minor(int(device))
    terminal = f"pts/{minor}" if major == _PTY_MAJOR else f"tty{minor}" if major else ""
    return Process(pid, int(parent), head.partition("(")[2], terminal)


def _from_ps(pid: int) -> Process:
    import subprocess

    asking = ["/bin/ps", "-o", "ppid=,tty=,comm=", "-p", str(pid)]
    answer = subprocess.run(asking, capture_output=True, text=True, check=False).stdout
    parent, terminal, program = answer.split(maxsplit=2)
    return Process(pid, int(parent), os.path.basename(program.strip()), terminal.strip("?"))
