"""A hosted session on the workbench of a server that its host trusts."""

import re
import signal
import socket

import pytest

from tests.support.hosting import HOST_TOKEN, register
from tests.support.server import STUB_AGENT
from tests.support.waiting import eventually


def test_it_is_steered_like_any_session_and_outlives_its_server(new_server, hosts):
    server = new_server(config={"hostTokens": [HOST_TOKEN]}).start()
    host = hosts(server, server.url, *STUB_AGENT, flags=["--name", "laptop", "--link", "control"])
    session, token = host.session, host.link().partition("#")[2]
    assert server.request(HOST_TOKEN, "GET", "/api/sessions").status_code == 401
    facts = server.session(session)
    assert (facts["name"], facts["agentId"], facts["kind"]) == ("laptop", "known", "hosted")

    host.prints("Stub agent")
    assert server.submit(session, "run make") == "taken"
    question = server.question(session, "make")
    assert server.submit(session, "yes") == "dialog_showing"
    assert server.answer(session, question, "No") == "ok"
    guest = server.view(session, token, name="Guest")
    guest.type("a")
    guest.expect("inputAck", bytes=1)

    server.kill()
    host.type("way\r")
    host.prints("took 'away'")
    server.start()
    server.becomes(session, "done")
    back = server.view(session, token, resume=guest.welcome["resume"])
    assert back.welcome["inputBytes"] == 1
    assert "took 'away'" in back.text()
    states = [entry["state"] for entry in server.entries(session, "attention")]
    assert (states.count("needs_input"), states.count("done")) == (1, 1)

    host.signal(signal.SIGUSR1)
    second = host.link(2)
    link_id = second.rpartition("/")[2].partition("#")[0]
    other = server.view(session, second.partition("#")[2])
    server.api.delete(f"/api/sessions/{session}/links/{link_id}").raise_for_status()
    assert other.closed() == (4403, "link_revoked")
    watcher = server.view(session, server.link(session)["token"])
    watcher.type("x")
    watcher.expect("error", code="view_only")
    watcher.socket.send(b"\x02" + bytes(100_000))
    assert watcher.closed() == (4413, "frame_too_large")
    back.sync()

    assert server.api.delete(f"/api/sessions/{session}").json()["status"] == "stopped"
    host.wait()
    assert back.closed() == (4403, "session_ended")
    eventually(lambda: "took 'away'" in server.view(session).text())
    assert server.api.post(f"/api/sessions/{session}/resume").json()["error"]["code"] == "hosted"


def test_a_restarted_server_names_the_machine_of_a_host_that_is_away(new_server, hosts):
    server = new_server().start()
    host = hosts(server, server.url, *STUB_AGENT, token=server.token)
    server.session(host.session)  # which answers once it is stored
    with host.paused():
        server.kill()
        page = server.start().api.get(f"/sessions/{host.session}").text
    assert f"hosted on {socket.gethostname()}" in page


def test_any_program_can_report_or_be_matched_by_a_pattern(server, hosts):
    script = (
        'printf "go? "; read x; "$CONDUCTOR_BIN" notify --event progress --message half; read x'
    )
    flags = ["--no-local", "--signal-pattern", r"go\? ?$"]
    session = hosts(
        server, server.url, "dash", "-c", script, flags=flags, token=server.token
    ).session
    server.becomes(session, "needs_input")
    server.view(session).type("y\r")
    eventually(lambda: "half" in server.activity(session))


@pytest.mark.full
def test_a_text_too_long_for_its_connection_does_not_cut_the_host_off(server, hosts):
    host = hosts(server, "", *STUB_AGENT, token="")
    host.prints("Stub agent")
    viewer, text = server.view(session := host.session), "я" * 500_000  # thrice as long in JSON
    assert server.submit(session, text) == "prompt_too_large"
    question = {"questionId": text, "choices": [{"label": "Yes"}]}
    assert server.answer(session, question, "Yes") == "frame_too_large"
    viewer.sync()


@pytest.mark.full
def test_a_message_too_long_for_its_connection_arrives_without_its_middle(server, hosts):
    host = hosts(server, "", *STUB_AGENT, token="")
    host.prints("Stub agent")
    letter = {"to": host.session, "text": f"first {'я' * 500_000} last", "key": "k"}
    server.api.post(f"/api/sessions/{server.shell()}/messages", json=letter).raise_for_status()
    host.prints("took '<cross-session-message")
    [given] = [file.read_text() for file in host.folder.glob("conductor-host-*/????????")]
    assert re.search(r"first я+\n… [\d,]+ characters left out …\nя+ last", given)


@pytest.mark.full
def test_an_end_during_a_restart_is_not_lost(new_server, hosts):
    server = new_server().start()
    host = hosts(server, "", "sh", "-c", "echo ready; read x; echo last; exit 3", token="")
    host.prints("ready")
    host.signal(signal.SIGSTOP)  # so that a slow start does not use up its wait
    server.restart()
    host.type("\r")
    host.signal(signal.SIGCONT)
    assert host.wait() == 3
    assert server.session(host.session)["exitCode"] == 3
    assert "last" in server.screen(host.session)

    host = hosts(server, "", "sh", "-c", "echo ready; read x; exit 4", token="")
    host.prints("ready")
    server.kill()
    host.type("\r")
    assert host.wait() == 4
    assert b"has not heard of the end" in host.output
    server.start()


FACTS = {"name": "n", "agentId": "x", "initials": "X", "isPlain": False, "cwd": "/", "args": []}
FACTS |= {"cols": 80, "rows": 24, "exitCode": None, "words": "", "subject": "", "choices": []}
FACTS |= {"questionId": None, "dialog": False, "reportsItself": False, "conversation": ""}
FACTS |= {"usage": {}, "waiting": [], "viewers": 0, "said": 0}


def test_a_hosts_nonsense_spoils_nothing_for_the_others(server):
    def publishing(**entry):
        host = register(server, server.token)
        host.control("publish", id="0" * 8, facts=FACTS)
        sound = {"seq": 1, "type": "artifact", "message": "m", "at": "2026-01-01T00:00:00Z"}
        host.control("activity", **sound | {"details": {}} | entry)
        return host

    assert publishing(details={"url": 5}).closed() == (4400, "bad_frame")
    host = publishing(at="0001-01-01T00:00:00+23:00")
    for status in ("exited", "running"):
        host.control("publish", id="0" * 8, facts=FACTS | {"status": status})
    host.control("call", call=1, method="flush")
    host.expect("reply")
    assert server.entries(host.id[:16])[0]["at"].startswith("1970")
    assert server.session(host.id[:16])["status"] == "exited", "what has ended stays so"
    assert server.api.get("/events").status_code == 200
