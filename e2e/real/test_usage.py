"""The ledger agrees with what the model was asked, through all that restarts an agent's count."""

import pytest

from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.full, pytest.mark.timeout(300)]


def test_claude_codes_turns_across_a_resume_and_a_clear(agent_server):
    server = agent_server()

    def settled(count):
        turns = server.api.get("/api/usage/turns").json()["turns"]
        return (
            len(turns) == count and all(t["costUsd"] and t["inputTokens"] for t in turns) and turns
        )

    def turn(session, number):
        server.submit(session, f"turn {number}")
        server.shows(session, f"ECHO: turn {number}")
        return eventually(lambda: settled(number), f"turn {number} in the ledger")

    session = server.launch("claude")
    turn(session, 1)
    turn(session, 2)
    server.restart().api.delete(f"/api/sessions/{session}")
    resumed = server.api.post(f"/api/sessions/{session}/resume").json()["id"]
    turn(resumed, 3)
    server.submit(resumed, "/clear")
    eventually(lambda: "ECHO" not in server.screen(resumed))
    turns = turn(resumed, 4)
    assert [(each["inputTokens"], each["outputTokens"]) for each in turns] == [(100, 20)] * 4
    costs = [each["costUsd"] for each in turns]
    assert costs == pytest.approx([costs[0]] * 4)
