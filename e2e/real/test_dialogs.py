"""The rarer dialogs of the real agents: each holds a prompt back, and is answered by a button."""

import json
from datetime import UTC, datetime

import pytest

from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.full, pytest.mark.timeout(300)]


def forget(server, *keys):
    """Takes something that Claude Code was told out of its memory."""
    memory = server.home / ".claude.json"
    known = json.loads(memory.read_text())
    memory.write_text(json.dumps({key: known[key] for key in known.keys() - keys}))


def reconfigure_codex(server, old, new):
    config = server.home / ".codex/config.toml"
    assert old in config.read_text()
    config.write_text(config.read_text().replace(old, new))


def held(server, session, words):
    """The question, once it has shown that nothing can be typed into it."""
    question = server.question(session, words)
    assert server.submit(session, "yes") == "dialog_showing"
    return question


def labels(question):
    return [choice["label"] for choice in question["choices"]]


@pytest.mark.parametrize(
    ("unknown", "words", "label"),
    [
        ("customApiKeyResponses", "Do you want to use this API key?", "Yes"),
        (
            "hasSeenAutoDefaultNudge",
            "Make auto mode your default permission mode?",
            "No, keep manual",
        ),
    ],
)
def test_claude_code_takes_its_prompt_after_a_first_question(agent_server, unknown, words, label):
    server = agent_server()
    forget(server, unknown)
    session = server.launch("claude", prompt="hello")
    question = held(server, session, words)
    assert question["message"] == words
    assert server.answer(session, question, label) == "ok"
    server.shows(session, "ECHO: hello")


def test_claude_code_warns_of_a_flag_that_is_not_our_yolo(agent_server):
    server = agent_server()
    session = server.launch("claude", "--dangerously-skip-permissions", prompt="hello")
    question = held(server, session, "Run without permission prompts?")
    assert server.answer(session, question, "Yes") == "ok"
    server.shows(session, "ECHO: hello")


def test_claude_code_that_was_never_set_up_says_so(agent_server):
    server = agent_server()
    forget(server, "hasCompletedOnboarding", "theme")
    session = server.launch("claude", prompt="hello")
    eventually(lambda: server.attention(session)["message"] == "Claude Code is not set up yet")
    assert server.submit(session, "yes") == "dialog_showing"
    assert "hello" not in server.screen(session)


def test_codex_that_is_not_signed_in_says_so(agent_server):
    server = agent_server()
    reconfigure_codex(server, 'model_provider = "mock"', "")
    session = server.launch("codex", prompt="hello")
    held(server, session, "Codex is not signed in")
    assert "hello" not in server.screen(session)


def test_no_button_makes_codex_update_itself(agent_server):
    server = agent_server()
    reconfigure_codex(server, "check_for_update_on_startup = false", "")
    found = {"latest_version": "99.0.0", "last_checked_at": datetime.now(UTC).isoformat()}
    (server.home / ".codex/version.json").write_text(json.dumps(found))
    session = server.launch("codex", prompt="hello")
    question = held(server, session, "An update is available")
    assert labels(question) == ["Skip", "Skip until next version"]
    assert server.answer(session, question, "Skip") == "ok"
    server.shows(session, "ECHO: hello")


def test_codex_asks_where_to_resume_a_conversation_from_another_folder(agent_server):
    server = agent_server()
    first = server.launch("codex", prompt="the code is 4417")
    server.shows(first, "ECHO: the code is 4417")
    server.becomes(first, "done")
    conversation = server.session(first)["conversationId"]
    server.api.delete(f"/api/sessions/{first}")
    (elsewhere := server.project / "elsewhere").mkdir()
    session = server.launch("codex", "resume", conversation, cwd=str(elsewhere), prompt="HISTORY")
    question = held(server, session, "Resume in which directory?")
    assert server.answer(session, question, "Use session directory") == "ok"
    server.shows(session, "PROMPTS: the code is 4417")


@pytest.mark.parametrize(
    ("agent", "flags"), [("claude", []), ("codex", ["--sandbox", "read-only"])]
)
def test_an_edit_waits_for_its_answer(agent_server, agent, flags):
    server = agent_server()
    session = server.launch(agent, *flags, prompt=f"WRITE {server.project}/allowed.txt words")
    question = held(server, session, "allowed.txt")
    assert not (server.project / "allowed.txt").exists()
    assert server.answer(session, question, "Yes") == "ok"
    server.becomes(session, "done")
    assert (server.project / "allowed.txt").read_text().strip() == "words"

    assert server.submit(session, f"WRITE {server.project}/refused.txt words") == "taken"
    assert server.answer(session, held(server, session, "refused.txt"), "No") == "ok"
    server.becomes(session, "idle")
    assert not (server.project / "refused.txt").exists()


def test_claude_code_says_when_a_command_has_left_the_screen(agent_server):
    server = agent_server()
    command = "; ".join(f"touch file-{n}" for n in range(150))
    session = server.launch("claude", prompt=f"RUN {command}", cols=80, rows=24)
    question = held(server, session, "taller than the screen")
    assert question["subject"] == ""
    assert server.answer(session, question, "Yes") == "ok"
    eventually((server.project / "file-149").exists)
