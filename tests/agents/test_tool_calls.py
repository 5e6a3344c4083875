"""The files that each agent's tool calls name."""

import json
import os

import pytest

from conductor.agents import adapters, engines
from conductor.agents.tool_calls import files_report
from conductor.reports import checked

PATCH = """\
*** Begin Patch
*** Add File: new
+*** Delete File: quoted
*** Update File: a
*** Update File: old
*** Move to: moved
*** Delete File: gone
*** End Patch"""
PATCHED = "write new, edit a, delete old, write moved, delete gone"


def used(tool, **arguments):
    return {"hook_event_name": "PostToolUse", "tool_name": tool, "tool_input": arguments}


def goose(tool, **arguments):
    return used(tool, **arguments) | {"event": "PostToolUse"}


def copilot(tool, result="success", **arguments):
    return {
        "toolName": tool,
        "toolArgs": json.dumps(arguments),
        "toolResult": {"resultType": result},
    }


def agy(tool, **arguments):
    return {"toolCall": {"name": tool, "args": arguments}}


CALLS = [
    ("claude", used("Read", file_path="a"), "read a"),
    ("claude", used("MultiEdit", file_path="sub/../a"), "edit a"),
    ("claude", used("NotebookEdit", notebook_path="n.ipynb"), "edit n.ipynb"),
    ("claude", used("Write", file_path="../a") | {"cwd": "link"}, "write a"),
    ("claude", used("Write", file_path="link/b"), "write sub/b"),
    ("claude", used("Bash", command="cat a"), "read a"),
    ("claude", used("Bash", command="make"), ""),
    (
        "claude",
        used("Write", file_path="a") | {"hook_event_name": "PermissionDenied"},
        "tool_denied",
    ),
    ("codex:hooks", used("apply_patch", command=PATCH), PATCHED),
    ("codex:hooks", used("Bash", command=f"apply_patch <<E\n{PATCH}\nE"), f"tool_use, {PATCHED}"),
    ("codex:hooks", used("Bash", command="cat a"), "tool_use, read a"),
    ("opencode", {"tool": "apply_patch", "args": {"patchText": PATCH}}, PATCHED),
    ("opencode", {"tool": "read", "args": {"filePath": "sub"}}, "tool_use"),
    (
        "opencode",
        {"tool": "shell", "args": {"command": "cat ../a", "workdir": "sub"}},
        "tool_use, read a",
    ),
    ("pi", {"tool": "edit", "args": {"path": "a"}}, "edit a"),
    ("pi", {"tool": "edit", "args": {"path": "a"}, "failed": True}, "tool_use"),
    ("amp", {"tool": "create_file", "args": {"path": "a"}}, "write a"),
    ("copilot:postToolUse", copilot("view", path="a"), "read a"),
    ("copilot:postToolUse", copilot("create", path="a"), "write a"),
    ("copilot:postToolUse", copilot("edit", "denied", path="a"), "tool_use"),
    ("agy:PostToolUse", agy("view_file", AbsolutePath="a"), "read a"),
    ("agy:PostToolUse", agy("write_to_file", TargetFile="a"), "write a"),
    ("agy:PostToolUse", agy("replace_file_content", TargetFile="a"), "edit a"),
    ("agy:PostToolUse", agy("run_command", CommandLine="cat ../a", Cwd="sub"), "tool_use, read a"),
    ("goose", goose("write", path="a"), "write a"),
    ("goose", goose("developer__text_editor", command="str_replace", path="a"), "edit a"),
    ("cursor:afterFileEdit", {"file_path": "a"}, "edit a"),
    ("cursor:postToolUse", used("Write", file_path="a"), ""),
    ("cursor:postToolUse", used("Read", file_path="a"), "read a"),
    ("gemini", used("replace", file_path="a") | {"hook_event_name": "AfterTool"}, "edit a"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "a").touch()
    (tmp_path / "sub").mkdir()
    (tmp_path / "link").symlink_to("sub")
    monkeypatch.chdir(tmp_path)


def told(report):
    files = [f"{use['op']} {os.path.relpath(use['path'])}" for use in report.get("files", [])]
    shown = not report.get("filed") and report.get("event")
    return ", ".join(filter(None, [shown, *files]))


@pytest.mark.parametrize(("hook", "payload", "uses"), CALLS, ids=[call[0] for call in CALLS])
def test_a_hook_names(hook, payload, uses):
    name, _, event = hook.partition(":")
    report = checked(adapters.load(name).read(event, payload))
    assert told(report) == uses
    assert "state" not in report
    files_alone = name == "claude" and payload["tool_name"] in ("Read", "Bash")
    assert ("event" in report) != files_alone
    assert checked(report) == report


def blocks(kind, *content):
    return {"type": kind, "message": {"content": content}}


def claude_call(key, tool, path):
    use = {"type": "tool_use", "id": key, "name": tool, "input": {"file_path": path}}
    return blocks("assistant", use)


def codex_change(status, **change):
    item = {"id": status, "type": "file_change", "changes": [change], "status": status}
    return {"type": "item.completed", "item": item}


def cursor_write(stage, **details):
    call = {"writeToolCall": details}
    return {"type": "tool_call", "subtype": stage, "call_id": "1", "tool_call": call}


A = {"path": "a"}
STREAMS = {
    "claude": [
        claude_call("1", "Edit", "refused"),
        claude_call("2", "Write", "a"),
        blocks("user", {"type": "tool_result", "tool_use_id": "1", "is_error": True}),
        blocks("user", {"type": "tool_result", "tool_use_id": "2"}),
    ],
    "codex": [codex_change("completed", path="a", kind="add"), codex_change("failed", path="b")],
    "opencode": [
        {"type": "tool_use", "sessionID": "s", "part": {"tool": "write", "state": {"input": A}}},
    ],
    "gemini": [
        {"type": "tool_use", "tool_id": "1", "tool_name": "write_file", "parameters": A},
        {"type": "tool_result", "tool_id": "1", "status": "success"},
    ],
    "cursor": [cursor_write("started", args=A), cursor_write("completed", result={"success": A})],
}


@pytest.mark.parametrize("engine", STREAMS)
def test_a_headless_turn_names_the_files_of_the_calls_that_succeeded(engine):
    reader = engines.load(engine).reader({})
    reader.feed("".join(f"{json.dumps(event)}\n" for event in STREAMS[engine]).encode())
    assert [told(files_report(*call)) for call in reader.done] == ["write a"]
