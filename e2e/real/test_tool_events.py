"""The hooks that Claude Code gets only on request."""

import json

import pytest

from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.full, pytest.mark.timeout(300)]


def test_each_call_failure_and_sub_agent_is_reported_once(agent_server):
    server = agent_server()
    signal = {"kind": "hook", "toolEvents": True}
    entry = {"id": "claude", "command": ["claude"], "envPassthrough": ["*"], "signal": signal}
    server.api.post("/api/catalog", json=entry).raise_for_status()
    task = {"description": "Look", "prompt": "SAY seen", "subagent_type": "general-purpose"}
    prompt = f"RUN echo fine;; RUN exit 3;; TOOL Agent {json.dumps(task)}"
    session = server.launch("claude", prompt=prompt, yolo=True)

    def told(kind):
        return [each["message"] for each in server.entries(session, kind)]

    eventually(lambda: told("progress") and "Agent" in told("tool_use"), "the sub-agent's end")
    assert told("tool_use") == ["Bash: echo fine", "Agent"]
    assert told("error") == ["Bash: exit 3 failed: Exit code 3"]
    assert told("progress") == ["The sub-agent general-purpose has finished"]
