"""Gemini CLI. Its state is read off the screen; installed hooks add its words and its tools.

A launch cannot give it hooks: the only other settings that it reads are an administrator's.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from conductor.agents.adapters.base import Adapter, Payload
from conductor.agents.adapters.claude import hook_lists
from conductor.agents.tool_calls import tool_report
from conductor.reports import Report

if TYPE_CHECKING:
    from conductor.agents.installing import Plan

EVENTS = ("SessionStart", "BeforeAgent", "Notification", "AfterTool", "AfterAgent")


class Gemini(Adapter):
    name = "gemini"
    title = "Gemini CLI"
    reports = "State and questions, from its screen; tool calls and files once installed"
    tested = reads_endings = True
    moved_by = "GEMINI_CLI_HOME", "."
    version = r"(?m)^(\d+\.\d+\.\d+\S*)$"

    def read(self, event: str, payload: Payload) -> Report:
        if payload.get("hook_event_name") == "AfterTool":
            call = payload.get("tool_name"), payload.get("tool_input"), payload.get("cwd")
            return tool_report(*call, failed=(payload.get("tool_response") or {}).get("error"))
        meanings: dict[str, Report] = {
            "SessionStart": {"resumed": payload.get("source") == "resume"},
            "BeforeAgent": {"state": "working", "prompted": True},
            "ToolPermission": {
                "state": "needs_input",
                "modal": True,
                "message": payload.get("message", ""),
            },
            "AfterAgent": {"state": "done", "message": payload.get("prompt_response", "")},
        }
        name: str = payload.get("notification_type") or payload["hook_event_name"]
        return meanings.get(name, {}) | {"conversation": payload.get("session_id", "")}

    def read_ending(self, screen: str) -> Report:
        *_, turn, _input_box = ["", *re.split(r"(?m)^ > ", screen)]
        error = re.search(r"(?m)^✕ \[?(API Error.*)", turn)
        return {"state": "error", "message": error[1]} if error else {"state": "done"}

    def plan(self, plan: Plan) -> None:
        plan.merge(".gemini/settings.json", {"hooks": hook_lists(plan.hook(), EVENTS, {})})


ADAPTER = Gemini()
