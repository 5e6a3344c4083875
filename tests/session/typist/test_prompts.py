"""A prompt is typed when the agent is ready, once, and never into a dialog."""

import os
import select
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest

from conductor.errors import Invalid, TooLarge
from conductor.session.typist.prompts import MAX_PROMPT_BYTES, MAX_WAITING, cleaned, disarmed
from tests.support.waiting import eventually

LONG = " ".join(f"word{number}" for number in range(520))  # over 4 KB
either_kind = pytest.mark.parametrize("kind", ["known", "unknown"])


def obstacles(server, session):
    return [prompt["obstacle"] for prompt in server.session(session)["prompts"]]


def prompts_taken(server, session):
    """Once nothing is left to type."""
    eventually(lambda: server.did(session, "prompt") and not obstacles(server, session), "a prompt")
    return server.did(session, "prompt")


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("!rm -r x", " !rm -r x"),
        ("read @README.md", "read @README.md "),
        ("print $MARK", "print $MARK "),
        ("C:\\", "C:\\ "),
        ("mail a@b.c today!", "mail a@b.c today!"),
    ],
)
def test_what_would_trip_an_agent_gets_a_space(text, typed):
    assert disarmed(text) == typed


def test_no_key_and_no_end_of_a_paste_survives():
    assert cleaned("\ufeffone\r\ntwo\x1b[201~\x03\x9b\tthree\r\n") == "one\ntwo[201~\tthree"
    with pytest.raises(Invalid, match="no text"):
        cleaned(" \x1b\n")
    with pytest.raises(TooLarge, match=str(MAX_PROMPT_BYTES)):
        cleaned("é" * (MAX_PROMPT_BYTES // 2 + 1))


def test_prompts_arrive_whole_and_in_order(server):
    session = server.agent("--fussy")
    texts = ["first\nsecond é 字", LONG, "!see @notes"]
    assert [server.submit(session, text) for text in texts] == ["taken"] * 3
    assert server.did(session, "prompt") == [*texts[:2], " !see @notes "]
    assert "Prompt: !see @notes" in server.activity(session)


@pytest.mark.fault(21)
@pytest.mark.parametrize("launches", [3, pytest.param(20, marks=pytest.mark.full)])
def test_a_first_prompt_is_never_typed_without_being_submitted(server, launches):
    flags = "--silent", "--fussy", "--deaf", "3"
    sessions = [server.agent(*flags, kind="unknown", prompt=LONG) for _ in range(launches)]
    assert [prompts_taken(server, session) for session in sessions] == [[LONG]] * launches


@either_kind
def test_a_first_prompt_waits_for_the_trust_question(server, kind):
    session = server.agent("--trust", kind=kind, prompt="hello")
    question = server.question(session, "Trust this folder?")
    eventually(lambda: obstacles(server, session) == ["a question is open"])
    viewer = server.view(session)
    viewer.type("\x1b[B")  # which is no answer
    server.shows(session, "❯ 2.")
    assert server.answer(session, question, "Yes") == "ok"
    assert prompts_taken(server, session) == ["hello"]
    assert server.did(session, "key") == ["\x1b[B", "\x1b[A"]


@either_kind
@pytest.mark.fault(22)
def test_retrying_a_send_never_doubles_the_text(server, kind):
    session = server.agent("--ignore-enter", "9", kind=kind)
    assert server.submit(session, "only once") == "unconfirmed"
    assert server.screen(session).count("only once") == 1
    assert "No sign that the agent took the prompt" in server.activity(session)
    assert server.submit(session, "only once") == "queued"
    assert server.screen(session).count("only once") == 1
    assert server.did(session, "prompt") == []


def test_enter_is_pressed_again_for_text_that_is_seen_to_stay(server):
    session = server.agent("--ignore-enter", "1")
    assert server.submit(session, "again") == "taken"
    assert server.did(session, "prompt") == ["again"]


@either_kind
@pytest.mark.parametrize("flags", [(), ("--silent",)], ids=["signalled", "only-drawn"])
def test_a_dialog_that_opens_under_the_paste_gets_no_enter(server, kind, flags):
    session = server.agent("--ask-on-paste", *flags, kind=kind)
    quoting = "carry on. Do you want to run this? 1. Yes 2. No Esc to cancel"
    assert server.submit(session, quoting) == "unconfirmed"
    server.question(session, "Do you want to run this?")
    assert server.submit(session, "yes") == "dialog_showing"
    assert server.did(session, "answer") == server.did(session, "key") == []
    assert any("press Enter there: carry on" in line for line in server.activity(session))


def test_a_prompt_may_quote_a_dialog(server):
    session = server.agent()
    assert server.submit(session, "Do you want to run this? 1. Yes 2. No Esc to cancel") == "taken"


def test_prompts_wait_while_the_agent_works_and_can_be_hurried_or_discarded(server):
    session = server.agent()
    assert server.submit(session, "work") == "taken"
    assert {server.submit(session, text) for text in ("kept", "dropped")} == {"queued"}
    viewer = server.view(session)
    _, dropped = server.session(session)["prompts"]
    viewer.control("prompt", id=1, prompt=dropped["id"], action="discard")
    viewer.expect("result", id=1, outcome="done")
    assert obstacles(server, session) == ["the agent is working"]

    (kept,) = server.session(session)["prompts"]
    viewer.control("prompt", id=2, prompt=kept["id"], action="send")
    eventually(lambda: server.did(session, "prompt") == ["work", "kept"])
    viewer.control("prompt", id=3, prompt=kept["id"], action="send")
    assert viewer.expect("result", id=3)["error"]["code"] == "prompt_not_found"
    assert "Prompt discarded: dropped" in server.activity(session)


@either_kind
@pytest.mark.parametrize(("keys", "theirs"), [("\r", ["my own"]), ("\x15", [])])
def test_a_prompt_waits_for_a_persons_unsent_input(server, kind, keys, theirs):
    session = server.agent(kind=kind)
    viewer = server.view(session)
    viewer.type("my own")
    server.shows(session, "> my own")
    assert server.submit(session, "ours") == "queued"
    assert obstacles(server, session) == ["someone has unsent input there"]
    server.shows(session, "> my own")
    viewer.type(keys)
    eventually(lambda: server.did(session, "prompt") == [*theirs, "ours"])


def test_a_line_recalled_from_history_is_unsent_input(server):
    session = server.launch("shell")
    server.submit(session, "echo old")
    viewer = server.view(session)
    viewer.type("\x1b[A")
    viewer.sync()
    assert server.submit(session, "echo new") == "queued"


def test_an_older_prompt_is_not_taken_for_the_answer_to_a_question(server):
    session = server.agent()
    server.submit(session, "work")
    server.submit(session, "yes, do the docs")
    server.notify(session, "--message", "Drop the table?", "--choices", "Yes|No")
    question = server.question(session)
    server.release()
    eventually(lambda: obstacles(server, session) == ["a question is open"])
    assert server.answer(session, question, "No") == "ok"
    eventually(lambda: server.did(session, "prompt") == ["work", "No", "yes, do the docs"])


def test_an_answer_that_finds_the_queue_full_leaves_its_question_open(server):
    session = server.agent()
    server.submit(session, "work")
    for number in range(MAX_WAITING):
        server.submit(session, f"yes, number {number}")
    server.notify(session, "--message", "Drop the table?", "--choices", "Yes|No")
    question = server.question(session)
    for _ in range(2):
        assert server.answer(session, question, "No") == "too_many_prompts"


def test_keys_between_the_text_and_its_enter_come_after_it(server):
    session = server.agent()
    viewer = server.view(session)
    with ThreadPoolExecutor() as pool, paused(server, session):
        pool.submit(server.submit, session, "ours")
        eventually(lambda: unread_input(server, session), "the paste")
        viewer.type("theirs")
        viewer.expect("inputAck", bytes=6)
    server.shows(session, "> theirs")
    assert server.did(session, "prompt") == ["ours"]


def test_an_interrupted_prompt_that_comes_back_is_not_joined(server):
    session = server.agent()
    server.submit(session, "work")
    server.view(session).type("\x1b")
    server.becomes(session, "idle")
    server.submit(session, "afterwards")
    eventually(lambda: len(server.did(session, "prompt")) == 2)
    assert server.did(session, "prompt") == ["work", "afterwards"]


def test_the_queue_is_bounded_and_its_end_is_told(server):
    session = server.agent()
    server.submit(session, "work")
    outcomes = [server.submit(session, f"number {n}") for n in range(MAX_WAITING + 1)]
    assert outcomes == ["queued"] * MAX_WAITING + ["too_many_prompts"]
    server.api.delete(f"/api/sessions/{session}")
    assert "The session ended before this was typed: number 0" in server.activity(session)
    assert server.submit(session, "late") == "session_ended"


def test_a_waiting_prompt_outlasts_the_server(new_server):
    server = new_server().start()
    session = server.agent()
    server.submit(session, "work")
    assert server.submit(session, "afterwards") == "queued"
    server.restart().release()
    eventually(lambda: server.did(session, "prompt") == ["work", "afterwards"])


def test_a_server_killed_between_text_and_enter_neither_loses_nor_repeats(new_server):
    server = new_server().start()
    session = server.agent()
    server.submit(session, "first")

    def submit():
        with suppress(httpx.TransportError), server.client(server.token) as client:
            client.post(f"/api/sessions/{session}/submit", json={"text": "second"})

    with ThreadPoolExecutor() as pool, paused(server, session):
        pool.submit(submit)
        eventually(lambda: unread_input(server, session), "the paste")
        server.kill()
    eventually(lambda: server.did(session, "prompt") == ["first", "second"])
    assert server.start().submit(session, "third") == "taken"
    assert server.did(session, "prompt") == ["first", "second", "third"]


@contextmanager
def paused(server, session):
    """A prompt's Enter waits until its text has been read, so this holds the moment between."""
    program = psutil.Process(server.session(session)["pid"])
    program.suspend()
    try:
        yield
    finally:
        program.resume()


def unread_input(server, session):
    (path,) = server.did(session, "terminal")
    terminal = os.open(path, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    try:
        return select.select([terminal], [], [], 0)[0]
    finally:
        os.close(terminal)


def test_a_person_may_aim_text_at_a_shell_which_gets_it_as_it_is(server):
    session = server.launch("shell")
    assert server.submit(session, "echo $((6 * 7))$HOME") == "taken"
    server.shows(session, f"42{server.home}")


def test_a_view_link_cannot_submit(server):
    session = server.agent()
    path = f"/api/sessions/{session}/submit"
    answers = [
        server.request(server.link(session, role)["token"], "POST", path, json={"text": role})
        for role in ("view", "control")
    ]
    assert [answer.status_code for answer in answers] == [403, 200]
    assert server.did(session, "prompt") == ["control"]
