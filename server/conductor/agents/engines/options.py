"""What a headless session can be told to do differently: one table for the API and the command."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from conductor.errors import Invalid

MAX_VALUE_BYTES = 100_000  # each becomes one argument, and Linux takes 128 KiB
MODES = ("acceptEdits", "plan", "auto", "bypassPermissions")

Options = dict[str, Any]


class Option(NamedTuple):
    kind: Literal["text", "json", "switch", "count", "amount"]
    metavar: str
    help: str
    short: str = ""


OPTIONS = {
    "model": Option("text", "MODEL", "a model's name or alias", "-m"),
    "effort": Option("text", "LEVEL", "low, medium, high, max, or auto for the engine's own"),
    "permissionMode": Option("text", "MODE", f"{', '.join(MODES)}; default: {MODES[0]}"),
    "readOnly": Option("switch", "", "plan mode, with no way to write whatever its settings allow"),
    "allowedTools": Option("text", "TOOLS", "tools that may run unasked, between commas"),
    "disallowedTools": Option("text", "TOOLS", "tools that may not run, between commas"),
    "maxTurns": Option("count", "N", "stop a turn after this many steps of the agent's loop"),
    "maxBudget": Option("amount", "USD", "the most that the whole session may cost"),
    "systemPrompt": Option("text", "TEXT", "replace the system prompt"),
    "appendSystemPrompt": Option("text", "TEXT", "add to the system prompt"),
    "agents": Option("json", "JSON", "define sub-agents"),
    "agent": Option("text", "NAME", "the agent to run as"),
    "bare": Option("switch", "", "no CLAUDE.md, hooks or git context"),
    "worktree": Option("text", "NAME", "work in a git worktree; default: the session's name", "-w"),
    "fallbackModel": Option("text", "MODEL", "for when the model is overloaded"),
    "jsonSchema": Option("json", "SCHEMA", "the shape that each answer must have"),
    "mcpConfig": Option("text", "PATHS", "files of MCP servers, between commas"),
    "settings": Option("text", "PATH", "a further settings file"),
    "skipPersistence": Option("switch", "", "delete the conversation when the session stops"),
    "betas": Option("text", "HEADERS", "beta headers, between commas"),
    "enableAgentTeams": Option("switch", "", "let it form teams of its own"),
    "includeHookEvents": Option("switch", "", "show its hooks in the transcript"),
    "permissionPromptTool": Option("text", "TOOL", "an MCP tool that answers permission prompts"),
    "excludeDynamicSystemPromptSections": Option("switch", "", "cache better; set by --bare"),
    "debug": Option("text", "CATEGORIES", "what to log, such as api,mcp"),
    "debugFile": Option("text", "PATH", "where to log"),
    "fromPr": Option("text", "N", "begin with the conversation of this pull request, or URL"),
    "channels": Option("text", "SPEC", "MCP channels to listen to, between commas"),
    "dangerouslyLoadDevelopmentChannels": Option("text", "SPEC", "the same, for unapproved ones"),
}

# These decide where and how a conversation begins, so they cannot change later.
FIXED = ("worktree", "fromPr", "skipPersistence", "readOnly")


def flag(name: str) -> str:
    return "--" + re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", name)


def changed(options: Options, changes: Mapping[str, object]) -> Options:
    """With the changes checked and applied. Null, false and "" take an option away."""
    result = dict(options)
    for name, value in changes.items():
        if name not in OPTIONS:
            raise Invalid("bad_option", f'There is no option "{name}".')
        if value is None or value is False or value == "" or (name, value) == ("effort", "auto"):
            result.pop(name, None)
        elif problem := _problem(name, value):
            raise Invalid("bad_option", f"{flag(name)} must be {problem}.")
        else:
            result[name] = value
    return result


def _problem(name: str, value: Any) -> str | None:
    match OPTIONS[name].kind:
        case "switch":
            return None if value is True else "true or false"
        case "count":
            return None if type(value) is int and value > 0 else "a whole number above 0"
        case "amount":
            return None if type(value) in (int, float) and 0 < value < math.inf else "above 0"
    if not isinstance(value, str) or re.search("[\0\ud800-\udfff]", value):
        return "text, in UTF-8 and without NUL"
    if len(value.encode()) > MAX_VALUE_BYTES:
        return f"at most {MAX_VALUE_BYTES} bytes"
    if name == "permissionMode" and value not in MODES:
        return f"one of {', '.join(MODES)}"
    try:
        sound = OPTIONS[name].kind != "json" or isinstance(json.loads(value), dict)
    except (ValueError, RecursionError) as error:
        return f"valid JSON ({error})"
    return None if sound else "a JSON object"
