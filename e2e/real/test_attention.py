"""What each real agent is doing, known and answered with no browser open."""

import json
from dataclasses import dataclass, field

import pytest

from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.timeout(300)]

ASKS = {"OPENCODE_CONFIG_CONTENT": json.dumps({"permission": {"bash": "ask"}})}


@dataclass
class Case:
    agent: str
    yes: str
    no: str
    trust: str = ""
    run: str = "RUN"
    usage: set = field(default_factory=set)
    server: dict = field(default_factory=dict)


TOKENS = {"inputTokens", "outputTokens"}
CASES = {
    "claude": Case("claude", "Yes", "No", "Yes", usage=TOKENS | {"costUsd", "contextPercent"}),
    "codex": Case("codex", "Yes", "No", "Trust", "ESCALATE", TOKENS | {"contextPercent"}),
    "opencode1": Case(
        "opencode", "Allow once", "Reject", usage=TOKENS | {"costUsd"}, server={"env": ASKS}
    ),
    "opencode2": Case(
        *("opencode", "Allow once", "Reject"),
        usage={"costUsd", "contextPercent"},
        server={"env": ASKS, "programs": "agents/opencode-2"},
    ),
}
each_agent = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@each_agent
def test_a_days_work(agent_server, case):
    server = agent_server(trusted=False, **case.server)
    session = server.launch(case.agent, prompt="the code is 4417")

    if case.trust:
        trust = server.question(session, "Trust this folder?")
        assert server.submit(session, "yes") == "dialog_showing"
        assert server.answer(session, trust, case.trust) == "ok"
    server.shows(session, "ECHO: the code is 4417")
    server.becomes(session, "done")

    assert server.submit(session, f"{case.run} touch approved;; SLEEP 2") == "taken"
    question = server.question(session, "touch approved")
    assert server.submit(session, "y") == "dialog_showing"
    assert server.restart().question(session)["questionId"] == question["questionId"]
    assert not (server.project / "approved").exists()
    assert server.answer(session, question, case.yes) == "ok"
    assert server.answer(session, question, case.yes) == "question_gone"
    server.becomes(session, "working")
    assert server.submit(session, "SAY after the wait") == "queued"
    server.shows(session, "OUTPUT")
    eventually(lambda: server.screen(session).count("after the wait") > 1, "the queued prompt")
    server.becomes(session, "done")
    assert (server.project / "approved").exists()

    assert server.submit(session, f"{case.run} touch refused") == "taken"
    assert server.answer(session, server.question(session, "touch refused"), case.no) == "ok"
    server.becomes(session, "idle")
    assert not (server.project / "refused").exists()

    assert server.submit(session, "FAIL 401") == "taken"
    server.becomes(session, "error")
    eventually(lambda: server.session(session)["usage"].keys() >= case.usage, "its usage")

    server.api.delete(f"/api/sessions/{session}")
    assert server.session(session)["resumable"]
    resumed = server.api.post(f"/api/sessions/{session}/resume").json()["id"]
    assert server.submit(resumed, "HISTORY") in ("taken", "queued")
    server.shows(resumed, "PROMPTS: the code is 4417")
