"""Reading each engine's stream. The samples have the shapes that the real programs print."""
# ruff: noqa: E501 (an event is one line, as in a stream)

import json
import random

import pytest

from conductor.agents import engines

OPENCODE_STEP = {"tokens": {"input": 100, "output": 20, "cache": {"read": 5}}, "cost": 0.5}
STREAMS = {
    "claude": [
        {"type": "system", "subtype": "init", "session_id": "s1"},
        {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "Bash", "input": {"command": "ls"}}]}},
        {"type": "assistant", "parent_tool_use_id": "t", "message": {"content": [{"type": "text", "text": "aside"}]}},
        {"type": "user", "message": {"content": [{"type": "tool_result", "content": [{"type": "text", "text": "a.py"}]}]}},
        {"type": "stream_event", "event": {"delta": {"type": "text_delta", "text": "é"}}},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "é中"}]}},
        {"type": "result", "subtype": "success", "is_error": False, "result": "é中", "modelUsage": {"m": {"inputTokens": 115, "outputTokens": 20}}},
    ],
    "codex": [
        {"type": "thread.started", "thread_id": "s1"},
        {"type": "item.started", "item": {"id": "1", "type": "command_execution", "command": "/bin/bash -lc ls"}},
        {"type": "item.completed", "item": {"id": "1", "type": "command_execution", "aggregated_output": "a.py\n"}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": "é中"}},
        {"type": "turn.completed", "usage": {"input_tokens": 115, "output_tokens": 20}},
    ],
    "opencode": [
        {"type": "step_start", "sessionID": "s1", "part": {}},
        {"type": "tool_use", "sessionID": "s1", "part": {"tool": "bash", "state": {"input": {"command": "ls"}, "output": "a.py"}}},
        {"type": "text", "sessionID": "s1", "part": {"text": "é中"}},
        {"type": "step_finish", "sessionID": "s1", "part": {"reason": "stop", **OPENCODE_STEP}},
    ],
    "gemini": [
        {"type": "init", "session_id": "s1"},
        {"type": "message", "role": "user", "content": "hi"},
        {"type": "tool_use", "tool_name": "run_shell_command", "parameters": {"command": "ls"}},
        {"type": "tool_result", "status": "success", "output": "a.py"},
        {"type": "message", "role": "assistant", "content": "é", "delta": True},
        {"type": "message", "role": "assistant", "content": "中", "delta": True},
        {"type": "result", "status": "success", "stats": {"input_tokens": 105, "output_tokens": 20}},
    ],
    "cursor": [
        {"type": "system", "subtype": "init", "session_id": "s1"},
        {"type": "tool_call", "subtype": "started", "tool_call": {"shellToolCall": {"args": {"command": "ls"}}}},
        {"type": "tool_call", "subtype": "completed", "tool_call": {"shellToolCall": {"result": {"success": {"stdout": "a.py"}}}}},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "é中"}]}},
        {"type": "result", "subtype": "success", "result": "…é中", "usage": {"inputTokens": 105, "outputTokens": 20}},
    ],
}  # fmt: skip
FAILURES = {
    "claude": {"type": "result", "subtype": "success", "is_error": True, "result": "no key"},
    "codex": {"type": "turn.failed", "error": {"message": "no key"}},
    "opencode": {"type": "error", "error": {"name": "APIError", "data": {"message": "no key"}}},
    "gemini": {"type": "result", "status": "error", "error": {"message": "no key"}},
    "cursor": {"type": "result", "subtype": "error", "is_error": True, "result": "no key"},
}
each_engine = pytest.mark.parametrize("name", engines.NAMES)


def read(name, events, chance=None, newline="\n"):
    data = "".join(json.dumps(event, ensure_ascii=False) + newline for event in events)
    data = data.encode(errors="backslashreplace")
    reader = engines.load(name).reader({"inputTokens": 10})
    while data:
        size = chance.randint(1, 40) if chance else len(data)
        reader.feed(data[:size])
        data = data[size:]
    return reader


@each_engine
def test_a_turn_reads_the_same_however_it_is_cut(name):
    for seed in range(20):
        reader = read(name, STREAMS[name], random.Random(seed), "\r\n" if seed % 2 else "\n")
        told = [(entry.kind, entry.text) for entry in reader.entries]
        assert told == [("tool", "ls"), ("output", "a.py"), ("text", "é中")]
        assert (reader.conversation, reader.verdict(0, "noise")) == ("s1", (True, "é中"))
        assert (reader.usage["inputTokens"], reader.usage["outputTokens"]) == (115, 20)


@each_engine
def test_success_takes_both_the_verdict_and_the_exit_code(name):
    begun = STREAMS[name][:2]
    assert read(name, [*begun, FAILURES[name]]).verdict(0, "noise") == (False, "no key")
    assert read(name, begun).verdict(0, "") == (
        False,
        "The agent exited with code 0 and gave no result.",
    )
    assert read(name, STREAMS[name]).verdict(137, "Killed\n") == (False, "Killed")


@each_engine
def test_no_line_can_break_a_reader_or_leave_what_cannot_be_stored(name):
    chance = random.Random(name)
    oddities = [None, True, -1, 1e400, "", "\ud800", [], [None], {}, {"type": 3}]

    def spoilt(value):
        if chance.random() < 0.1:
            return chance.choice(oddities)
        if isinstance(value, dict):
            return {key: spoilt(inner) for key, inner in value.items() if chance.random() > 0.05}
        return [spoilt(inner) for inner in value] if isinstance(value, list) else value

    for _ in range(300):
        reader = read(name, [spoilt(event) for event in (*STREAMS[name], FAILURES[name])])
        texts = [reader.conversation, reader.verdict(0, "")[1]]
        texts += [text for entry in reader.entries for text in (entry.title, entry.text)]
        assert "".join(texts).encode().decode() == "".join(texts)
        assert all(0 <= figure < 1e16 for figure in reader.usage.values())


def test_opencodes_unexpected_error_is_looked_up_in_its_log():
    data = {"message": "Unexpected server error. Check server logs for details.", "ref": "err_2"}
    reader = engines.load("opencode").reader({})
    reader.feed(json.dumps({"type": "error", "error": {"data": data}}).encode() + b"\n")
    log = (
        'level=ERROR message=failed ref=err_1 error="Another" cause="…"\n'
        'level=ERROR message=failed ref=err_2 error="Model not found: a/b." cause="…"\n'
    )
    assert reader.verdict(1, log) == (False, "Model not found: a/b.")
    assert reader.verdict(1, "") == (False, data["message"])
