"""GitHub Copilot CLI. Its payloads do not name their event, so each hook's command does."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING

from conductor.agents.adapters.base import Adapter, Payload
from conductor.agents.tool_calls import tool_report
from conductor.reports import Report

if TYPE_CHECKING:
    from conductor.agents.installing import Plan
    from conductor.agents.wiring import Wiring

EVENTS = (
    *("sessionStart", "userPromptSubmitted", "notification"),
    *("postToolUse", "errorOccurred", "agentStop"),
)
QUESTIONS = ("permission_prompt", "elicitation_dialog")


def _hooks(command: Callable[[str], str]) -> str:
    hooks = {event: [{"type": "command", "bash": command(event)}] for event in EVENTS}
    return json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"


class Copilot(Adapter):
    name = "copilot"
    title = "GitHub Copilot CLI"
    reports = "State, questions, tool calls, files"
    wired_at_launch = tested = True
    moved_by = "COPILOT_HOME", ".copilot"
    version = r"GitHub Copilot CLI (\d+\.\d+\.\d+(?:-\w+)?)"

    def read(self, event: str, payload: Payload) -> Report:
        report = Report(conversation=payload.get("sessionId", ""))
        if event == "sessionStart":
            report["resumed"] = payload.get("source") == "resume"
        elif event == "userPromptSubmitted":
            report |= {"state": "working", "prompted": True}
        elif event == "notification" and payload.get("notification_type") in QUESTIONS:
            report |= {"state": "needs_input", "modal": True, "message": payload.get("message", "")}
        elif event == "postToolUse":
            given = payload.get("toolArgs")
            arguments = json.loads(str(given)) if str(given).startswith('{"') else given
            failed = (payload.get("toolResult") or {}).get("resultType", "success") != "success"
            report |= tool_report(payload["toolName"], arguments, payload.get("cwd"), failed=failed)
        elif event == "errorOccurred":
            report |= {"state": "error", "message": payload["error"]["message"]}
        elif event == "agentStop":
            report["state"] = "done"
        return report

    def wire(self, wiring: Wiring) -> None:
        wiring.file("plugin.json", json.dumps({"name": "conductor", "hooks": "copilot-hooks.json"}))
        wiring.file("copilot-hooks.json", _hooks(wiring.hook))
        wiring.ours += ["--plugin-dir", str(wiring.folder)]

    def plan(self, plan: Plan) -> None:
        plan.own(".copilot/hooks/conductor.json", _hooks(plan.hook))


ADAPTER = Copilot()
