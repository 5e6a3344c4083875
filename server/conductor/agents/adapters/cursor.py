"""The Cursor CLI. It has no hook for a question, so the catalog watches for its prompt."""

from __future__ import annotations

from typing import TYPE_CHECKING

from conductor.agents.adapters.base import Adapter, Payload
from conductor.agents.tool_calls import tool_report
from conductor.reports import Report

if TYPE_CHECKING:
    from conductor.agents.installing import Plan

EVENTS = ("beforeSubmitPrompt", "postToolUse", "afterFileEdit", "stop")
EDITORS = ("Write", "Edit", "StrReplace")
ENDINGS = {"aborted": "idle", "error": "error"}


class Cursor(Adapter):
    name = "cursor"
    title = "Cursor CLI"
    reports = "State, tool calls, files"

    def read(self, event: str, payload: Payload) -> Report:
        if event in ("postToolUse", "afterFileEdit"):
            return _read_call(event, payload)
        meanings: dict[str, Report] = {
            "beforeSubmitPrompt": {"state": "working", "prompted": True},
            "stop": {"state": ENDINGS.get(payload.get("status", ""), "done")},
        }
        return meanings.get(event, {}) | {"conversation": payload.get("conversation_id", "")}

    def plan(self, plan: Plan) -> None:
        hooks = {event: [{"command": plan.hook(event)}] for event in EVENTS}
        plan.merge(".cursor/hooks.json", {"version": 1, "hooks": hooks})


def _read_call(event: str, payload: Payload) -> Report:
    """An edit fires both hooks, and its file is taken from `afterFileEdit`."""
    cwd = payload.get("cwd") or next(iter(payload.get("workspace_roots") or []), "")
    if event == "afterFileEdit":
        return tool_report("Edit", payload, cwd)
    tool = payload.get("tool_name")
    report = tool_report(tool, payload.get("tool_input"), cwd)
    return report | {"files": []} if tool in EDITORS else report


ADAPTER = Cursor()
