"""From a catalog entry and a launch's choices to the command that is run. These calls block."""

import uuid
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from conductor.agents import adapters
from conductor.agents.agent import Agent
from conductor.agents.recipes import SessionRecipe
from conductor.agents.wiring import Wiring
from conductor.errors import Invalid


class CommandLine(NamedTuple):
    arguments: list[str]  # after the program
    conversation: str  # the agent's id for it, if that is known already


def compose(agent: Agent, wiring: Wiring, resume: str) -> CommandLine:
    """Also fills the env, files and notes of `wiring`. `resume` names a conversation to go on."""
    recipe = agent.session
    if resume:
        conversation, template = resume, recipe.resume_args
        wiring.args = _without_own(recipe, wiring.args)
    elif recipe.start_args and not _picks_its_own(recipe, [*wiring.command, *wiring.args]):
        prefix = "cdr-" if recipe.new_id == "name" else ""
        conversation, template = f"{prefix}{uuid.uuid4()}", recipe.start_args
    else:
        conversation, template = "", []

    # A shared daemon runs tools in another session's environment, adapter or no adapter.
    program = Path(agent.command[0]).name
    adapter = adapters.load(agent.adapter)
    adapters.load(agent.adapter or (program if program in adapters.NAMES else "")).isolate(wiring)
    if adapter.wired_at_launch and agent.signal_kind == "hook":
        wiring.tool_events = bool(agent.signal and agent.signal.tool_events)
        try:
            adapter.wire(wiring)
            wiring.env["CONDUCTOR_NOTIFY_WIRED"] = adapter.name
        except (Invalid, TypeError, AttributeError, LookupError) as error:
            cause = error.message if isinstance(error, Invalid) else "Its shape is not the usual."
            wiring.notes.append(
                f"No hooks were added, and the agent's settings are untouched. {cause}"
            )

    yolo = agent.yolo.args if wiring.yolo else []
    wiring.env |= agent.yolo.env if wiring.yolo else {}
    end = wiring.args.index("--") if "--" in wiring.args else len(wiring.args)
    arguments = [
        *wiring.command[1:],
        *(conversation if word == "{id}" else word for word in template),
        *wiring.ours,
        *wiring.args[:end],
        *yolo,
        *wiring.args[end:],
    ]
    return CommandLine(arguments, conversation)


def _picks_its_own(recipe: SessionRecipe, words: list[str]) -> bool:
    flags = {own.removesuffix(" {id}") for own in recipe.own_args}
    return any(word.partition("=")[0] in flags for word in words)


def _without_own(recipe: SessionRecipe, words: list[str]) -> list[str]:
    """The first launch's way of naming a conversation would contradict ours."""
    return [
        word
        for before, word in pairwise(["", *words])
        if not _picks_its_own(recipe, [word])
        and not (f"{before} {{id}}" in recipe.own_args and not word.startswith("-"))
    ]
