"""Codex. Its state comes by OSC 7501, and `notify` adds its words and its thread.

A launch gives it no hooks: new ones make Codex stop for a review, and write the verdict into the
user's config. They come with an install.
"""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from conductor.agents.adapters.base import DIRECTING_TOOLS, Adapter, Payload
from conductor.agents.adapters.claude import edit_hooks, hook_lists, read_hook
from conductor.agents.toml_values import toml
from conductor.reports import Report, Usage

if TYPE_CHECKING:
    from conductor.agents.enlisting import Enlistment
    from conductor.agents.installing import Plan
    from conductor.agents.survey import Survey
    from conductor.agents.wiring import Wiring

EVENTS = ("UserPromptSubmit", "PermissionRequest", "PostToolUse", "Stop", "Interrupt")
EDITING_TOOLS = "apply_patch|Bash"
TITLE_REQUEST = "Generate a concise, single-line task title"
ROLLOUT = r"/rollout-[^/]*-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl$"


class Codex(Adapter):
    name = "codex"
    title = "Codex CLI"
    reports = "State, questions, tokens, context; tool calls and files once installed"
    wired_at_launch = tested = True
    version = r"codex-cli (\d\S*)"
    moved_by = "CODEX_HOME", ".codex"
    skills = ".codex/skills"

    def read(self, event: str, payload: Payload) -> Report:
        thread = payload.get("session_id") or payload.get("thread-id")
        if os.environ.get("CODEX_THREAD_ID", thread) != thread:
            return {}  # a Codex that the session's own runs as a tool
        if "hook_event_name" in payload:
            return read_hook(payload)
        # A hidden thread writes the session's title, and reports the end of its turn too.
        first_input = next(iter(payload.get("input-messages") or []), "")
        if payload["type"] != "agent-turn-complete" or first_input.startswith(TITLE_REQUEST):
            return {}
        return {
            "state": "done",
            "message": payload.get("last-assistant-message") or "",
            "conversation": payload.get("thread-id", ""),
        }

    def isolate(self, wiring: Wiring) -> None:
        if not wiring.has("--no-daemon"):
            wiring.ours.append("--no-daemon")

    def wire(self, wiring: Wiring) -> None:
        overrides = []
        if wiring.mcp:  # it hands a server only the variables that are named, and a child needs all
            names = toml(list(wiring.env))
            server = f'command={toml(wiring.binary)},args=["mcp"],env_vars={names}'
            asking = [] if wiring.yolo else DIRECTING_TOOLS
            tools = ",".join(f'{tool}={{approval_mode="prompt"}}' for tool in asking)
            approval = f'default_tools_approval_mode="approve",tools={{{tools}}}'
            overrides.append(f"mcp_servers.conductor={{{server},{approval}}}")
        if wiring.yolo:  # an inline table: a dotted key does not work here
            overrides.append(f'projects={{{toml(wiring.repository)}={{trust_level="trusted"}}}}')
        wiring.ours += [word for override in overrides for word in ("-c", override)]

        then = _their_notify(wiring)
        wiring.drop("-c", "--config", beginning="notify=")
        wiring.ours += ["-c", f"notify={toml(wiring.hook_argv(then=then))}"]

    def plan(self, plan: Plan) -> None:
        plan.toml_key(".codex/config.toml", "notify", plan.hook_argv())
        # Named, so that they are not taken for a copy of what a launch has wired.
        hooks = hook_lists(plan.hook("hooks", unless_wired=False), EVENTS, {})
        hooks |= edit_hooks(EDITING_TOOLS, plan.hook("pre-edit", unless_wired=False))
        plan.own_json(".codex/hooks.json", {"hooks": hooks})

    def enlist(self, enlistment: Enlistment) -> None:
        enlistment.instruct("AGENTS.md" if enlistment.in_project else ".codex/AGENTS.md")
        hooks = edit_hooks(EDITING_TOOLS, enlistment.hook("pre-edit"), enlistment.hook("post-edit"))
        enlistment.merge(".codex/hooks.json", {"hooks": hooks})

    def survey(self, survey: Survey) -> Report:
        """Its open transcript names the thread even while the first turn is still running."""
        report = Report()
        if not survey.transcript:
            rollouts = [m for path in survey.open_files() if (m := re.search(ROLLOUT, path))]
            if rollouts := [m for m in rollouts if survey.conversation in ("", m[1])]:
                rollout = min(rollouts, key=lambda match: match[1])
                survey.transcript = report["transcript"] = rollout.string
                report["conversation"] = rollout[1]
        for line in survey.new_lines(containing=b'"token_count"'):
            if info := line.get("payload", {}).get("info"):
                total, last = info["total_token_usage"], info["last_token_usage"]
                usage = Usage(
                    inputTokens=total["input_tokens"], outputTokens=total["output_tokens"]
                )
                if window := info.get("model_context_window"):
                    usage["contextPercent"] = 100 * last["total_tokens"] / window
                report["usage"] = usage
        return report


def _their_notify(wiring: Wiring) -> list[str]:
    """There is one `notify`, so ours runs the user's in turn."""
    if given := wiring.last_value("-c", "--config", beginning="notify="):
        return list(wiring.parse_toml(given, "-c notify")["notify"])
    home = wiring.config_folder(*Codex.moved_by)
    config = wiring.read_toml(f"{home}/config.toml")
    profile = wiring.last_value("-p", "--profile") or config.get("profile")
    chosen = config.get("profiles", {}).get(profile, {})
    return list(chosen.get("notify") or config.get("notify") or [])


ADAPTER = Codex()
