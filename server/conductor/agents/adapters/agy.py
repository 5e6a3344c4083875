"""The Antigravity CLI. Its payloads do not name their event, so each hook's command does.

It has no hook for a question. PreToolUse is left alone: a hook there must decide on the call.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from conductor.agents.adapters.base import Adapter, Payload, tool_words
from conductor.reports import Report

if TYPE_CHECKING:
    from conductor.agents.installing import Plan


class Antigravity(Adapter):
    name = "agy"
    title = "Antigravity CLI"
    reports = "State, tool calls"
    skills = ".gemini/antigravity-cli/skills"

    def read(self, event: str, payload: Payload) -> Report:
        report = Report(conversation=payload.get("conversationId", ""))
        if event == "PreInvocation":  # before each call to the model
            report |= {"state": "working", "prompted": not payload.get("invocationNum")}
        elif event == "PostToolUse" and (call := payload.get("toolCall")):
            given = call.get("args") or {}
            arguments = {"command": given.get("CommandLine"), "path": given.get("TargetFile")}
            report |= {"event": "tool_use", "message": tool_words(call["name"], arguments)}
        elif event == "Stop":
            report |= _ending(payload)
        return report

    def plan(self, plan: Plan) -> None:
        def handlers(event: str) -> list[dict[str, str]]:
            return [{"type": "command", "command": plan.hook(event)}]

        # Only a tool's events take a matcher. One on the others makes it reject the whole file.
        group = {
            "PreInvocation": handlers("PreInvocation"),
            "PostToolUse": [{"matcher": "*", "hooks": handlers("PostToolUse")}],
            "Stop": handlers("Stop"),
        }
        plan.merge(".gemini/config/hooks.json", {"conductor": group})


def _ending(payload: Payload) -> Report:
    if "cancel" in payload.get("terminationReason", "").lower():
        return {"state": "idle"}
    if error := payload.get("error"):
        return {"state": "error", "message": error}
    return {"state": "done"}


ADAPTER = Antigravity()
