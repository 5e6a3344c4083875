"""pi, Copilot, Gemini CLI and aider, for real."""

import subprocess
from dataclasses import dataclass

import pytest

from tests.support import other_agents
from tests.support.touched import Touched
from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.full, pytest.mark.timeout(400)]


@dataclass
class Case:
    opening: str = ""  # the answer to its first question
    yes: str = ""
    run: str = "RUN touch {};; SLEEP 2"
    resumes: bool = True
    shell: str = "seen by git"  # the tool that Touched names for a command


CASES = {
    "pi": Case(shell="bash"),
    "copilot": Case("Yes", "Yes", shell="bash"),
    "gemini": Case("Trust folder", "Allow once"),
    "aider": Case("Yes", "Yes", r"SLEEP 2;; SAY ```bash\ntouch {}\n```\n", resumes=False),
}


@pytest.mark.parametrize(("agent", "case"), CASES.items(), ids=CASES)
def test_a_days_work(new_server, model, tmp_path, agent, case):
    model.RequestHandlerClass = other_agents.Handler
    server = new_server(env=other_agents.configure(agent, tmp_path / "home", model.url))
    subprocess.run(["git", "init", "-q", server.project], env=server.env, check=True)
    check = {"command": [agent], "adapter": agent}
    identity = server.start().api.post("/api/catalog/check", json=check).json()["identity"]
    assert identity["verdict"] == "confirmed"

    session = server.launch(agent, prompt="SLEEP 3;; the code is 4417")
    if case.opening:
        assert server.answer(session, server.question(session), case.opening) == "ok"
    server.becomes(session, "working")
    server.shows(session, "ECHO:")
    server.becomes(session, "done")

    if case.yes:
        for name, label in {"refused": "No", "approved": case.yes}.items():
            assert server.submit(session, case.run.format(name)) in ("taken", "queued")
            question = server.question(session, f"touch {name}")
            assert server.submit(session, "y") == "dialog_showing"
            assert server.answer(session, question, label) == "ok"
            eventually(lambda: server.attention(session)["state"] in ("idle", "done"))
        eventually((server.project / "approved").exists)  # aider's turn ends before its commands
        assert not (server.project / "refused").exists()
    else:
        assert server.submit(session, case.run.format("approved")) in ("taken", "queued")
    Touched(server, session).row("approved", op="write", tool=case.shell)
    server.close_viewers()
    eventually(lambda: server.attention(session)["state"] in ("idle", "done"))

    assert server.submit(session, "SLEEP 2;; FAIL 401") in ("taken", "queued")
    server.becomes(session, "error", "401")

    assert server.api.delete(f"/api/sessions/{session}").json()["resumable"] == case.resumes
    if case.resumes:
        resumed = server.api.post(f"/api/sessions/{session}/resume").json()["id"]
        if agent == "copilot":  # it was trusted for one launch
            server.answer(resumed, server.question(resumed), case.opening)
        assert server.submit(resumed, "HISTORY") in ("taken", "queued")
        eventually(lambda: "4417" in server.screen(resumed).partition("PROMPTS:")[2], "its history")
