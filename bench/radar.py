"""How soon the radar shows a conflict, and what it costs at rest: `python -m bench.radar`.

A crew of stub agents has a worktree each. The edits are made from outside, so only the radar's
watches know of them, and a conflict has shown when its event arrives on /api/events.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator
from itertools import count
from pathlib import Path
from time import perf_counter as now

import httpx
import uvloop

from bench.adapters import Conductor
from bench.crews import STUB_AGENT, make_repository
from bench.harness import Server
from bench.termbench import report
from conductor.hub.worktrees import COUNT_EVERY_S

BUSY_EVERY_S = 0.25
CALM_S = 3


def rewrite(worktree: Path, number: int, line: str) -> None:
    """The first line of one of the repository's files."""
    path = worktree / f"part{number // 50}/file{number}.txt"
    path.write_text(line + "\n" + path.read_text().partition("\n")[2])


class Bench:
    def __init__(self, server: Server, api: httpx.AsyncClient, repository: Path) -> None:
        self.server, self.api = server, api
        self.here = {"cwd": str(repository)}
        self.worktrees: list[Path] = []
        self.figures: dict[str, list[float]] = defaultdict(list)

    async def launch(self, members: int) -> None:
        stub = {"id": "stub", "command": [sys.executable, "-S", str(STUB_AGENT)]}
        await self.api.post("/api/catalog", json=stub | {"screen": {"input": r"─\n> (.*)\z"}})
        roles = [{"name": f"m{n}", "agentId": "stub"} for n in range(members)]
        plan = {"name": "bench", "isolation": "worktree", "members": roles} | self.here
        await self.api.post("/api/crews", json=plan)
        run = (await self.api.post("/api/crews/bench/launch")).raise_for_status().json()
        self.worktrees = [Path(member["worktree"]) for member in run["members"]]
        for number, worktree in enumerate(self.worktrees):  # so that every pair needs its merge
            rewrite(worktree, 100 + number, "work of its own")
        while len((await self.look())["watched"]) < members:
            await asyncio.sleep(0.2)

    async def look(self) -> dict:
        answer = await self.api.get("/api/commons/conflicts", params=self.here)
        return answer.raise_for_status().json()

    async def collide(self, name: str, lines: AsyncIterator[str], mark: str) -> None:
        """The last two, so that no order of the work favours them."""
        one, other = self.worktrees[-2:]
        for kind, theirs in (("conflict", f"not {mark}"), ("conflict_cleared", mark)):
            start = now()
            rewrite(one, 0, mark)
            rewrite(other, 0, theirs)
            await until_event(lines, kind)
            self.figures[f"{name}_{'shown' if kind == 'conflict' else 'cleared'}_s"].append(
                now() - start
            )
            await asyncio.sleep(CALM_S)

    async def keep_editing(self) -> None:
        for serial in count():
            for number, worktree in enumerate(self.worktrees):
                rewrite(worktree, 100 + number, f"edit {serial}")
            await asyncio.sleep(BUSY_EVERY_S)

    async def until_calm(self) -> None:
        """After any event a run counts its members' changed lines, which runs git too."""
        spent = None
        while spent != (spent := self.server.process.cpu_times()[2:4]):
            await asyncio.sleep(COUNT_EVERY_S + CALM_S)

    async def cost(self, name: str, seconds: float) -> None:
        """Of the server, with the git that it has run."""
        start, before = now(), sum(self.server.process.cpu_times()[:4])
        await asyncio.sleep(seconds)
        used = sum(self.server.process.cpu_times()[:4]) - before
        self.figures[name].append(100 * used / (now() - start))

    async def measure(self, rounds: int, rest_s: float) -> None:
        async with self.api.stream("GET", "/api/events") as stream:
            lines = stream.aiter_lines()
            for number in range(rounds):
                self.figures["load_average"].append(os.getloadavg()[0])
                await self.collide("calm", lines, f"calm {number}")
                editing = asyncio.create_task(self.keep_editing())
                await self.cost("busy_cpu_percent", CALM_S)
                await self.collide("busy", lines, f"busy {number}")
                editing.cancel()
                start = now()
                assert not (await self.look())["conflicts"]
                self.figures["asking_s"].append(now() - start)
                await asyncio.sleep(CALM_S)
        rewrite(self.worktrees[-1], 0, "a conflict that stays")
        assert len((await self.look())["conflicts"]) == 1
        await self.until_calm()
        await self.cost("rest_cpu_percent", rest_s)
        await self.api.patch("/api/commons/repository", params=self.here, json={"disabled": True})
        assert not (await self.look())["watched"]
        await self.until_calm()
        await self.cost("off_cpu_percent", rest_s)


async def until_event(lines: AsyncIterator[str], kind: str) -> None:
    """Each side has one."""
    for _ in range(2):
        async for line in lines:
            if line.startswith("data:") and json.loads(line[5:])["entry"]["type"] == kind:
                break


async def run(home: Path, options: argparse.Namespace) -> dict[str, list[float]]:
    server = Server(Conductor, home)
    client = httpx.AsyncClient(
        base_url=f"http://127.0.0.1:{server.port}",
        headers={"Authorization": f"Bearer {Conductor.TOKEN}"},
        trust_env=False,
        timeout=120,
    )
    try:
        async with asyncio.timeout(1800), client as api:
            await server.start()
            bench = Bench(server, api, home / "repository")
            await bench.launch(options.worktrees)
            await asyncio.sleep(CALM_S)
            await bench.measure(options.rounds, options.rest)
            return bench.figures
    finally:
        server.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--worktrees", type=int, default=12)
    parser.add_argument("--rest", type=float, default=30, help="seconds over which to take the CPU")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        (home / "project").mkdir()  # where the stub agent logs
        make_repository(home / "repository")
        report({f"{options.worktrees} worktrees": uvloop.run(run(home, options))})


if __name__ == "__main__":
    main()
