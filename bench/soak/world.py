"""What the parts of one soak share, and what they have been promised by the server."""

import asyncio
import itertools
import random
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from bench.soak.client import Client
from bench.soak.records import Records
from bench.soak.site import Site

POLL_S = 0.1
RECORDS_POLL_S = 0.25
AT_ONCE = 4


@dataclass
class Promises:
    """Agents are known by their names, and prompts and turns by their tags."""

    agents: dict[str, str] = field(default_factory=dict)  # each that was launched, and its id
    prompts: set[tuple[str, str]] = field(default_factory=set)  # each is to reach that agent
    turns: dict[str, str] = field(default_factory=dict)  # and the parent to push to, if any

    # What came of them
    results: dict[str, str] = field(default_factory=dict)  # as a waiter was given them
    endings: dict[str, tuple[str, int | None]] = field(default_factory=dict)  # as last listed

    # What we did ourselves
    stopped: set[str] = field(default_factory=set)
    bereft: set[str] = field(default_factory=set)  # agents and turns whose keeper we killed


class World:
    def __init__(self, site: Site, seed: int, patience_s: float) -> None:
        self.site = site
        self.api = Client(site)
        self.records = Records(site.records)
        self.promises = Promises()
        self.snapshots = 0  # that viewers have drawn
        self.patience_s = patience_s
        self.closing = asyncio.Event()  # finish what has been begun, and begin nothing
        # Prompts and new viewers pass it, so that a slow machine is kept busy but is not buried.
        self.turnstile = asyncio.Semaphore(AT_ONCE)
        self._seed = seed
        self._numbers = itertools.count(1)

    def dice(self, whose: str) -> random.Random:
        """Each part has its own, so its choices do not depend on the others' timing."""
        return random.Random(f"{self._seed} {whose}")

    def new(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    async def rest(self, seconds: float) -> bool:
        """Returns whether to go on."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.closing.wait(), seconds)
        await self.site.serving.wait()
        return not self.closing.is_set()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await asyncio.sleep(POLL_S)

    async def settle(self, condition: Callable[[], object]) -> None:
        """The same, but it gives up. The counts then say what never happened."""
        deadline = time.monotonic() + self.patience_s
        await self.until(lambda: condition() or time.monotonic() > deadline)

    async def start_of(self, name: str) -> dict[str, Any]:
        await self.until(lambda: self.records.starts.get(name))
        return self.records.starts[name][0]

    async def read_records(self) -> None:
        while True:
            self.records.refresh()
            await asyncio.sleep(RECORDS_POLL_S)


@asynccontextmanager
async def opened(site: Site, seed: int, patience_s: float) -> AsyncIterator[World]:
    """With its server running. No process of it outlasts the block."""
    world = World(site, seed, patience_s)
    reading = asyncio.create_task(world.read_records())
    try:
        await world.site.start()
        yield world
    finally:
        reading.cancel()
        await world.api.http.close()
        await world.site.close()
