"""The phase with faults: build up the load, break things, let all settle, and count."""

import asyncio
from collections.abc import Coroutine
from typing import Any, NamedTuple

from bench.soak import children, counts, crews, terminals
from bench.soak.disk import Disk
from bench.soak.faults import Faults
from bench.soak.plans import Plan
from bench.soak.sabotage import sabotage
from bench.soak.viewers import Viewer, keep_viewing
from bench.soak.world import World


class Outcome(NamedTuple):
    done: dict[str, int]
    harm: dict[str, list[str]]  # each is to be empty


async def undergo(world: World, plan: Plan, disk: Disk, *, sabotaged: bool) -> Outcome:
    names = await asyncio.gather(*(terminals.launch(world) for _ in range(plan.sessions)))
    names.sort(key=lambda name: int(name.removeprefix("agent-")))
    faults, viewers = Faults(world, plan, disk, names[: plan.victims]), []
    work = await _work(world, plan, names)
    async with asyncio.TaskGroup() as tasks:
        windows = [
            tasks.create_task(keep_viewing(world, dice, names, plan.pause_s, viewers))
            for dice in (world.dice(f"viewer {n}") for n in range(plan.viewers))
        ]
        await world.until(lambda: world.snapshots >= plan.viewers)
        workers = [*map(tasks.create_task, work)]
        await faults.run()
        world.closing.set()
        await world.settle(lambda: all(worker.done() for worker in workers))
        await world.settle(
            lambda: not (counts.prompts_lost(world) or counts.screens_that_differ(world, viewers))
        )
        if sabotaged:
            await sabotage(world, viewers)
        listed = await world.api.sessions()
        world.records.refresh()
        harm = {
            "agents lost": counts.agents_lost(world, listed),
            "results lost": counts.results_lost(world),
            "prompts lost": counts.prompts_lost(world),
            "turns run twice": counts.run_twice(world),
            "prompts typed twice": counts.prompts_typed_twice(world),
            "screens that differ": counts.screens_that_differ(world, viewers),
            "unclear errors": counts.unclear_errors(world),
            "failed starts": faults.failed_starts,
            "work that hangs": [w.get_coro().__name__ for w in workers if not w.done()],
        }
        for task in (*workers, *windows):
            task.cancel()
    return Outcome(dict(faults.done) | _work_done(world, viewers, listed), harm)


async def _work(world: World, plan: Plan, names: list[str]) -> list[Coroutine[Any, Any, None]]:
    parents = [names[-1 - n // 2] if n % 2 else "" for n in range(plan.parents)]
    saved = [await crews.save(world) for _ in range(plan.crews)]
    return [
        *(terminals.keep_prompting(world, name, plan.pause_s) for name in names),
        *(terminals.keep_churning(world, world.dice(f"churn {n}")) for n in range(plan.churners)),
        *(crews.keep_running(world, world.dice(f"crew {n}"), crew) for n, crew in enumerate(saved)),
        *(
            children.keep_delegating(world, world.dice(f"parent {n}"), parent)
            for n, parent in enumerate(parents)
        ),
    ]


def _work_done(
    world: World, viewers: list[Viewer], listed: dict[str, dict[str, Any]]
) -> dict[str, int]:
    records = world.records
    started = {start["session"] for starts in records.starts.values() for start in starts}
    return {
        "agents started": len(started),
        "of those, listed as lost": sum(listed.get(s, {}).get("status") == "lost" for s in started),
        "runs": sum(tag == "#handoff" for _, tag in records.prompts),
        "turns": len(records.turns),
        "results pushed": sum(tag.startswith("#result") for _, tag in records.prompts),
        "prompts": len(records.prompts),
        "viewers killed": sum(viewer.is_killed for viewer in viewers),
        "screens checked": sum(viewer.checks + (not viewer.is_killed) for viewer in viewers),
        "refusals for a full disk": world.api.refusals["disk_full"],
    }
