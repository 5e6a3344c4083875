"""An answer picks its own choice of its own question, or does nothing."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.crews import report
from tests.support.waiting import eventually


def asked(server, *flags, command="make test", **fields):
    session = server.agent(*flags, **fields)
    assert server.submit(session, f"run {command}") == "taken"
    return session, server.question(session, "Do you want to run this?")


def answers(server, session):
    return eventually(lambda: server.did(session, "answer"), "an answer")


@pytest.mark.parametrize("kind", ["known", "unknown"])
@pytest.mark.parametrize(
    ("label", "state"), [("Yes, and do not ask again", "done"), ("No", "idle")]
)
def test_the_choices_are_the_screens_and_the_right_one_is_picked(server, kind, label, state):
    session, question = asked(server, kind=kind)
    labels = [choice["label"] for choice in question["choices"]]
    assert labels == ["Yes", "Yes, and do not ask again", "No"]
    assert "make test" in question["subject"]
    assert server.answer(session, question, label) == "ok"
    assert answers(server, session) == [["make test", label]]
    assert server.becomes(session, state)["questionId"] is None


def test_of_many_clicks_one_counts(server):
    session, question = asked(server)
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: server.answer(session, question, "Yes"), range(4)))
    assert sorted(results) == ["ok", *["question_gone"] * 3]
    assert server.submit(session, "next") == "taken"
    assert server.did(session, "answer") == [["make test", "Yes"]]
    assert server.did(session, "prompt") == ["run make test", "next"]


def test_a_late_click_misses_the_next_question_even_if_it_reads_the_same(server):
    session, first = asked(server)
    server.view(session).type("\x1b")
    server.becomes(session, "idle")
    server.submit(session, "run make test")
    assert server.question(session)["questionId"] != first["questionId"]
    assert server.answer(session, first, "Yes") == "question_gone"
    assert server.did(session, "answer") == [["make test", "No"]]


def test_a_choice_that_is_not_there_is_refused(server):
    session, question = asked(server)
    for choice in (-1, 3):
        body = {"questionId": question["questionId"], "choice": choice}
        refusal = server.api.post(f"/api/sessions/{session}/answer", json=body)
        assert refusal.json()["error"]["message"] == "This question has 3 choices, counted from 0."
    assert server.attention(session) == question


def test_a_viewer_answers_on_its_connection_unless_it_only_watches(server):
    session, question = asked(server)
    pick = {"id": 7, "questionId": question["questionId"], "choice": 2}
    watcher = server.view(session, server.link(session)["token"])
    watcher.control("answer", **pick)
    watcher.expect("error", code="view_only")
    guest = server.view(session, server.link(session, "control")["token"], name="Guest")
    guest.control("answer", **pick)
    guest.expect("result", id=7, outcome="done")
    watcher.expect("attention", state="idle")
    entries = server.entries(session)
    assert [e["by"] for e in entries if e["message"].startswith('Answered "No"')] == ["Guest"]


@pytest.mark.parametrize(
    ("prompt", "label", "line"),
    [
        ("Overwrite it? [y/N] ", "Yes", "y"),
        ("Add it? (Y)es/(N)o/(D)on't ask again [Yes]: ", "Don't", "d"),
        ("Which one?\n1) red\n2) green\n#? ", "green", "2"),
    ],
)
def test_a_question_on_a_line_gets_its_key_and_an_enter(server, prompt, label, line):
    session = server.python(f"print('READY'); print('got', repr(input({prompt!r}))); input()")
    assert server.answer(session, server.question(session), label) == "ok"
    server.shows(session, f"got {line!r}")


def test_a_choice_that_was_offered_in_words_comes_back_as_a_prompt(server):
    session = server.agent()
    server.notify(session, "--message", "Which database?", "--choices", "Postgres|SQLite")
    question = server.question(session, "Which database?")
    assert not question["dialog"]
    assert server.answer(session, question, "SQLite") == "ok"
    assert server.answer(session, question, "Postgres") == "question_gone"
    server.becomes(session, "done")
    assert server.did(session, "prompt") == ["SQLite"]


def test_answers_by_keys_and_in_words_are_logged_with_who_gave_them(server):
    session, _ = asked(server)
    server.view(session, server.link(session, "control")["token"], name="Guest").type("\r")
    server.becomes(session, "done")
    report(server, session, state="needs_input", message="Which port?")
    server.becomes(session, "needs_input", "Which port?")
    server.submit(session, "8081")
    server.becomes(session, "done")
    server.submit(session, "no question is open")
    by_keys, in_words = (e for e in server.entries(session, "input") if "answer" in e)
    assert (by_keys["by"], by_keys["answer"]) == ("Guest", "")
    assert in_words["message"] == 'Answered "8081" to: Which port?'
