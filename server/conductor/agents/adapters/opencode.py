"""OpenCode. Version 1 tells its state through our plugin; version 2 by OSC 7501 and its screen."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

from conductor.agents.adapters.base import DIRECTING_TOOLS
from conductor.agents.adapters.plugged import Plugged
from conductor.reports import Report, Usage

if TYPE_CHECKING:
    from conductor.agents.enlisting import Enlistment
    from conductor.agents.installing import Plan
    from conductor.agents.wiring import Wiring

CONTENT = "OPENCODE_CONFIG_CONTENT"
COMMONS_PLUGIN = "commons/opencode"
TURN_FOOTER = r"(?m)^ +\S.* · .* · (?:\d+m )?\d[\d.]*m?s\b.*$"  # agent, model, time taken
MESSAGE_END = r"(?m)^ {0,4}┃.*\n(?! {0,4}[┃╹])"  # the input box has the same bar, but a foot
SPENT = r"\((\d+)%\) · \$([\d.]+)"


def is_version_2(version: str) -> bool:
    return version.partition(".")[0] not in ("", "0", "1")


def add_plugins(wiring: Wiring, *names: str) -> None:
    config = wiring.read_json(wiring.env.get(CONTENT) or "{}", CONTENT)
    if is_version_2(wiring.version):  # its plugins are of another kind, and are folders
        key, ours = "plugins", [str(wiring.shipped(name)) for name in names]
    else:
        key, ours = "plugin", [wiring.shipped(f"{name}.js").as_uri() for name in names]
    theirs = [p for p in config.get(key, []) if p not in ours]  # a child inherits its parent's
    wiring.env[CONTENT] = json.dumps(config | {key: theirs + ours})


class OpenCode(Plugged):
    name = "opencode"
    title = "OpenCode"
    reports = "State, questions, tool calls, files, cost, context; version 1 also tokens"
    wired_at_launch = tested = reads_endings = True
    moved_by = "XDG_CONFIG_HOME", ".config"
    version = r"(?m)^(?:opencode v)?(\d+\.\d+\.\d+\S*)$"

    def isolate(self, wiring: Wiring) -> None:
        if wiring.has("--standalone"):
            return
        if is_version_2(wiring.version):
            wiring.ours.append("--standalone")
        elif not wiring.version:
            wiring.notes.append(
                "OpenCode's version is not known. If it is 2, add --standalone to its command, "
                "or it shares one background server with other sessions"
            )

    def wire(self, wiring: Wiring) -> None:
        config = wiring.read_json(wiring.env.get(CONTENT) or "{}", CONTENT)
        if wiring.mcp:
            server = {"type": "local", "command": [wiring.binary, "mcp"]}
            config.setdefault("mcp", {}).setdefault("conductor", server)
            if not wiring.yolo and isinstance(rules := config.setdefault("permission", {}), dict):
                config["permission"] = {f"conductor_{t}": "ask" for t in DIRECTING_TOOLS} | rules
        wiring.env[CONTENT] = json.dumps(config)
        add_plugins(wiring, COMMONS_PLUGIN, "opencode")

    def plan(self, plan: Plan) -> None:
        plan.own(".config/opencode/plugins/conductor.js", plan.shipped("opencode.js"))

    def enlist(self, enlistment: Enlistment) -> None:
        folder = ".opencode" if enlistment.in_project else ".config/opencode"
        enlistment.instruct("AGENTS.md" if enlistment.in_project else f"{folder}/AGENTS.md")
        enlistment.plugin(f"{folder}/plugins/conductor-commons.js", f"{COMMONS_PLUGIN}.js")

    def read_status(self, status: dict[str, str]) -> Report:
        record = status.get("id", "")
        return {"conversation": record} if re.fullmatch(r"ses_\w+", record) else {}

    def shows_ending(self, screen: str) -> bool:
        *earlier, below_last_footer = re.split(TURN_FOOTER, screen)
        return bool(earlier) and not re.search(MESSAGE_END, below_last_footer)

    def read_ending(self, screen: str) -> Report:
        report = Report(state="done")
        if footers := list(re.finditer(TURN_FOOTER, screen)):
            above = screen[: footers[-1].start()].rpartition("┃")[2]
            if "· interrupted" in footers[-1][0]:
                report["state"] = "idle"
            elif error := re.search(r"(?m)^ +Error: (.*?)(?: {3}|$)", above):
                report = Report(state="error", message=error[1])
        if spent := re.search(SPENT, "\n".join(screen.splitlines()[-3:])):
            report["usage"] = Usage(contextPercent=int(spent[1]), costUsd=float(spent[2]))
        return report


ADAPTER = OpenCode()
