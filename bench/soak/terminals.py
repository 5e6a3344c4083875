"""People who launch agents, prompt them and end them."""

import asyncio
import random
from contextlib import suppress

from bench.soak.client import RETRY_S, Refused, Unanswered
from bench.soak.world import World

PROMPTS = ("print 3", "print 40", "print 3 work 1", "print 30 work 4", "print 5000")


async def launch(world: World, script: str = "") -> str:
    """Returns the agent's name. A launch has no key, so one with no answer is looked for."""
    while True:
        name, tag = world.new("agent-"), world.new("#p")
        prompt = f"{tag} {script}" if script else ""
        order = {"agentId": "stub", "name": name, "args": [name], "prompt": prompt}
        try:
            session = await world.api.once(
                "POST", "/api/sessions", order | {"cols": 80, "rows": 24}
            )
        except (Unanswered, Refused):
            listed = (await world.api.sessions()).values()
            session = next((s for s in listed if s["name"] == name and s["status"] != "lost"), None)
        if session and await _has_begun(world, name, session["id"]):
            world.promises.agents[name] = session["id"]
            world.promises.prompts |= {(name, tag)} if script else set()
            return name
        await asyncio.sleep(RETRY_S)


async def _has_begun(world: World, name: str, session_id: str) -> bool:
    """A server that was killed between a session's row and its keeper leaves one that never did."""
    while not (session := await world.api.surely("GET", f"/api/sessions/{session_id}"))["pid"]:
        if session["status"] != "running":
            world.records.refresh()
            return name in world.records.starts
        await asyncio.sleep(RETRY_S)
    return True


async def submit(world: World, name: str, tag: str, script: str) -> bool:
    """Once, since a prompt has no key either. Returns whether it was acknowledged."""
    path = f"/api/sessions/{world.promises.agents[name]}/submit"
    with suppress(Unanswered, Refused):
        await world.api.once("POST", path, {"text": f"{tag} {script}"})
        world.promises.prompts.add((name, tag))
        return True
    return False


async def await_end(world: World, name: str) -> None:
    path = f"/api/sessions/{world.promises.agents[name]}"
    while (session := await world.api.surely("GET", path))["status"] == "running":
        await asyncio.sleep(RETRY_S)
    world.promises.endings[name] = session["status"], session["exitCode"]


async def stop(world: World, name: str) -> None:
    world.promises.stopped.add(name)
    await world.api.surely("DELETE", f"/api/sessions/{world.promises.agents[name]}?keep=true")
    await await_end(world, name)


async def keep_prompting(world: World, name: str, pause_s: float) -> None:
    dice = world.dice(f"prompting {name}")
    while await world.rest(dice.uniform(0, 2 * pause_s)):
        async with world.turnstile:
            if not world.closing.is_set():
                await submit(world, name, world.new("#p"), dice.choice(PROMPTS))


async def keep_churning(world: World, dice: random.Random) -> None:
    """Short sessions, one after another. Each quits by itself, or is stopped."""
    while await world.rest(dice.uniform(0, 1)):
        code = dice.choice((0, 3, None))
        name = await launch(world, "print 3" if code is None else f"quit {code}")
        if code is None:
            await world.until(lambda name=name: world.records.printed[name])
            await stop(world, name)
        else:
            await await_end(world, name)
