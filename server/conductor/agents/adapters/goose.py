"""Goose. Its hooks come in a plugin: a folder with a manifest and a list in Claude Code's form."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from conductor.agents.adapters.base import Adapter, Payload
from conductor.agents.adapters.claude import hook_lists
from conductor.agents.tool_calls import tool_report
from conductor.reports import Report

if TYPE_CHECKING:
    from conductor.agents.installing import Plan

EVENTS = ("UserPromptSubmit", "PostToolUse", "Stop")
FOLDER = ".agents/plugins/conductor"
MANIFEST = {
    "name": "conductor",
    "version": "1.0.0",
    "description": "Conductor writes this file, and replaces it. Reports Goose's state.",
}


class Goose(Adapter):
    name = "goose"
    title = "Goose"
    reports = "State, tool calls, files"
    version = r"(?m)^(?:goose)? *v?(\d+\.\d+\.\d+\S*)$"
    impostor = r"goose version:"  # the database migration tool

    def read(self, event: str, payload: Payload) -> Report:
        """Its `session_id` is passed over: a conversation is resumed by the name that we gave."""
        if payload["event"] == "PostToolUse":
            cwd = payload.get("working_dir")
            return tool_report(payload.get("tool_name"), payload.get("tool_input"), cwd)
        meanings: dict[str, Report] = {
            "UserPromptSubmit": {"state": "working", "prompted": True},
            "Stop": {"state": "done", "message": payload.get("last_assistant_message", "")},
        }
        return meanings.get(payload["event"], {})

    def plan(self, plan: Plan) -> None:
        hooks = {"hooks": hook_lists(plan.hook(), EVENTS, {})}
        plan.own(f"{FOLDER}/hooks/hooks.json", json.dumps(hooks, indent=2) + "\n")
        plan.own(f"{FOLDER}/plugin.json", json.dumps(MANIFEST, indent=2) + "\n")


ADAPTER = Goose()
