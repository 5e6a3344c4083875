"""What Changes costs, and what a large file does to the terminal: `python -m bench.files`.

The measurements that are compared take turns, so that other work on the machine weighs on both.
"""

import argparse
import asyncio
import json
import os
import random
import shlex
import shutil
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from time import perf_counter as now
from unittest import mock

import uvloop

from bench.adapters import Conductor
from bench.crews import git, make_repository
from bench.harness import Server
from bench.scenarios import keystrokes, start_echoing
from bench.termbench import report, write_corpus

FILES = 20_000
WORKLOADS = {"few": (20, 5), "many": (1000, 200)}  # edited files, and untracked ones
POLL_S = 3
POLLS = 5
READ_BYTES = 960 * 1024
RAW_MEGABYTES = 200

Figures = dict[str, list[float]]


class Reader(Conductor):
    """A viewer that also asks for files (docs/file-protocol.md)."""

    async def hello(self) -> None:
        self._numbers = count(1)
        self._output: asyncio.Queue[bytes] = asyncio.Queue()
        self._answers: dict[int, asyncio.Future[bytes]] = {}
        self._sorting = asyncio.create_task(self._sort())
        await super().hello()

    async def recv(self) -> bytes:
        return await self._output.get()

    async def ask(self, op: str, **fields: object) -> tuple[dict, int]:
        """The answer's fields, and the length of its body."""
        number, line = next(self._numbers), json.dumps({"op": op, **fields}).encode()
        answer = self._answers[number] = asyncio.get_running_loop().create_future()
        await self.ws.send(b"\x06" + number.to_bytes(4) + b"\x01" + line + b"\n")
        end = (packed := await answer).index(b"\n")
        fields = json.loads(packed[:end])
        assert "error" not in fields, fields
        return fields, len(packed) - end - 1

    def close(self) -> None:
        self._sorting.cancel()
        super().close()

    async def _sort(self) -> None:
        parts, taken, acknowledged = defaultdict(list), 0, 0
        async for frame in self.ws:
            if frame[0] == 1:
                self._output.put_nowait(frame[1:])
            elif frame[0] == 6:
                parts[number := int.from_bytes(frame[1:5])].append(frame[6:])
                if (taken := taken + len(frame) - 1) - acknowledged >= 32 * 1024:  # as a browser
                    await self.control("pieceAck", bytes=(acknowledged := taken))
                if frame[5]:
                    self._answers.pop(number).set_result(b"".join(parts.pop(number)))


@asynccontextmanager
async def session_in(repository: Path) -> AsyncIterator[tuple[Server, Reader]]:
    """On a fresh server. Its home is the repository's parent."""
    server = Server(Reader, repository.parent)
    try:
        await server.start()
        session = await asyncio.to_thread(Reader.launch, server.port, cwd=str(repository))
        yield server, await server.open(Reader(session))
    finally:
        server.stop()


def change(repository: Path, edited: int, untracked: int) -> None:
    git(repository, "reset", "-q", "--hard")
    git(repository, "clean", "-qfd")
    rng = random.Random(1)
    for number in rng.sample(range(FILES), edited):
        with (repository / f"part{number // 50}/file{number}.txt").open("a") as file:
            file.write("one more line\n")
    for number in rng.sample(range(FILES), untracked):
        (repository / f"part{number // 50}/new{number}.txt").write_text("a new line\n" * 60)


async def changes(repository: Path, rounds: int) -> Figures:
    def plain() -> None:
        git(repository, "status")
        git(repository, "diff", "--numstat")

    async def timed(work: Callable[[], Awaitable[object]]) -> float:
        await asyncio.sleep(0.5)
        start = now()
        await work()
        return (now() - start) * 1e3

    figures = defaultdict(list)
    async with session_in(repository) as (_, reader):
        sides = {
            "git": lambda: asyncio.to_thread(plain),
            "ours": lambda: reader.ask("status", fresh=True),
        }
        for name, workload in WORKLOADS.items():
            await asyncio.to_thread(change, repository, *workload)
            await asyncio.sleep(1)  # or git would doubt the index's newest entries
            await sides["git"]()
            assert (await sides["ours"]())[0]["total"] == sum(workload)
            for number in range(3 * rounds):
                ms = {side: await timed(sides[side]) for side in sorted(sides, reverse=number % 2)}
                figures[f"{name}_git_ms"].append(ms["git"])
                figures[f"{name}_ours_ms"].append(ms["ours"])
                figures[f"{name}_ratio"].append(ms["ours"] / ms["git"])
    return figures


def counting_git(home: Path) -> tuple[str, Path]:
    """A PATH whose git adds a byte to a file each time that it runs, and that file."""
    (shim := home / "counting/git").parent.mkdir()
    (tally := home / "tally").touch()
    real = shutil.which("git")
    shim.write_text(f'#!/bin/sh\necho >> {shlex.quote(str(tally))}\nexec {real} "$@"\n')
    shim.chmod(0o755)
    return f"{shim.parent}{os.pathsep}{os.environ['PATH']}", tally


async def audience(repository: Path, rounds: int) -> Figures:
    """Each viewer polls `status` and `log` at a phase of its own, from before the count."""

    async def poll(reader: Reader, first_at: float) -> None:
        for number in range(2 + POLLS):
            await asyncio.sleep(first_at + number * POLL_S - now())
            await asyncio.gather(reader.ask("status"), reader.ask("log"))

    async def runs(readers: list[Reader]) -> int:
        polls = asyncio.gather(
            *(poll(each, now() + POLL_S * n / len(readers)) for n, each in enumerate(readers))
        )
        await asyncio.sleep(1.5 * POLL_S)
        counted = await runs_within(tally, POLLS * POLL_S)
        await polls
        return counted

    path, tally = counting_git(repository.parent)
    await asyncio.to_thread(change, repository, *WORKLOADS["few"])
    figures = defaultdict(list)
    with mock.patch.dict(os.environ, PATH=path):
        async with session_in(repository) as (server, first):
            others = [await server.open(Reader(first.session)) for _ in range(9)]
            for _ in range(max(1, rounds // 3)):
                figures["runs_1_viewer"].append(await runs([first]))
                figures["runs_10_viewers"].append(await runs([first, *others]))
                figures["runs_none_asks"].append(await runs_within(tally, 2 * POLL_S))
    return figures


async def runs_within(tally: Path, seconds: float) -> int:
    before = (await asyncio.to_thread(tally.stat)).st_size
    await asyncio.sleep(seconds)
    return (await asyncio.to_thread(tally.stat)).st_size - before


async def echo(repository: Path, rounds: int) -> Figures:
    """The file is asked for again as soon as it has come, so every key meets a load."""

    async def read(_offset: int) -> int:
        return (await reader.ask("read", path="large.txt"))[1]

    async def raw(offset: int) -> int:
        return (await reader.ask("raw", path="huge.txt", offset=offset % (RAW_MEGABYTES * 10**6)))[
            1
        ]

    async def load(part: Callable[[int], Awaitable[int]], typing: asyncio.Task) -> float:
        start, loaded = now(), 0
        while not typing.done():
            loaded += await part(loaded)
        return loaded / 1e6 / (now() - start)

    write_corpus(repository / "huge.txt", RAW_MEGABYTES)
    write_corpus(repository / "large.txt", 1)
    os.truncate(repository / "large.txt", READ_BYTES)
    figures = defaultdict(list)
    async with session_in(repository) as (_, reader):
        await start_echoing(reader)
        for part in (read, raw) * rounds:
            idle, _ = await keystrokes(reader, count=150)
            typing = asyncio.create_task(keystrokes(reader, count=150))
            speed, (p50, p99) = await load(part, typing), typing.result()
            figures["idle_p50_ms"].append(idle)
            row = {"p50_ms": p50, "p99_ms": p99, "ratio": p50 / idle, "mb_s": speed}
            for name, value in row.items():
                figures[f"{part.__name__}_{name}"].append(value)
    return figures


PARTS = {"changes": changes, "audience": audience, "echo": echo}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--rounds", type=int, default=6)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        names = options.only or list(PARTS)
        make_repository(repository := Path(home, "repository"), 1 if names == ["echo"] else FILES)
        for name in names:
            figures = uvloop.run(PARTS[name](repository, options.rounds))
            report({f"{name}, at a load average of {os.getloadavg()[0]:.1f}": figures})


if __name__ == "__main__":
    main()
