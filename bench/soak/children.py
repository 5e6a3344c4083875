"""Parents that give turns to conclave children, by the requests that the command makes."""

import random
from typing import Any

from bench.soak.client import Refused
from bench.soak.site import TOKEN
from bench.soak.stub import result_of
from bench.soak.world import World


class Child:
    """Without a `parent` its results are waited for. With one, they are pushed to that agent."""

    def __init__(self, world: World, parent: str = "") -> None:
        self._world = world
        self._parent = parent
        self.name = self.session_id = ""

    async def send(self, tag: str, work_s: float = 0, key: str = "") -> None:
        """The first turn spawns it."""
        world = self._world
        turn = {"message": f"{tag} work {work_s}", "key": key or tag.lstrip("#")}
        if self.name:
            await self._ask("send", turn | {"to": self.name})
        else:
            told = await self._ask("spawn", turn | {"harness": "claude"})
            self.name, self.session_id = told["id"], told.get("sessionId", "")
        world.promises.turns[tag] = self._parent

    async def next_result(self) -> str:
        told = await self._ask("wait", {"id": self.name})
        await self._ask("acknowledge", {"id": self.name, "turn": told["turn"]})
        return told["text"]

    async def collect(self, tag: str) -> None:
        world = self._world
        if self._parent:
            await world.until(lambda: world.records.prompts[self._parent, result_of(tag)])
        else:
            world.promises.results[tag] = await self.next_result()

    async def take_turn(self, work_s: float = 0) -> None:
        await self.send(tag := self._world.new("#t"), work_s)
        await self.collect(tag)

    async def dismiss(self) -> None:
        try:
            await self._world.api.surely("DELETE", f"/api/sessions/{self.session_id}")
        except Refused as refusal:
            if refusal.code != "session_not_found":  # it was asked twice, and so removed
                raise

    async def _ask(self, verb: str, body: dict[str, Any]) -> Any:
        token = (await self._world.start_of(self._parent))["token"] if self._parent else TOKEN
        return await self._world.api.surely("POST", f"/api/conclave/{verb}", body, token)


async def keep_delegating(world: World, dice: random.Random, parent: str) -> None:
    while True:
        child = Child(world, parent)
        for _ in range(dice.randint(1, 6)):
            await child.take_turn(dice.choice((0, 1, 3)))
            if not await world.rest(dice.uniform(0, 1)):
                return
        if child.session_id:
            await child.dismiss()
