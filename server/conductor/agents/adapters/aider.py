"""aider. Its one hook is a command that runs, with no payload, when it next waits for a person.

That may be for a question, which is then on the screen and outranks the report.
"""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

from conductor.agents.adapters.base import Adapter, Payload
from conductor.errors import Invalid
from conductor.reports import Report

if TYPE_CHECKING:
    from conductor.agents.installing import Plan
    from conductor.agents.wiring import Wiring

SWITCH, COMMAND = "notifications", "notifications-command"
ON = ("true", "yes", "on", "1")
ONE_LINE_VALUE = r"""(?:'((?:[^']|'')*)'|("(?:[^"\\]|\\["\\])*")|([^'"|>&*\[{#].*?))(?:\s+#.*)?"""


class Aider(Adapter):
    name = title = "aider"
    reports = "State, questions"
    wired_at_launch = tested = reads_endings = True
    version = r"aider (\d\S*)"
    skills = ""

    def read(self, event: str, payload: Payload) -> Report:
        return {"state": "done"}

    def read_ending(self, screen: str) -> Report:
        turn = re.split(r"(?m)^\w* ?> \S", screen)[-1]
        answered = turn.rpartition("\nTokens: ")[2]  # an error before that was retried
        error = re.search(r"(?m)^ *litellm\.(\w+Error: .*)", answered)
        return {"state": "error", "message": error[1]} if error else {"state": "done"}

    def wire(self, wiring: Wiring) -> None:
        """There is one command, so ours runs the user's in turn."""
        switched_on = wiring.has(f"--{SWITCH}") or _configured(wiring, SWITCH).lower() in ON
        theirs = ""
        if switched_on:
            theirs = wiring.last_value(f"--{COMMAND}") or _configured(wiring, COMMAND)
        wiring.drop(f"--{COMMAND}")
        wiring.env[_variable(SWITCH)] = "true"
        wiring.env[_variable(COMMAND)] = wiring.hook(then=theirs)

    def plan(self, plan: Plan) -> None:
        snippet = f"{SWITCH}: true\n{COMMAND}: {json.dumps(plan.hook())}\n"
        plan.by_hand("Add this to ~/.aider.conf.yml:", snippet)


def _variable(setting: str) -> str:
    return f"AIDER_{setting.upper().replace('-', '_')}"


def _configured(wiring: Wiring, setting: str) -> str:
    """In aider's order: .env files, the environment, then its own files, the nearest first."""
    folders, variable = (wiring.cwd, wiring.repository, wiring.home), _variable(setting)
    configs = [f"{folder}/.aider.conf.yml" for folder in folders]
    if named := wiring.last_value("-c", "--config"):
        configs = [named]
    return (
        _first_value(wiring, [f"{f}/.env" for f in folders], f"(?:export +)?{variable} *=")
        or wiring.env.get(variable)
        or _first_value(wiring, configs, f"{setting} *:")
    )


def _first_value(wiring: Wiring, paths: list[str], key: str) -> str:
    for path in paths:
        try:
            text = (wiring.cwd / path).read_text("utf-8-sig", errors="replace")
        except OSError:
            continue
        if not (found := re.findall(rf"(?m)^{key}(.*(?:\n +[^\s#].*)*)", text)):
            continue
        if not (value := re.fullmatch(ONE_LINE_VALUE, found[-1].strip() or "''")):
            raise Invalid("bad_setting", f"In {path}, write the notification settings on one line.")
        single, double, bare = value.groups("")
        return bare or (
            str(json.loads(double, strict=False)) if double else single.replace("''", "'")
        )
    return ""


ADAPTER = Aider()
