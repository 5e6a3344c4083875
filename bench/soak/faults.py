"""What goes wrong, in an order that the seed chooses."""

import asyncio
import os
import random
import signal
import sqlite3
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from itertools import cycle

import psutil

from bench.soak.children import Child
from bench.soak.client import Refused, Unanswered
from bench.soak.disk import Disk
from bench.soak.plans import Plan
from bench.soak.site import DidNotStart
from bench.soak.world import World

KILLS_WHILE_FULL = 2
TOP_UP_S = 0.05


class Faults:
    def __init__(self, world: World, plan: Plan, disk: Disk, victims: list[str]) -> None:
        """`victims` are the agents whose keepers are to be killed."""
        self.done: Counter[str] = Counter()
        self.failed_starts: list[str] = []
        self._world = world
        self._site = world.site
        self._plan = plan
        self._disk = disk
        self._victims = victims
        self._dice: random.Random = world.dice("faults")
        self._full = False
        self._ways_to_fill = cycle(("cold", "tight", "slack"))

    async def run(self) -> None:
        plan = self._plan
        steps = [self._kill_server] * (plan.kills - plan.fills * KILLS_WHILE_FULL)
        steps += [self._fill_disk] * plan.fills + [self._kill_keeper] * len(self._victims)
        steps.append(self._kill_turns_keeper)
        self._dice.shuffle(steps)
        deadline = time.monotonic() + 60 * plan.minutes
        for number, step in enumerate(steps, 1):
            await step()
            print(f"Fault {number} of {len(steps)} is over", file=sys.stderr)
            if time.monotonic() > deadline:
                return

    async def _let_work(self) -> None:
        """By what gets done and not by the clock, so that a slow machine tries no less."""
        world = self._world

        def done() -> int:
            return world.records.prompts.total() + len(world.records.turns) + world.snapshots

        enough = done() + self._dice.randint(0, 2 * self._plan.work)
        await world.settle(lambda: done() >= enough)

    async def _kill_server(self) -> None:
        await self._let_work()
        await self._site.stop(signal.SIGKILL)
        self.done["server kills"] += 1
        if self._dice.random() < self._plan.false_starts:
            await self._site.begin_start()
            await asyncio.sleep(self._dice.uniform(0, 1) * self._site.start_s)
            await self._site.stop(signal.SIGKILL)
            self.done["more kills during a start"] += 1
        await self._start()

    async def _start(self) -> None:
        try:
            await self._site.start()
        except DidNotStart as failure:
            self.failed_starts.append(str(failure))
            self._full = False
            self._disk.free()
            await self._site.start()

    # The disk

    async def _fill_disk(self) -> None:
        """The database has room in its WAL (slack), has none (tight), or has no WAL (cold)."""
        await self._let_work()
        if (way := next(self._ways_to_fill)) == "cold":
            await self._site.stop(signal.SIGTERM)
        elif way == "tight":
            await asyncio.to_thread(self._empty_wal)
        async with self._kept_full():
            if way == "cold":
                await self._start()
            for _ in range(KILLS_WHILE_FULL):
                await self._ask_for_room()
                await self._kill_server()
            await self._let_work()
        self.done["full disks"] += 1

    def _empty_wal(self) -> None:
        with closing(sqlite3.connect(self._site.data / "conductor.db")) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @asynccontextmanager
    async def _kept_full(self) -> AsyncIterator[None]:
        """As by a runaway log, which takes whatever anybody frees."""

        async def top_up() -> None:
            while self._full:
                self._disk.fill()
                await asyncio.sleep(TOP_UP_S)

        self._full = True
        self._disk.fill()
        topping_up = asyncio.create_task(top_up())
        try:
            yield
        finally:
            topping_up.cancel()
            self._disk.free()

    async def _ask_for_room(self) -> None:
        """A headless session needs a file, so every full disk refuses at least this."""
        order = {"name": self._world.new("probe-"), "engine": "claude"}
        with suppress(Refused, Unanswered):
            await self._world.api.once("POST", "/api/headless", order)

    # Keepers

    async def _kill_keeper(self) -> None:
        name = self._victims.pop()
        self._world.promises.bereft.add(name)
        agent = psutil.Process((await self._world.start_of(name))["pid"])
        os.kill(agent.ppid(), signal.SIGKILL)
        self.done["terminals' keepers killed"] += 1

    async def _kill_turns_keeper(self) -> None:
        """And the process that forks such keepers. The child must then take another turn."""
        world, child = self._world, Child(self._world)
        world.promises.bereft.add(tag := world.new("#t"))
        await child.send(tag, work_s=3600)
        await world.until(lambda: world.records.turns.get(tag))
        keeper = psutil.Process(world.records.turns[tag][0]["keeper"])
        for process in (keeper, keeper.parent()):
            if "conductor.terminal.pipe_keeper" in process.cmdline():
                process.kill()
        self.done["turns' keepers killed"] += 1
        await child.collect(tag)
        await child.take_turn()
