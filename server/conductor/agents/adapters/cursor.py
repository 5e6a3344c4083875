"""The Cursor CLI. It has no hook for a question, so the catalog watches for its prompt."""

from __future__ import annotations

from typing import TYPE_CHECKING

from conductor.agents.adapters.base import Adapter, Payload, tool_words
from conductor.reports import Report

if TYPE_CHECKING:
    from conductor.agents.installing import Plan

EVENTS = ("beforeSubmitPrompt", "postToolUse", "afterFileEdit", "stop")
ENDINGS = {"aborted": "idle", "error": "error"}


class Cursor(Adapter):
    name = "cursor"
    title = "Cursor CLI"
    reports = "State, tool calls, file edits"

    def read(self, event: str, payload: Payload) -> Report:
        tool = tool_words(payload.get("tool_name"), payload.get("tool_input"))
        meanings: dict[str, Report] = {
            "beforeSubmitPrompt": {"state": "working", "prompted": True},
            "postToolUse": {"event": "tool_use", "message": tool},
            "afterFileEdit": {"event": "tool_use", "message": tool_words("Edit", payload)},
            "stop": {"state": ENDINGS.get(payload.get("status", ""), "done")},
        }
        return meanings.get(event, {}) | {"conversation": payload.get("conversation_id", "")}

    def plan(self, plan: Plan) -> None:
        hooks = {event: [{"command": plan.hook(event)}] for event in EVENTS}
        plan.merge(".cursor/hooks.json", {"version": 1, "hooks": hooks})


ADAPTER = Cursor()
