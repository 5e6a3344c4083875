import random
import re
from pathlib import Path

import pytest

from conductor.hub.inbox import MAX_MESSAGES, wrapped
from conductor.session.typist.prompts import cleaned
from tests.support.waiting import eventually


def test_no_text_gets_out_of_its_envelope():
    chance = random.Random(1)
    pieces = ["<", "/", "</", ">", '"', " ", "\0", "\x1b", "cross-session-", "message", "MESSAGE"]
    for _ in range(3000):
        sender, summary, text = ("".join(chance.choices(pieces, k=9)) for _ in range(3))
        typed = cleaned(wrapped(sender, summary, text))
        assert len(re.findall(r"(?i)<\s*/?\s*cross-session-message", typed)) == 2
        assert re.match(r'<cross-session-message from="[^"<>]*" summary="[^"<>]*">\n', typed)
    assert "if a < b && c > d" in wrapped("a", "", "if a < b && c > d")


def test_at_once_when_idle_and_together_afterwards_when_busy(shell):
    server = shell.server
    terminal = server.agent(name="coder", prompt="hello")
    server.becomes(terminal, "done")
    shell.session("start", "planner")
    send = ("team-send", "planner", "coder")
    assert shell.session(*send, "rate limit it", "--summary", 'a "b"') == "Delivered to coder."
    eventually(lambda: len(server.did(terminal, "prompt")) == 2)
    assert server.did(terminal, "prompt")[1] == (
        '<cross-session-message from="planner" summary="a &quot;b&quot;">\n'
        "rate limit it\n</cross-session-message>"
    )

    server.submit(terminal, "run rm -rf build")
    question = server.question(terminal)
    assert [shell.session(*send, text) for text in "12"] == ["Queued for coder."] * 2
    assert shell.session("team-list", "planner").split()[7:13] == [
        *("coder", "known", "server", "needs-input", "-", "2")
    ]
    assert [m["text"] for m in shell.session_json("inbox", "coder")["messages"]] == ["1", "2"]
    server.answer(terminal, question, "No")
    eventually(lambda: shell.session("inbox", "coder") == "No messages.")
    eventually(lambda: len(server.did(terminal, "prompt")) == 4)
    assert server.did(terminal, "prompt")[3] == "\n\n".join(wrapped("planner", "", n) for n in "12")
    assert len(server.did(terminal, "answer")) == 1
    assert shell.session("inbox", "coder", "--all").count("· read") == 3


def test_a_broadcast_reaches_every_other_session_and_is_never_typed_into_a_shell(shell):
    server = shell.server
    plain = server.launch("shell", name="sh")
    for name in "ab":
        shell.session("start", name)
    assert shell.session("team-send", "a", "*", "touch oops").splitlines() == [
        *("Queued for sh.", "Delivered to b.")
    ]
    last = eventually(lambda: shell.session_json("status", "b")["last"])
    assert last["text"] == wrapped("a", "", "touch oops")
    assert "oops" not in server.screen(plain)
    assert shell.inside(plain).session("inbox", "sh", "--mark-read").endswith("\ntouch oops")
    assert shell.session("inbox", "sh") == shell.session("inbox", "a") == "No messages."
    assert 'No session is called "c"' in shell.session_refuses("team-send", "a", "c", "hi")


@pytest.mark.full
def test_a_full_inbox_tells_the_sender_and_is_kept_through_a_restart_and_a_resume(new_shell):
    shell = new_shell(config={"agents": {"inboxReach": "all"}})
    server = shell.server.start()
    sender, busy = server.agent(name="a"), server.agent(name="b", prompt="work")
    server.becomes(busy, "working")
    for number in [*range(MAX_MESSAGES), 0]:
        body = {"to": "b", "text": f"letter {number}", "key": f"k{number}"}
        server.api.post(f"/api/sessions/{sender}/messages", json=body).raise_for_status()
    inside = shell.inside(sender)
    assert "b has 200 unread messages" in inside.session_refuses("team-send", "a", "b", "more")
    code, output, _ = inside.run("session", "team-send", "a", "*", "more", command=server.command)
    assert (code, output[:14]) == (1, "Not sent to b.")

    server.restart().api.delete(f"/api/sessions/{busy}")
    heir = server.api.post(f"/api/sessions/{busy}/resume").json()["id"]
    server.becomes(heir, "done")
    [prompt] = server.did(heir, "prompt")
    assert re.findall(r"letter (\d+)", prompt) == [str(n) for n in range(MAX_MESSAGES)]
    eventually(lambda: shell.session("inbox", "b") == "No messages.")
    inside.session("team-send", "a", "b", "room again")
    kept = shell.session_json("inbox", "b", "--all")["messages"]
    assert (len(kept), kept[0]["text"], kept[-1]["text"]) == (200, "letter 1", "room again")


def test_a_message_stays_unread_while_its_turn_cannot_start(shell):
    shell.session("start", "a")
    shell.session("start", "b", "--settings", "missing.json")
    assert shell.session("team-send", "a", "b", "precious") == "Queued for b."
    assert shell.session("inbox", "b").endswith("\nprecious")
    assert shell.session_json("status", "b")["turns"] == 1
    shell.session("switch", "b", "--settings", "")
    eventually(lambda: "precious" in shell.session_json("status", "b")["last"]["text"])
    assert shell.session("inbox", "b") == "No messages."


@pytest.mark.full
def test_an_agent_that_reads_whole_lines_gets_a_long_message_as_a_file(new_server):
    script = r"while printf 'ready> \033]7501;state=done\007'; read -r line; do :; done"
    agent = {"id": "lines", "command": ["sh", "-c", script], "signal": {"kind": "bell"}}
    server = new_server(config={"catalog": {"agents": [agent]}}).start()
    sender, reader = server.launch("lines"), server.launch("lines", name="reader", cols=400)
    server.becomes(reader, "done")
    body = {"to": "reader", "text": "word " * 1000}
    server.api.post(f"/api/sessions/{sender}/messages", json=body).raise_for_status()
    path = re.search(r"Read it in (\S+)", server.shows(reader, "Read it in /"))[1]
    assert Path(path).read_text().count("word ") == 1000
