"""Chat, on a session's connection and on a run's."""

import itertools
import random

from conductor.session.attention.tracker import Attention
from conductor.session.chat import Chat
from tests.support.crews import Run, launch, member
from tests.support.waiting import eventually

_ids = itertools.count(1)


def ask(viewer, kind, **fields):
    """The outcome, or the code of the refusal."""
    viewer.control(kind, id=(number := next(_ids)), **fields)
    result = viewer.expect("result", id=number)
    return result.get("outcome") or result["error"]["code"]


def test_people_talk_send_to_the_agent_and_answer_it_across_a_restart(new_server):
    server = new_server().start()
    session = server.agent()
    token = server.link(session)["token"]
    owner, guest = (
        server.view(session, chat=True, name="Owner"),
        server.view(session, token, chat=True, name="Guest"),
    )
    owner.expect("chat", kind="note", text="Guest joined")
    line = int(ask(guest, "chat", text=" run \x1b[31mls\r\n-l "))
    said = owner.expect("chat", id=line)
    assert (said["by"], said["text"], said["number"]) == ("Guest", "run  [31mls\n-l", 1)
    assert ask(guest, "chatSend", line=line) == "view_only"
    assert ask(guest, "chat", text="é" * 1025) == "chat_too_long"
    assert ask(guest, "chat", text=" \n") == "empty_message"
    assert server.did(session, "prompt") == []

    assert ask(owner, "chatSend", line=line) == "taken"
    guest.expect("chat", id=line, handledBy="Owner")
    server.question(session)
    late = server.view(session, chat=True, name="Late")
    question = eventually(
        lambda: late.sync() or [m for m in late.all("chat") if m["open"] and m["choices"]]
    )[-1]
    assert ask(late, "answer", questionId=question["questionId"], choice=2) == "done"
    guest.expect("chat", id=question["id"], handledBy="Late", open=False)
    assert not any("Guest" in str(entry.get("by")) for entry in server.entries(session))
    assert "too_many_messages" in {ask(guest, "chat", text="more") for _ in range(400)}
    assert ask(owner, "chat", text="last")

    server.stop()
    server.start()
    again = server.view(session, token, chat=True)
    again.sync()
    assert "last" in [each["text"] for each in again.all("chat")]
    assert again.all("thread")[0]["said"] > 20
    assert server.view(session).all("chat") == [], "only those who ask get it"


def test_a_run_has_one_chat_with_its_members_questions_and_keeps_it(server):
    run = launch(server, member("asker", "run make"), member("idle"))
    token = run.post("links", role="control").json()["token"]
    guest = server.connect(run.id, path="/ws/runs/").hello(token, name="Guest", chat=True)
    question = guest.expect(
        "chat", kind="question", on="asker", choices=["Yes", "Yes, and do not ask again", "No"]
    )
    line = int(ask(guest, "chat", text="hello", on="idle"))
    assert ask(guest, "chatSend", line=line, to="asker") == "skipped"
    assert ask(guest, "chatSend", line=line, to="idle") in ("taken", "queued")
    eventually(lambda: run.prompts("idle") == ["hello"])
    guest.control("answer", id=0, on="asker", questionId=question["questionId"], choice=0)
    guest.expect("chat", id=question["id"], handledBy="Guest")

    run.post("stop")
    assert guest.closed() == (4403, "session_ended")
    owner = server.connect(run.id, path="/ws/runs/").hello(server.token, chat=True)
    owner.expect("chat", text="hello", on="idle", sentTo="idle")
    assert ask(owner, "chat", text="late") == "chat_ended"
    resumed = Run(server, run.post("resume").json()["id"])
    fresh = server.connect(resumed.id, path="/ws/runs/").hello(server.token, chat=True)
    assert fresh.expect("thread")["said"] == 0


def test_a_chat_is_bounded_and_has_at_most_one_open_question_for_each_agent():
    chance, chat, asking = random.Random(3), Chat(40), {}
    for number in range(2000):
        if chance.random() < 0.3:
            chat.say(str(number), "someone")
        else:
            on, question = chance.choice("ab"), chance.choice(["", "x", "y"])
            chat.follow(Attention("needs_input" if question else "idle", question), "agent", on)
            asking[on] = question
        still_open = [(line.on, line.text) for line in chat.lines if line.open]
        assert len(still_open) == len(dict(still_open))
        assert dict(still_open).items() <= asking.items()
        assert [line.id for line in chat.lines] == sorted({line.id for line in chat.lines})
    assert len(chat.lines) == 40

    for _ in range(40):
        chat.note("someone came back")
    (restored := Chat(40)).restore(list(chat.lines))
    assert restored.said == chat.said > 0, "unread counts go on from there"
