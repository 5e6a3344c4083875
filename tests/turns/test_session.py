"""A headless session through the routes and frames that every session has."""

import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest

from tests.support.radar import Scene
from tests.support.waiting import eventually


@pytest.fixture
def child(shell):
    """One whose first turn waits for the file "go"."""
    name = shell.spawn("say looking\nsh printf 'a\\033]0;x\\007b'\nhold go\nsay all done")
    return name, shell.child(name)["sessionId"]


def take_over(server, session):
    return server.api.post(f"/api/headless/{session}/take-over").raise_for_status().json()


def test_it_is_a_running_session_with_a_transcript_for_its_screen(shell, child):
    server, (name, session) = shell.server, child
    link = server.link(session)["token"]
    terminal, page = server.view(session, link), server.view(session, link, transcript=True)
    assert page.welcome["terminal"] is False
    facts = server.session(session)
    assert (facts["kind"], facts["name"], facts["attention"]["state"]) == (
        "headless",
        name,
        "working",
    )
    assert server.submit(session, "say queued") == "queued"
    assert [prompt["id"] for prompt in server.session(session)["prompts"]] == ["2"]
    page.control("submit", text="hi", id=1)
    assert page.expect("error")["code"] == "view_only"

    shell.release("go")
    terminal.sees("Done · turn 2")
    assert b"\x07" not in terminal.output
    assert terminal.text().strip() == server.screen(session)
    assert "looking\n● Bash printf" in terminal.text()
    while not any(e["kind"] == "end" for m in page.all("transcript") for e in m["entries"]):
        page.read()
    entries = {
        e["index"]: e for m in page.all("transcript") for e in m["entries"] if e["turn"] == 1
    }
    assert [(e["kind"], e["text"]) for e in entries.values()][3:6] == [
        *(("output", "a]0;xb"), ("text", "a]0;xb"), ("text", "all done"))
    ]
    assert "$0.25" in entries[6]["text"]
    server.becomes(session, "done", "queued")
    facts = server.session(session)
    assert (facts["status"], facts["usage"]) == ("running", {"costUsd": 0.5})

    server.api.delete(f"/api/sessions/{session}")
    assert page.expect("exit")["status"] == "stopped"
    assert "all done" in server.screen(session)


def test_a_viewer_with_control_adds_and_discards_turns_but_cannot_type(shell, child):
    name, session = child
    viewer = shell.server.view(session)
    viewer.type("ls\r")
    assert viewer.expect("error")["code"] == "no_terminal"
    for number, text in enumerate(["say unwanted", "history"]):
        viewer.control("submit", text=text, id=number)
        assert viewer.expect("result")["outcome"] == "queued"
    viewer.control("prompt", prompt="2", action="discard")
    assert viewer.expect("result")["outcome"] == "done"
    shell.release("go")
    assert shell.answer(name) == "all done"
    assert shell.says("wait", name) == f"CANCELLED id={name} turn=2"
    assert shell.answer(name) == "say looking | history"


def test_it_reports_events_but_its_turns_tell_its_state(shell):
    script = "sh conductor notify --event progress --message half; conductor notify --state error"
    name = shell.spawn(script)
    assert shell.answer(name) == ""
    session = shell.child(name)["sessionId"]
    assert [entry["message"] for entry in shell.server.entries(session, "progress")] == ["half"]
    assert shell.server.attention(session)["state"] == "done"


@pytest.mark.full
def test_take_over_waits_for_the_turn_and_holds_the_queue_even_through_a_restart(new_shell):
    shell = new_shell()
    server = shell.server.start()
    name = shell.spawn("hold go\nsay one")
    session = shell.child(name)["sessionId"]
    viewer = server.view(session)
    shell.says("send", name, "say two")
    assert take_over(server, session)["custody"] == "asked"
    shell.release("go")
    assert viewer.closed() == (4409, "changed_hands")
    server.shows(session, "Stub agent")
    facts = server.session(session)
    assert facts["conversationId"] in server.keeper(session).children()[0].cmdline()
    assert (facts["kind"], facts["terminal"], len(facts["prompts"])) == ("headless", True, 1)

    viewer = server.restart().view(session)
    assert (viewer.welcome["terminal"], server.session(session)["pid"]) == (True, facts["pid"])
    assert shell.answer(name) == "one"
    assert shell.says("wait", name, "--timeout", "0.2").endswith("busy")
    assert shell.session("hand-back", name) == f"Handed {name} back."
    assert viewer.closed() == (4409, "changed_hands")
    assert shell.answer(name) == "two"
    assert server.session(session)["status"] == "running"


@pytest.mark.full
def test_a_take_over_that_waits_outlasts_a_server_that_is_stopped(new_shell):
    """The turn goes on printing while the server closes its radar, which takes a moment."""
    shell = new_shell()
    scene = Scene(server := shell.server.start())
    ada, _ = scene.agents()
    scene.collide()
    scene.events(ada, 1)
    session = shell.child(shell.spawn("sh sleep .01\n" * 9000))["sessionId"]
    assert take_over(server, session)["custody"] == "asked"
    server.stop()
    assert server.start().api.get(f"/api/headless/{session}").json()["custody"] == "asked"


def test_the_terminal_has_its_umask_and_the_flags_that_a_terminal_takes(shell, tmp_path):
    stub = tmp_path / "stubs/claude"
    stub.write_text(stub.read_text().replace("exec ", 'echo "$@" > words; exec '))
    flags = ("--disallowedTools", "Bash", "Edit", "--max-turns", "3", "--add-dir=/tmp")
    spawning = shell.start("spawn", "--harness", "claude", "say one", "--", *flags, umask=0o027)
    name = spawning.communicate()[0].decode().split()[1].removeprefix("id=")
    shell.answer(name)
    server, session = shell.server, shell.child(name)["sessionId"]
    take_over(server, session)
    server.shows(session, "Stub agent")
    server.submit(session, "sh touch made")
    eventually((shell.cwd / "made").exists)
    assert (shell.cwd / "made").stat().st_mode & 0o777 == 0o640
    words = (shell.cwd / "words").read_text()
    assert "--disallowedTools Bash Edit --add-dir=/tmp" in words
    assert "--max-turns" not in words
    assert "Only its turns get --max-turns" in server.activity(session)


def test_leaving_the_terminal_hands_back_and_stopping_ends_it(shell, child):
    server, (name, session) = shell.server, child
    take_over(server, session)
    shell.session("hand-back", name)  # before it came to that
    shell.release("go")
    assert shell.answer(name) == "all done"
    assert not server.session(session)["terminal"]

    assert "conductor attach" in shell.session("take-over", name)
    server.shows(session, "Stub agent")
    server.submit(session, "quit")
    eventually(lambda: "all done" in server.screen(session), "the transcript again")
    assert take_over(server, session)["status"] == "taken-over"
    server.shows(session, "Stub agent")
    assert server.api.delete(f"/api/sessions/{session}").json()["status"] == "stopped"
    eventually(lambda: not server.keepers())


@pytest.mark.full
def test_a_take_over_during_a_hand_back_is_not_lost(shell, child):
    server, (name, session) = shell.server, child
    shell.release("go")
    shell.answer(name)
    take_over(server, session)
    server.shows(session, "Stub agent")
    pid = server.session(session)["pid"]
    db = sqlite3.connect(server.data / "conductor.db")
    with ThreadPoolExecutor() as threads, closing(db):
        db.execute("BEGIN IMMEDIATE")  # so that the hand-back cannot be stored yet
        os.kill(pid, signal.SIGTERM)
        server.shows(session, "all done")
        asking = threads.submit(take_over, server, session)
        wait([asking], timeout=0.5)
        db.rollback()
        assert asking.result()["status"] == "taken-over"


def test_a_take_over_that_fails_says_why_and_changes_nothing(shell, child, tmp_path):
    name, session = child
    shell.release("go")
    shell.answer(name)
    shell.cwd.rename(tmp_path / "moved")
    refusal = shell.server.api.post(f"/api/headless/{session}/take-over").json()["error"]
    assert refusal["code"] == "cwd_missing"
    (tmp_path / "moved").rename(shell.cwd)
    shell.says("send", name, "history")
    assert shell.answer(name) == "say looking | history"


def test_a_resume_keeps_the_id_the_conversation_and_what_is_unread(shell, child):
    server, (name, session) = shell.server, child
    server.api.delete(f"/api/sessions/{session}")
    heir = server.api.post(f"/api/sessions/{session}/resume").json()
    assert (heir["name"], heir["kind"], heir["resumedFrom"]) == (name, "headless", session)
    assert server.api.post(f"/api/sessions/{session}/resume").status_code == 409
    server.api.delete(f"/api/sessions/{session}")
    assert shell.says("send", name, "history") == f"SENT id={name} turn=2"
    assert shell.says("wait", name) == f"CANCELLED id={name} turn=1"
    assert shell.answer(name) == "say looking | history"
    assert "Cancelled · turn 1" in server.screen(heir["id"])
