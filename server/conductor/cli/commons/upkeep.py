"""Setting a commons up, tuning it, and looking it over."""

from pathlib import Path

from conductor.agents.enlisting import Enlistment
from conductor.agents.hook_files import HookFiles
from conductor.agents.installing import Result, own_home
from conductor.cli.commons.caller import Caller
from conductor.cli.commons.identity import GIVEN
from conductor.cli.commons.output import Told, painted
from conductor.errors import Invalid
from conductor.paths import abbreviate

RUNGS = {
    "session": f"--session or {GIVEN}",
    "harnessSession": "the harness's own id",
    "conductorSession": "your Conductor session",
    "terminal": "your terminal",
}


def init(caller: Caller, *, everywhere: bool, hooks: bool) -> Told:
    result = _enlistment(caller, everywhere=everywhere).add(hooks=hooks)
    hint = "Codex asks you to review new hooks." if hooks else "--hooks adds the edit hooks too."
    return _changes(result, "Wrote", hint)


def deinit(caller: Caller, *, everywhere: bool, hooks: bool, purge: bool) -> Told:
    enlistment = _enlistment(caller, everywhere=everywhere)
    if purge:
        caller.ask("DELETE", "repository")
    purged = ["Deleted this commons, with its facts, activity and scratchpads."] * purge
    return _changes(enlistment.remove(hooks=hooks), "Cleaned", *purged)


def _enlistment(caller: Caller, *, everywhere: bool) -> Enlistment:
    top = own_home() if everywhere else Path(caller.get("repository")["root"])
    binary, _ = HookFiles(caller.client.data).servers_binary()
    return Enlistment(binary, top, in_project=not everywhere)


def _changes(result: Result, verb: str, *more: str) -> Told:
    problems = [problem for problem, _ in result.left]
    lines = [f"{verb} {abbreviate(path)}" for path in result.changed] + problems
    answer = {"changed": list(map(str, result.changed)), "problems": problems}
    return Told(answer, "\n".join([*(lines or ["No file to change."]), *more]), int(bool(problems)))


def config(caller: Caller, key: str | None, seconds: int | None) -> Told:
    settings = caller.get("repository")["repository"]["settings"]
    if key is None:
        return Told(settings, "\n".join(f"{name} {value}" for name, value in settings.items()))
    if key not in settings:
        raise Invalid("bad_setting", f'There is no "{key}". Try {", ".join(settings)}.')
    if seconds is not None:
        answer = caller.ask("PATCH", "repository", {"settings": {key: seconds}})
        settings = answer["repository"]["settings"]
    return Told({key: settings[key]}, str(settings[key]))


def switch(caller: Caller, *, on: bool) -> Told:
    answer = caller.ask("PATCH", "repository", {"disabled": not on})
    effect = "enabled" if on else "disabled. Writes do nothing until `conductor commons enable`"
    return Told(answer, f"The commons of {answer['repository']['name']} is {effect}.")


def doctor(caller: Caller) -> Told:
    answer = caller.get("repository")
    repository, you = answer["repository"], answer["you"]
    rung = next((words for name, words in RUNGS.items() if caller.rungs.get(name)), "")
    blocks, hooks = zip(
        *(_enlistment(caller, everywhere=everywhere).present() for everywhere in (False, True)),
        strict=True,
    )
    answer |= {
        "instructions": [str(path) for paths in blocks for path in paths],
        "hooks": [str(path) for paths in hooks for path in paths],
    }
    unneeded = "none. Only agents that Conductor did not start need"
    rows = {
        "server": abbreviate(caller.client.data.root),
        "repository": f"{repository['name']} ({repository['id']})",
        "checkout": abbreviate(answer["root"]),
        "commons": painted("disabled", "red") if repository["disabled"] else "enabled",
        "you": f"{you['name']}, known by {rung}" if you else painted(f"nobody. Set {GIVEN}", "red"),
        "instructions": _files(answer["instructions"]) or f"{unneeded} `init`",
        "hooks": _files(answer["hooks"]) or f"{unneeded} `init --hooks`",
    }
    text = "\n".join(f"{name:<14}{words}" for name, words in rows.items())
    return Told(answer, text, int(not you))


def _files(paths: list[str]) -> str:
    return ", ".join(map(abbreviate, paths))
