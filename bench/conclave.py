"""`conclave` beside agent-conclave, with the real Claude Code and the mock model.

Run it as `make bench-conclave` does, where only loopback can be reached.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from bench.attention import show
from tests.support import real_agents
from tests.support.model_mock import ModelMock
from tests.support.offline import interfaces_up

RUNS = 30
CACHE = Path(__file__).parents[1] / ".cache"
PROGRAMS = {
    "ours": Path(sys.executable).with_name("conclave"),
    "agent-conclave": CACHE / "agent-conclave/bin/conclave",
}


def run(program: Path, env: dict[str, str], *arguments: str) -> str:
    quiet = {"stdin": subprocess.DEVNULL, "text": True}
    return subprocess.check_output([program, *arguments], env=env, cwd=env["HOME"], **quiet)


def spawn_and_wait(program: Path, env: dict[str, str]) -> None:
    said = run(program, env, "spawn", "--harness", "claude", "SAY hi")
    if said.startswith("SPAWNED"):
        said = run(program, env, "wait", said.split()[1].removeprefix("id="))
    assert said.endswith("\nhi\n"), said


def list_children(program: Path, env: dict[str, str]) -> None:
    assert run(program, env, "list").count("\n") == RUNS + 1


def compare(title: str, work, env: dict[str, str]) -> None:
    """The two take turns, after one run each that is not counted."""
    times = {name: [] for name in PROGRAMS}
    for _ in range(RUNS + 1):
        for name, program in PROGRAMS.items():
            start = time.perf_counter()
            work(program, env)
            times[name].append(time.perf_counter() - start)
    theirs = statistics.median(times["agent-conclave"][1:])
    for name, (_, *seconds) in times.items():
        show(f"{title}, {name} ", seconds, f"{statistics.median(seconds) / theirs:.2f}x")


def main() -> None:
    assert interfaces_up() == {"lo"}, __doc__
    with tempfile.TemporaryDirectory() as home, ModelMock() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        path = f"{CACHE}/agents/node_modules/.bin:{Path(shutil.which('node')).parent}:/usr/bin:/bin"
        env = real_agents.configure(Path(home), model.url, [home])
        env |= {"HOME": home, "PATH": path, "LANG": "C.UTF-8"}
        try:
            compare("spawn + wait", spawn_and_wait, env)
            compare("list", list_children, env)
        finally:
            run(PROGRAMS["ours"].with_name("conductor"), env, "shutdown", "--sessions")


if __name__ == "__main__":
    main()
