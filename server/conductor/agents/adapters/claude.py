"""Claude Code. Its state comes by OSC 7501; hooks add its words, its files and its usage."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from conductor.agents.adapters.base import HARMLESS_TOOLS, Adapter, Payload
from conductor.agents.tool_calls import files_report, tool_report, tool_words
from conductor.reports import Report, Usage, is_figure

if TYPE_CHECKING:
    from conductor.agents.enlisting import Enlistment
    from conductor.agents.installing import Plan
    from conductor.agents.survey import Survey
    from conductor.agents.wiring import Wiring

EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PermissionRequest", "PermissionDenied"),
    *("Notification", "PostToolUse", "Stop", "StopFailure"),
)
TOOL_EVENTS = ("PostToolUse", "PostToolUseFailure", "SubagentStop")  # on request
FILE_TOOLS = ("Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Bash")
MATCHERS = {"PostToolUse": "|".join(FILE_TOOLS)}
EDITING_TOOLS = "|".join(tool for tool in FILE_TOOLS if tool != "Read")
INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def hook_lists(command: str, events: tuple[str, ...], matchers: dict[str, str]) -> dict[str, Any]:
    """Hooks in Claude Code's form, which several other agents share."""
    hooks = [{"type": "command", "command": command}]
    return {
        event: [({"matcher": matchers[event]} if event in matchers else {}) | {"hooks": hooks}]
        for event in events
    }


def edit_hooks(tools: str, before: str, after: str = "") -> dict[str, Any]:
    """The commons' commands, around each of these tools."""
    hooks = hook_lists(before, ("PreToolUse",), {"PreToolUse": tools})
    return hooks | hook_lists(after, ("PostToolUse",) * bool(after), {"PostToolUse": tools})


def add_hooks(settings: dict[str, Any], hooks: dict[str, Any]) -> None:
    for event, entries in hooks.items():
        settings.setdefault("hooks", {}).setdefault(event, []).extend(entries)


def read_hook(payload: Payload, read_call: Callable[..., Report] = tool_report) -> Report:
    """A payload in Claude Code's form."""
    tool = tool_words(payload.get("tool_name"), payload.get("tool_input"))
    last_words = payload.get("last_assistant_message") or ""
    meanings: dict[str, Report] = {
        "SessionStart": {"resumed": payload.get("source") in ("resume", "compact")},
        "UserPromptSubmit": {"state": "working", "prompted": True},
        "PermissionRequest": {"state": "needs_input", "modal": True, "message": tool},
        "PermissionDenied": {"event": "tool_denied", "message": tool},
        "Stop": {"state": "done", "message": last_words},
        "StopFailure": {"state": "error", "message": last_words or payload.get("error", "")},
        "Interrupt": {"state": "idle"},
        "permission_prompt": {
            "state": "needs_input",
            "modal": True,
            "message": payload.get("message", ""),
        },
        "idle_prompt": {"state": "done"},
    }
    name: str = payload.get("notification_type") or payload["hook_event_name"]
    report = meanings.get(name, {})
    if name == "PostToolUse":
        report = read_call(payload.get("tool_name"), payload.get("tool_input"), payload.get("cwd"))
    report["conversation"] = payload.get("session_id", "")
    report["transcript"] = payload.get("transcript_path") or ""
    return report


def _read_tool_event(payload: Payload) -> Report:
    tool, given = payload.get("tool_name"), payload.get("tool_input")
    match payload["hook_event_name"]:
        case "PostToolUseFailure":
            words = f"{tool_words(tool, given)} failed: {payload.get('error', '')}"
            return files_report(tool, None) | {"event": "error", "message": words}
        case "SubagentStop" if kind := payload.get("agent_type"):  # its own helpers have none
            return {"event": "progress", "message": f"The sub-agent {kind} has finished"}
    return read_hook(payload)


class Claude(Adapter):
    name = "claude"
    title = "Claude Code"
    reports = "State, questions, files, tokens, cost, context"
    wired_at_launch = tested = True
    version = r"(\d\S*) \(Claude Code\)"
    moved_by = "CLAUDE_CONFIG_DIR", ".claude"
    skills = ".claude/skills"

    def read(self, event: str, payload: Payload) -> Report:
        if event == "tools":
            return _read_tool_event(payload)
        if event != "statusLine":
            files_alone = payload.get("tool_name") in ("Read", "Bash")  # too many to be events
            return read_hook(payload, files_report if files_alone else tool_report)
        usage = Usage(
            costUsd=payload["cost"]["total_cost_usd"],
            contextPercent=payload["context_window"]["used_percentage"],
        )
        return {"usage": usage}

    def wire(self, wiring: Wiring) -> None:
        if wiring.mcp:
            servers = {"conductor": {"command": wiring.binary, "args": ["mcp"]}}
            # With "=", since the flag would swallow a prompt that follows it.
            wiring.ours.append(f"--mcp-config={json.dumps({'mcpServers': servers})}")

        # Only the last --settings counts, so the user's own become part of ours.
        given = wiring.last_value("--settings")
        settings = wiring.read_json(given, "--settings") if given else {}
        hooks = hook_lists(wiring.hook(), EVENTS, MATCHERS)
        if wiring.tool_events:
            hooks |= hook_lists(wiring.hook("tools"), TOOL_EVENTS, {})
        add_hooks(settings, hooks)
        add_hooks(settings, edit_hooks(EDITING_TOOLS, wiring.commons_hook("pre-edit")))
        theirs = settings.get("statusLine") or _configured_status_line(wiring)
        command = wiring.hook("statusLine", then=theirs.get("command", ""))
        settings["statusLine"] = theirs | {"type": "command", "command": command}
        if wiring.mcp:
            allowed = settings.setdefault("permissions", {}).setdefault("allow", [])
            allowed += [f"mcp__conductor__{tool}" for tool in HARMLESS_TOOLS]
        if wiring.yolo:
            settings["skipDangerousModePermissionPrompt"] = True
        wiring.drop("--settings")
        wiring.ours += ["--settings", wiring.file("claude-settings.json", json.dumps(settings))]

    def plan(self, plan: Plan) -> None:
        plan.merge(".claude/settings.json", {"hooks": hook_lists(plan.hook(), EVENTS, MATCHERS)})

    def enlist(self, enlistment: Enlistment) -> None:
        local = enlistment.in_project  # the hooks name a path of this machine's
        enlistment.instruct("CLAUDE.md" if local else ".claude/CLAUDE.md")
        hooks = edit_hooks(EDITING_TOOLS, enlistment.hook("pre-edit"), enlistment.hook("post-edit"))
        enlistment.merge(f".claude/settings{'.local' * local}.json", {"hooks": hooks})

    def survey(self, survey: Survey) -> Report:
        """The transcript has a line for each block of a message, all with the message's usage."""
        totals = survey.notes
        for line in survey.new_lines(containing=b'"usage"'):
            message = line.get("message") or {}
            if (usage := message.get("usage")) and message.get("id") != totals.get("message"):
                totals["message"] = message.get("id")
                for total, keys in (("in", INPUT_TOKENS), ("out", ("output_tokens",))):
                    counts = filter(is_figure, map(usage.get, keys))
                    totals[total] = totals.get(total, 0) + sum(counts)
        return {"usage": Usage(inputTokens=totals["in"], outputTokens=totals["out"])}


def _configured_status_line(wiring: Wiring) -> dict[str, Any]:
    """Cost reaches only the status line, so ours takes its place and runs the user's in turn."""
    user = wiring.config_folder(*Claude.moved_by)
    paths = {
        "local": ".claude/settings.local.json",
        "project": ".claude/settings.json",
        "user": f"{user}/settings.json",
    }
    sources = wiring.last_value("--setting-sources", default=",".join(paths))
    for source, path in paths.items():
        if source in sources and (line := wiring.read_json_if_sound(path).get("statusLine")):
            return dict(line)
    return {}


ADAPTER = Claude()
