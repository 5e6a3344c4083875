"""Harm done behind the counts' back, one for each, to show that they notice."""

import os
import signal

from bench.soak import terminals
from bench.soak.children import Child
from bench.soak.viewers import Viewer
from bench.soak.world import World


async def sabotage(world: World, viewers: list[Viewer]) -> None:
    name = await terminals.launch(world)
    tag = world.new("#p")
    for _ in range(2):
        await terminals.submit(world, name, tag, "print 1")
    await world.until(lambda: world.records.prompts[name, tag] == 2)

    os.kill((await world.start_of(name))["pid"], signal.SIGKILL)
    await terminals.await_end(world, name)
    world.promises.prompts.add((name, world.new("#p")))  # which it will never take

    child, tag = Child(world), world.new("#t")
    for key in ("one", "another"):
        await child.send(tag, key=key)
        await child.next_result()  # and nobody reads it

    viewer = next(viewer for viewer in viewers if not viewer.is_killed)
    await world.until(lambda: viewer.is_current)
    viewer.screen.feed(b"\x1b7\x1b[H?\x1b8")
