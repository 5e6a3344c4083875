"""Gemini CLI. Its dialogs are read off the screen; installed hooks add the ends of its turns.

A launch cannot give it hooks: the only other settings that it reads are an administrator's.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from conductor.agents.adapters.base import Adapter, Payload, tool_words
from conductor.agents.adapters.claude import hook_lists
from conductor.reports import Report

if TYPE_CHECKING:
    from conductor.agents.installing import Plan

EVENTS = ("SessionStart", "BeforeAgent", "Notification", "AfterTool", "AfterAgent")


class Gemini(Adapter):
    name = program = "gemini"
    title = "Gemini CLI"
    reports = "Work, questions; once installed, also the end of a turn and tool calls"
    version = r"(?m)^(\d+\.\d+\.\d+\S*)$"

    def read(self, event: str, payload: Payload) -> Report:
        tool = tool_words(payload.get("tool_name"), payload.get("tool_input"))
        meanings: dict[str, Report] = {
            "SessionStart": {"resumed": payload.get("source") == "resume"},
            "BeforeAgent": {"state": "working", "prompted": True},
            "ToolPermission": {
                "state": "needs_input",
                "modal": True,
                "message": payload.get("message", ""),
            },
            "AfterTool": {"event": "tool_use", "message": tool},
            "AfterAgent": {"state": "done", "message": payload.get("prompt_response", "")},
        }
        name: str = payload.get("notification_type") or payload["hook_event_name"]
        return meanings.get(name, {}) | {"conversation": payload.get("session_id", "")}

    def plan(self, plan: Plan) -> None:
        plan.merge(".gemini/settings.json", {"hooks": hook_lists(plan.hook(), EVENTS, {})})


ADAPTER = Gemini()
