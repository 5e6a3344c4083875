"""The Antigravity CLI. Its payloads do not name their event, so each hook's command does.

It has no hook for a question. PreToolUse is left alone: a hook there must decide on the call.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from conductor.agents.adapters.base import Adapter, Payload
from conductor.agents.tool_calls import tool_report
from conductor.reports import Report

if TYPE_CHECKING:
    from conductor.agents.installing import Plan


class Antigravity(Adapter):
    name = "agy"
    title = "Antigravity CLI"
    reports = "State, tool calls, files"
    skills = ".gemini/antigravity-cli/skills"

    def read(self, event: str, payload: Payload) -> Report:
        report = Report(conversation=payload.get("conversationId", ""))
        if event == "PreInvocation":  # before each call to the model
            report |= {"state": "working", "prompted": not payload.get("invocationNum")}
        elif event == "PostToolUse" and (call := payload.get("toolCall")):
            given = call.get("args") or {}
            path = given.get("TargetFile") or given.get("AbsolutePath")
            arguments = {"command": given.get("CommandLine"), "path": path}
            cwd = given.get("Cwd") or next(iter(payload.get("workspacePaths") or []), "")
            report |= tool_report(call["name"], arguments, cwd, failed=payload.get("error"))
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
