"""The phase without faults: the same work, round after round, on one server process."""

import asyncio
import sqlite3
from contextlib import closing, suppress
from statistics import median
from typing import NamedTuple

import psutil

from bench import tabs
from bench.soak import crews, terminals
from bench.soak.children import Child
from bench.soak.site import TOKEN
from bench.soak.viewers import Viewer
from bench.soak.world import World

# Short, so that minutes reach the steady state that the defaults reach in months.
SETTINGS = {
    "exitedRetention": "2s",
    "usageRetention": "2s",
    "scratchpadRetention": "2s",
    "keptRuns": 3,
    "headless": {"keptTurns": 10},
}
# Likewise the limits that are no settings. Some hundreds of rounds would reach the real ones.
CONSTANTS = {
    "conductor.hub.worktrees.TIDIED_REMEMBERED": 12,
    "conductor.commons.places.MAX_REMEMBERED": 12,
    "conductor.commons.activity.MAX_ENTRIES": 50,
    "conductor.commons.activity.PRUNE_EVERY": 5,
    "conductor.ledger.ledger.METERS_KEPT": 0,
}

# By how much the last third of the rounds may lie above the middle third.
SLACK = {"memory, KiB": 2048, "descriptors": 2, "database, KiB": 16, "files": 2, "files, KiB": 32}

Sample = dict[str, int]


class Growth(NamedTuple):
    thirds: dict[str, list[float]]  # the median of each
    growing: list[str]


async def measure(world: World, rounds: int) -> Growth:
    crew, veteran = await crews.save(world), Child(world)
    pads = f"/api/commons/pads{{}}?cwd={world.site.project}&session=soak"
    await world.api.once("POST", pads.format(""), {"title": "Notes"})
    samples, tabs = [], [asyncio.create_task(_follow(world, page)) for page in ("yard", "events")]
    for _ in range(rounds):
        await asyncio.gather(
            *(_visit_a_session(world) for _ in range(3)),
            crews.run_once(world, crew),
            _use_a_child(world),
            _take_turns(veteran),
            _revise(world, pads),
        )
        while len(await world.api.sessions()) > 1:  # all but the veteran have yet to be pruned
            await asyncio.sleep(0.25)
        samples.append(await asyncio.to_thread(_sample, world))
    for tab in tabs:
        if not tab.cancel():
            raise RuntimeError("a tab was closed") from tab.exception()
    return judged(samples)


def judged(samples: list[Sample]) -> Growth:
    size = len(samples) // 3
    parts = samples[:size], samples[size:-size], samples[-size:]
    thirds = {key: [median(each[key] for each in part) for part in parts] for key in samples[0]}
    growing = [key for key, slack in SLACK.items() if thirds[key][2] > thirds[key][1] + slack]
    return Growth(thirds, growing)


async def _follow(world: World, page: str) -> None:
    """A tab that is left open."""
    async with world.api.http.ws_connect("/ws/page", max_msg_size=0) as tab:
        for frame in tabs.greeting(TOKEN, {"page": page}):
            await tab.send_bytes(frame)
        async for _ in tab:
            pass


async def _visit_a_session(world: World) -> None:
    name = await terminals.launch(world, "print 500")
    path = f"/api/sessions/{world.promises.agents[name]}"
    await world.api.once("POST", f"{path}/links", {"role": "view"})
    viewers = [Viewer(world, name, is_tile=bool(n % 2)) for n in range(4)]
    watching = [asyncio.create_task(viewer.watch()) for viewer in viewers]
    await world.until(lambda: world.records.printed[name] and all(v.is_current for v in viewers))
    for task in watching:
        task.cancel()
    await world.api.once("DELETE", path)


async def _use_a_child(world: World) -> None:
    await (child := Child(world)).take_turn()
    await child.dismiss()


async def _take_turns(veteran: Child) -> None:
    """Enough that its activity reaches its limit within the first third."""
    for _ in range(24):
        await veteran.take_turn()


async def _revise(world: World, pads: str) -> None:
    revision = (await world.api.once("GET", pads.format("/1")))["revision"]
    for number in range(revision, revision + 15):
        change = {"text": f"{number:07d}\n" * 500, "revision": number}
        await world.api.once("POST", pads.format("/1/replace"), change)


def _sample(world: World) -> Sample:
    server, database = psutil.Process(world.site.process.pid), world.site.data / "conductor.db"
    sizes = []
    for path in world.site.data.rglob("*"):
        with suppress(FileNotFoundError):
            if not path.name.startswith(database.name) and "trials" not in path.parts:
                sizes.append(path.stat().st_size)
    with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as db:
        pages, free, page_bytes = (
            db.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        rows = {
            f"rows of {table}": db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for (table,) in tables
        }
    return {
        "memory, KiB": server.memory_info().rss >> 10,
        "descriptors": server.num_fds(),
        "database, KiB": (pages - free) * page_bytes >> 10,
        "WAL, KiB": database.with_name(f"{database.name}-wal").stat().st_size >> 10,
        "files": len(sizes),
        "files, KiB": sum(sizes) >> 10,
    } | rows
