"""How soon a full crew runs, and what that does to another session: `python -m bench.crews`.

Each round has a fresh server, and the crew and plain git take turns to go first. A round takes
0.5 GB of the disk until all are over.
"""

import argparse
import asyncio
import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter as now

import httpx
import uvloop

from bench.adapters import Adapter, Conductor
from bench.harness import Server, read_until
from bench.scenarios import keystrokes, start_echoing
from bench.termbench import report

MEMBERS = 12
FILES = 5000
STUB_AGENT = Path(__file__).parents[1] / "tests/support/stub_agent.py"


def git(repository: Path, *arguments: str) -> None:
    who = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    env = {"HOME": str(repository.parent), "PATH": os.environ["PATH"]}
    command = ["git", "-C", repository, *who, *arguments]
    subprocess.run(command, env=env, stdout=subprocess.DEVNULL, check=True)


def make_repository(path: Path, files: int = FILES) -> None:
    """Seeded text files of about 4 KB, 50 to a directory, packed as after a clone."""
    rng = random.Random(1)
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(2000)]
    for number in range(files):
        file = path / f"part{number // 50}/file{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(" ".join(rng.choices(words, k=10)) + "\n" for _ in range(60)))
    git(path, "init", "-q", "-b", "main")
    git(path, "add", ".")
    git(path, "-c", "gc.auto=0", "commit", "-qm", "Begin")
    git(path, "gc", "-q")


def plain_worktrees(repository: Path, home: Path) -> float:
    os.sync()
    start = now()
    for number in range(MEMBERS):
        branch = f"{home.name}/m{number}"
        git(repository, "worktree", "add", "-q", "-b", branch, str(home / f"m{number}"), "HEAD")
    return now() - start


async def echo_until(terminal: Adapter, task: asyncio.Task) -> tuple[float, float]:
    """As `keystrokes`, for as long as the task takes."""
    samples = []
    while not task.done():
        await asyncio.sleep(0.005)
        start = now()
        await terminal.send(b"x")
        await read_until(terminal, b"x")
        samples.append((now() - start) * 1e3)
    cuts = statistics.quantiles(samples, n=100, method="inclusive")
    return cuts[49], cuts[98]


async def launch_crew(server: Server, api: httpx.AsyncClient, repository: Path) -> dict:
    async def post(path: str, body: object = None) -> dict:
        return (await api.post(f"/api/{path}", json=body)).raise_for_status().json()

    stub = {"id": "stub", "command": [sys.executable, "-S", str(STUB_AGENT)]}
    await post("catalog", stub | {"screen": {"input": r"─\n> (.*)\z"}})
    members = [{"name": f"m{n}", "agentId": "stub", "prompt": "begin"} for n in range(MEMBERS)]
    plan = {"name": "bench", "cwd": str(repository), "isolation": "worktree", "members": members}
    await post("crews", plan)
    await start_echoing(terminal := await server.terminal())
    await asyncio.to_thread(os.sync)
    idle, _ = await keystrokes(terminal)

    start = now()
    launching = asyncio.create_task(post("crews/bench/launch"))
    p50, p99 = await echo_until(terminal, launching)
    running, run = now() - start, await launching
    assert [member["status"] for member in run["members"]] == ["running"] * MEMBERS
    while not all(member["doneAt"] for member in run["members"]):
        await asyncio.sleep(0.05)
        run = (await api.get(f"/api/runs/{run['id']}")).json()
    return {
        "crew_running_s": running,
        "crew_answered_s": now() - start,  # each has taken its prompt, and is done
        "echo_idle_p50_ms": idle,
        "echo_launch_p50_ms": p50,
        "echo_launch_p99_ms": p99,
        "echo_ratio": p50 / idle,
    }


async def crew(repository: Path, home: Path) -> dict:
    server = Server(Conductor, home)
    address, token = f"http://127.0.0.1:{server.port}", f"Bearer {Conductor.TOKEN}"
    client = httpx.AsyncClient(
        base_url=address, headers={"Authorization": token}, trust_env=False, timeout=None
    )
    try:
        async with asyncio.timeout(600), client as api:
            await server.start()
            return await launch_crew(server, api, repository)
    finally:
        server.stop()


def one_round(original: Path, *, crew_first: bool) -> dict:
    """Its files stay until the end, since a disk is slow for a while after so many are deleted."""
    home = Path(tempfile.mkdtemp(dir=original.parent))
    (home / "project").mkdir()  # where the stub agent logs
    git(home, "clone", "-q", str(original), "repository")
    repository, row = home / "repository", {"load_average": os.getloadavg()[0]}
    sides = [
        lambda: {"plain_git_s": plain_worktrees(repository, home)},
        lambda: uvloop.run(crew(repository, home)),
    ]
    for side in reversed(sides) if crew_first else sides:
        row |= side()
    row["running_ratio"] = row["crew_running_s"] / row["plain_git_s"]
    print(*(f"{name} {value:.2f}" for name, value in row.items()), file=sys.stderr)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=6)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        make_repository(original := Path(folder, "repository"))
        rows = [one_round(original, crew_first=bool(number % 2)) for number in range(rounds)]
        report({f"{MEMBERS} members": {name: [row[name] for row in rows] for name in rows[0]}})


if __name__ == "__main__":
    main()
