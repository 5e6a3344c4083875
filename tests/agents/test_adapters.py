"""What each agent's hook payloads mean."""

import random
import re
from contextlib import suppress

import pytest

from conductor.agents import adapters
from conductor.errors import Invalid
from conductor.reports import checked

BASH = {"tool_name": "Bash", "tool_input": {"command": "make"}}
TURN = {"type": "agent-turn-complete", "thread-id": "t1", "last-assistant-message": "Fixed."}
TOOL = {"event": "tool_use", "message": "Bash: make", "tool": "Bash"}
BEGUN = {"state": "working", "prompted": True}
ASKS = {"state": "needs_input", "modal": True}


def named(event, **fields):
    return {"hook_event_name": event, **fields}


MEANINGS = [
    ("claude", named("UserPromptSubmit", session_id="s"), BEGUN | {"conversation": "s"}),
    ("claude", named("PermissionRequest", **BASH), ASKS | {"message": "Bash: make"}),
    ("claude", named("Notification", notification_type="idle_prompt"), {"state": "done"}),
    ("claude", named("Notification", notification_type="auth_success"), {}),
    (
        "claude",
        named("StopFailure", error="overloaded"),
        {"state": "error", "message": "overloaded"},
    ),
    (
        "claude:statusLine",
        {"cost": {"total_cost_usd": 0.5}, "context_window": {"used_percentage": None}},
        {"usage": {"costUsd": 0.5}},
    ),
    ("claude:tools", named("PostToolUse", **BASH), TOOL),
    (
        "claude:tools",
        named("PostToolUseFailure", error="Exit code 2", **BASH),
        TOOL | {"event": "error", "message": "Bash: make failed: Exit code 2"},
    ),
    (
        "claude:tools",
        named("SubagentStop", agent_type="Explore"),
        {"event": "progress", "message": "The sub-agent Explore has finished"},
    ),
    ("claude:tools", named("SubagentStop", agent_type=""), {}),
    ("codex", TURN, {"state": "done", "message": "Fixed.", "conversation": "t1"}),
    ("codex", TURN | {"input-messages": ["Generate a concise, single-line task title for"]}, {}),
    ("codex:hooks", named("Interrupt"), {"state": "idle"}),
    ("opencode", {"tool": "Bash", "args": {"command": "make"}}, TOOL),
    ("pi", {"tool": "Bash", "args": {"command": "make"}}, TOOL),
    ("omp", {"state": "done"}, {"state": "done"}),
    ("amp", BEGUN, BEGUN),
    ("dsh", ASKS, ASKS),
    ("aider", {}, {"state": "done"}),
    ("copilot:notification", {"notification_type": "permission_prompt"}, ASKS),
    ("copilot:postToolUse", {"toolName": "Bash", "toolArgs": '{"command": "make"}'}, TOOL),
    ("copilot:agentStop", {"sessionId": "s"}, {"state": "done", "conversation": "s"}),
    ("gemini", named("Notification", notification_type="ToolPermission"), ASKS),
    ("gemini", named("AfterAgent", prompt_response="Ok"), {"state": "done", "message": "Ok"}),
    ("cursor:stop", {"status": "aborted"}, {"state": "idle"}),
    ("cursor:postToolUse", BASH, TOOL),
    ("goose", {"event": "PostToolUse", **BASH}, TOOL),
    ("agy:PreInvocation", {"invocationNum": 2}, {"state": "working"}),
    ("agy:Stop", {"error": "quota"}, {"state": "error", "message": "quota"}),
]


def read(hook, payload):
    name, _, event = hook.partition(":")
    return checked(adapters.load(name).read(event, payload))


@pytest.mark.parametrize(("hook", "payload", "report"), MEANINGS, ids=[m[0] for m in MEANINGS])
def test_a_payload_means(hook, payload, report):
    assert read(hook, payload) == report


def test_every_adapter_has_an_example():
    assert {hook.partition(":")[0] for hook, *_ in MEANINGS} == set(adapters.NAMES)


@pytest.mark.parametrize("seed", range(5))
def test_a_mangled_payload_is_a_clean_report_or_a_fault_that_notify_ignores(seed):
    chance, reports = random.Random(seed), []
    odd = [None, 7, -1.5, True, [], ["x"], {}, {"a": {}}, "", "\x1b]0;x\a\n" * 200, "\ud800"]
    for hook, payload, _ in MEANINGS * 20:
        mangled = {
            k: chance.choice(odd) if chance.random() < 0.4 else v for k, v in payload.items()
        }
        with suppress(Invalid, ValueError, LookupError, TypeError, AttributeError):
            reports.append(read(hook, mangled))
    messages = [report.get("message", "") for report in reports]
    assert len(messages) > 200
    assert all(message.isprintable() and len(message) <= 500 for message in messages)


@pytest.mark.parametrize(
    ("name", "answer", "version"),
    [
        ("claude", "2.1.358 (Claude Code)", "2.1.358"),
        ("codex", "codex-cli 0.177.3", "0.177.3"),
        ("opencode", "1.19.5", "1.19.5"),
        ("opencode", "opencode v2.2.5", "2.2.5"),
        ("copilot", "GitHub Copilot CLI 1.0.102.\nRun 'copilot update'", "1.0.102"),
    ],
)
def test_a_version_is_read(name, answer, version):
    assert re.search(adapters.load(name).version, answer)[1] == version
