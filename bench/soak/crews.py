"""Runs of a crew in worktrees: one member hands off to a second, and a third starts after it."""

import asyncio
import random
from contextlib import suppress

from bench.soak.client import RETRY_S, Refused, Unanswered
from bench.soak.world import World

MEMBERS = [
    {"name": "lead", "prompt": "#role print 30 work 1 handoff peer"},
    {"name": "peer", "prompt": "#role print 3"},
    {"name": "last", "prompt": "#role print 3", "start": {"when": "after", "member": "lead"}},
]
EXPECTED = [("lead", "#role"), ("peer", "#role"), ("peer", "#handoff"), ("last", "#role")]


async def save(world: World) -> str:
    members = [member | {"agentId": "stub"} for member in MEMBERS]
    plan = {"name": world.new("crew-"), "cwd": str(world.site.project), "members": members}
    return (await world.api.surely("POST", "/api/crews", plan | {"isolation": "worktree"}))["id"]


async def run_once(world: World, crew: str) -> None:
    run = await _launch(world, crew)
    expected = {(f"{run}/{member}", tag) for member, tag in EXPECTED}
    world.promises.prompts |= expected
    await world.until(lambda: all(world.records.prompts[each] for each in expected))
    world.promises.stopped |= {name for name, _ in expected}
    await world.api.surely("POST", f"/api/runs/{run}/stop")
    await world.api.surely("POST", f"/api/runs/{run}/tidy")


async def _launch(world: World, crew: str) -> str:
    """A launch with no answer may have made a run, which then starts its members or fails."""
    while True:
        with suppress(Unanswered, Refused):
            return (await world.api.once("POST", f"/api/crews/{crew}/launch"))["id"]
        while True:
            await asyncio.sleep(RETRY_S)
            runs = (await world.api.surely("GET", f"/api/crews/{crew}/runs"))["runs"]
            if not runs or runs[0]["endedAt"]:
                break
            lead, peer, _ = runs[0]["members"]
            if runs[0]["status"] == "running" == lead["status"] == peer["status"]:
                return runs[0]["id"]
        for run in runs[:1]:  # a launch that fails stops whoever it had started
            world.promises.stopped |= {f"{run['id']}/{member['name']}" for member in MEMBERS}


async def keep_running(world: World, dice: random.Random, crew: str) -> None:
    await run_once(world, crew)
    while await world.rest(dice.uniform(0, 2)):
        await run_once(world, crew)
