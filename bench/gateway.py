"""Time to first text through /v1, beside the engine's own, with the real agents and the mock model.

Run it as `make bench-gateway` does, where only loopback can be reached.
"""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from bench.attention import show
from conductor.agents import engines
from tests.support import real_agents
from tests.support.gateway import Chatter
from tests.support.model_mock import ModelMock
from tests.support.offline import interfaces_up
from tests.support.server import Server

CACHE = Path(__file__).parents[1] / ".cache"
PROMPT = "SAY hi"
SETTLE_S = 0.2  # for what a run leaves to be done, which would count against the next

# The least with which each streams in the endpoint's permission mode, and how it resumes.
COMMANDS = {
    "claude": (
        "claude -p --verbose --output-format stream-json --include-partial-messages "
        "--permission-mode=acceptEdits",
        "--resume",
    ),
    "codex": ("codex exec --sandbox workspace-write --json --skip-git-repo-check", "resume"),
    "opencode": ("opencode run --format json", "--session"),
}


def directly(server: Server, engine: str, conversation: str) -> tuple[float, str]:
    """The seconds until its first text, and the id of its conversation."""
    command, resume = COMMANDS[engine]
    argv = (
        command.split() + [resume, conversation] * bool(conversation) + ["-"] * (engine == "codex")
    )
    reader, seconds = engines.load(engine).reader({}), None
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    env = server.env | {"PWD": str(server.project)}
    start = time.perf_counter()
    with subprocess.Popen(argv, cwd=server.project, env=env, **pipes) as process:
        process.stdin.write(PROMPT.encode())
        process.stdin.close()
        for line in process.stdout:
            reader.feed(line)
            if seconds is None and any(entry.kind == "text" for entry in reader.entries):
                seconds = time.perf_counter() - start
    assert reader.verdict(process.returncode, "") == (True, "hi"), reader.entries
    return seconds, reader.conversation


def through_v1(chatter: Chatter, engine: str, chat: str | None) -> float:
    start = time.perf_counter()
    pieces = chatter.pieces(PROMPT, model=engine, chat=chat)
    first, seconds = next(pieces), time.perf_counter() - start
    assert first + "".join(pieces) == "hi"
    return seconds


def compare(chatter: Chatter, engine: str, runs: int, *, going_on: bool) -> None:
    """The two take turns, after one run each that is not counted."""
    own, ours, conversation = [], [], ""
    for _ in range(runs + 1):
        seconds, conversation = directly(chatter.server, engine, conversation * going_on)
        own.append(seconds)
        time.sleep(SETTLE_S)
        ours.append(through_v1(chatter, engine, engine if going_on else None))
        time.sleep(SETTLE_S)
    del own[0], ours[0]
    added = statistics.median(ours) - statistics.median(own)
    allowed = max(0.1 * statistics.median(own), 0.05)
    verdict = "met" if added <= allowed else "MISSED"
    print(f"{engine}, {'a later turn' if going_on else 'a new conversation'}")
    show("the program itself", own)
    show("through /v1", ours, f"{1000 * added:+.0f} ms, of {1000 * allowed:.0f} allowed: {verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=COMMANDS, action="append", help="default: all")
    parser.add_argument("--runs", type=int, default=30)
    options = parser.parse_args()
    if options.runs < 2:
        parser.error("--runs must be at least 2")
    assert interfaces_up() == {"lo"}, __doc__
    with tempfile.TemporaryDirectory() as name, ModelMock() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        home = Path(name, "home")
        path = f"{CACHE}/agents/node_modules/.bin:{Path(shutil.which('node')).parent}:/usr/bin:/bin"
        env = real_agents.configure(home, model.url, [str(home / "project")]) | {"PATH": path}
        server = Server(Path(name), config={"openai": {"rateLimit": 0}}, env=env)
        subprocess.run(["git", "init", "-q", server.project], env=server.env, check=True)
        with server.start(), Chatter(server) as chatter:
            for engine in options.engine or COMMANDS:
                for going_on in (False, True):
                    compare(chatter, engine, options.runs, going_on=going_on)


if __name__ == "__main__":
    main()
