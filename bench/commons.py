"""What `commons check` and the edit hook cost in a crowded commons: `python -m bench.commons`."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.attention import RUNS, show
from tests.support.commons import Visitor, new_repository
from tests.support.server import CONDUCTOR, Server

PARTICIPANTS, CLAIMS_EACH = 50, 20
CHECK = [CONDUCTOR, "commons", "check"]
EDIT = {"session_id": "agent0", "tool_name": "Edit", "tool_input": {"file_path": "free/a.py"}}

# Each with its exit code.
COMMANDS = {
    "python -c pass": ([sys.executable, "-c", "pass"], 0),
    "check, clear": ([*CHECK, "free/a.py"], 0),
    "check, a conflict": ([*CHECK, "src/area7/part3/a.py"], 1),
    "hook pre-edit": ([CONDUCTOR, "commons", "hook", "pre-edit"], 0),
}


def crowd(server: Server, checkout: Path) -> None:
    for number in range(PARTICIPANTS):
        agent = Visitor(server, checkout, f"agent{number}")
        agent.post("task", intent=f"Rework area {number}")
        for part in range(CLAIMS_EACH):
            agent.claim(f"src/area{number}/part{part}/**/*.py", "to rework it")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        checkout = new_repository(server.start()).path
        crowd(server, checkout)
        env = server.env | {"CONDUCTOR_COMMONS_SESSION": "agent0"}
        how = {"cwd": checkout, "env": env, "input": json.dumps(EDIT).encode()}
        times = {name: [] for name in COMMANDS}
        for _ in range(RUNS):
            for name, (command, status) in COMMANDS.items():
                start = time.perf_counter()
                ran = subprocess.run(command, capture_output=True, check=False, **how)
                times[name].append(time.perf_counter() - start)
                assert (ran.returncode, ran.stderr) == (status, b""), ran
    bare = statistics.median(times["python -c pass"])
    for name, seconds in times.items():
        show(name, seconds, f"{statistics.median(seconds) / bare:.2f}x")


if __name__ == "__main__":
    main()
