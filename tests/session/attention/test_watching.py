"""The state of a running program, with no browser open."""

from pathlib import Path

import pytest

from tests.support.waiting import eventually


def states(server, session):
    return [entry["state"] for entry in server.entries(session, "attention")]


def test_each_turn_is_logged_once(server):
    session = server.agent()
    server.submit(session, "hello")
    server.becomes(session, "done")
    server.submit(session, "fail")
    server.becomes(session, "error", "API Error: 500")
    assert states(server, session) == ["working", "done", "working", "error"]


@pytest.mark.parametrize("kind", ["known", "unknown"])
def test_a_question_that_no_hook_announces_outranks_an_earlier_report(server, kind):
    session = server.agent("--silent", kind=kind)
    server.submit(session, "run make")
    server.notify(session, "--state", "working")
    eventually(lambda: "needs_input" in states(server, session))
    assert server.question(session, "Do you want to run this?")["dialog"]


@pytest.mark.fault(24)
def test_the_status_does_not_go_stale_with_nobody_watching(server):
    session = server.agent("--silent", kind="unknown")
    server.notify(session, "--state", "working")
    server.becomes(session, "working")
    # Drawn from outside: a prompt or a viewer would give the server a reason to look.
    with Path(server.did(session, "terminal")[0]).open("w") as terminal:
        terminal.write("\x1b[H\x1b[2JOverwrite it?\r\n❯ 1. Yes\r\n  2. No\r\n\r\nEsc to cancel")
    assert server.question(session, "Overwrite it?")["state"] == "needs_input"


@pytest.mark.fault(23)
@pytest.mark.parametrize("kind", ["known", "unknown"])
def test_done_under_a_busy_footer_is_still_working(server, kind):
    session = server.agent(kind=kind)
    server.submit(session, "linger")
    assert server.submit(session, "next") == "queued"
    assert states(server, session) == ["working"]
    server.release()
    server.shows(session, "took 'next'")
    server.becomes(session, "done")


def test_a_quoted_dialog_is_no_question(server):
    session = server.agent()
    server.submit(session, "quote")
    server.shows(session, "❯ 1. Yes")
    assert server.submit(session, "thanks") == "taken"
    assert "needs_input" not in states(server, session)


@pytest.mark.parametrize(
    ("signal", "words"),
    [
        ("\a", ""),
        ("\x1b]9;Look here\a", "Look here"),
        ("\x1b]777;notify;Build;ready\a", "Build: ready"),
    ],
)
def test_a_bell_or_a_notification_asks_until_a_key(server, signal, words):
    session = server.python(f"print({signal!r} + 'READY'); time.sleep(99)")
    assert server.becomes(session, "needs_input")["message"] == words
    server.view(session).type("x")
    server.becomes(session, "idle")


def test_a_shells_bell_means_nothing(server):
    session = server.launch("shell")
    server.submit(session, r"printf '\a'; $CONDUCTOR_BIN notify --event progress --message rung")
    eventually(lambda: "rung" in server.activity(session))
    assert states(server, session) == []


def test_a_pattern_watches_the_last_line(new_server):
    script = "printf 'your turn> '; read line; echo busy; exec sleep 99"
    signal = {"kind": "pattern", "pattern": "^your turn> $"}
    agent = {"id": "a", "command": ["sh", "-c", script], "signal": signal}
    server = new_server(config={"catalog": {"agents": [agent]}}).start()
    session = server.launch("a")
    server.becomes(session, "needs_input", "your turn>")
    assert server.submit(session, "go") == "taken"
    server.becomes(session, "idle")


def test_what_happened_while_the_server_was_away_counts(new_server):
    server = new_server().start()
    asking, working = server.agent(), server.agent()
    server.submit(asking, "run make")
    server.submit(working, "work")
    question, variables = server.question(asking), server.variables(working)
    server.kill()
    server.release()
    late = server.run("notify", "--event", "progress", "--message", "7/7", env=variables)
    assert late.returncode == 0, late.stderr

    server.start().becomes(working, "done")
    eventually(lambda: "7/7" in server.activity(working))
    assert server.attention(asking) == question
    assert server.answer(asking, question, "No") == "ok"
    server.becomes(asking, "idle")
    assert states(server, asking).count("needs_input") == 1
