"""The verdict: what the server promised, against what the agents recorded."""

from typing import Any

from bench.soak.site import is_alive
from bench.soak.stub import result_of
from bench.soak.viewers import Viewer
from bench.soak.world import World


def agents_lost(world: World, listed: dict[str, dict[str, Any]]) -> list[str]:
    """Each agent that was promised or that ever started must be in the state that it chose."""
    promises, records, lost = world.promises, world.records, []
    for name in promises.agents.keys() | {
        name for name, starts in records.starts.items() if starts
    }:
        if not (starts := records.starts.get(name)):
            lost.append(f"{name} never started")
            continue
        session = listed.get(starts[0]["session"], {})
        found = session.get("status"), session.get("exitCode"), is_alive(starts[0]["pid"])
        if name in promises.bereft:
            is_right = found == ("lost", None, False)
        elif name in records.quits:
            is_right = found == ("exited", records.quits[name], False)
        elif name in promises.stopped:
            is_right = (found[0], found[2]) == ("stopped", False)
        else:
            is_right = found == ("running", None, True)
        if not is_right:
            lost.append("{} is listed as {} with code {}; alive: {}".format(name, *found))
    return lost


def results_lost(world: World) -> list[str]:
    def has_come(tag: str, parent: str) -> bool:
        if parent:
            return bool(world.records.prompts[parent, result_of(tag)])
        wanted = "The turn was lost" if tag in world.promises.bereft else result_of(tag)
        return world.promises.results.get(tag, "").startswith(wanted)

    return [
        f"{tag}: {world.promises.results.get(tag, 'nothing came')}"
        for tag, parent in world.promises.turns.items()
        if not has_come(tag, parent)
    ]


def prompts_lost(world: World) -> list[str]:
    promised = (each for each in world.promises.prompts if each[0] not in world.promises.bereft)
    return [f"{tag} to {name}" for name, tag in promised if not world.records.prompts[name, tag]]


def run_twice(world: World) -> list[str]:
    """Turns, and agents too: a crew's member must not be launched again."""
    everything = world.records.turns | world.records.starts
    return [name for name, starts in everything.items() if len(starts) > 1]


def prompts_typed_twice(world: World) -> list[str]:
    return [f"{tag} to {name}" for (name, tag), count in world.records.prompts.items() if count > 1]


def screens_that_differ(world: World, viewers: list[Viewer]) -> list[str]:
    wrong = [f"{viewer.name} showed:\n{text}" for viewer in viewers for text in viewer.wrong]
    stale = [
        f"{viewer.name} ends with:\n{viewer.screen.text() if viewer.screen else 'no screen'}"
        for viewer in viewers
        if not (viewer.is_killed or viewer.is_current or viewer.name in world.promises.bereft)
    ]
    return wrong + stale


def unclear_errors(world: World) -> list[str]:
    """Failures that name no cause, and tracebacks in the server's log or a keeper's."""
    logs = [world.site.log, *world.site.data.rglob("keeper.log")]
    tracebacks = [
        f"In {log.name}: Traceback{text[:3000]}"
        for log in logs
        for text in log.read_text().split("Traceback")[1:]
    ]
    return world.api.unclear + tracebacks
