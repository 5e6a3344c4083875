"""Yolo, and starting an ended session again."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from tests.support.waiting import eventually


def resume(server, session):
    return server.api.post(f"/api/sessions/{session}/resume")


def arguments(server, session):
    server.shows(session, "Stub agent")
    return server.did(session, "arguments")[0]


def stopped_after_a_turn(server, *flags, **fields):
    session = server.agent(*flags, **fields)
    server.submit(session, "hello")
    return server.api.delete(f"/api/sessions/{session}").json()


def test_the_servers_yolo_is_a_default_that_a_launch_overrides(new_server):
    server = new_server().start("--yolo")
    assert "yolo" in server.log.read_text().lower()
    on, off, plain = server.agent("--fussy"), server.agent(yolo=False), server.shell()
    assert [server.session(each)["yolo"] for each in (on, off, plain)] == [True, False, False]
    assert arguments(server, on)[-2:] == ["--fussy", "--yes"]
    assert ["STUB_YOLO" in server.variables(each) for each in (on, off)] == [True, False]
    assert "Stub has no yolo recipe, so it starts as it always does" in server.activity(plain)


def test_a_resume_has_the_conversation_and_all_the_launchs_choices(server):
    ended = stopped_after_a_turn(server, "--fussy", name="mine", yolo=True)
    assert ended["resumable"]
    resumed = resume(server, ended["id"]).json()
    kept = ("name", "cwd", "args", "yolo", "conversationId")
    assert [resumed[key] for key in kept] == [ended[key] for key in kept]
    expected = ["--resume", ended["conversationId"], "--fussy", "--yes"]
    assert arguments(server, resumed["id"]) == expected


def test_one_running_session_holds_a_conversation(server):
    first = stopped_after_a_turn(server)["id"]
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: resume(server, first), range(3)))
    assert sorted(answer.status_code for answer in answers) == [201, 409, 409]
    second = next(answer.json()["id"] for answer in answers if answer.is_success)
    server.api.delete(f"/api/sessions/{second}")
    assert resume(server, second).status_code == 201
    assert resume(server, first).json()["error"]["code"] == "already_resumed"


def test_a_session_without_a_turn_starts_anew(server):
    ended = server.api.delete(f"/api/sessions/{server.agent()}").json()
    assert not ended["resumable"]
    again = resume(server, ended["id"]).json()["id"]
    flag, conversation = arguments(server, again)
    assert (flag, conversation != ended["conversationId"]) == ("--new", True)
    assert "known started anew" in server.activity(again)


@pytest.mark.parametrize(("policy", "kept"), [("latest", "c3"), ("lowest", "c1")])
def test_an_id_from_a_hook_follows_the_policy_and_is_never_a_flag(new_server, policy, kept):
    recipe = {"resumeArgs": ["{id}"], "idFrom": "hook", "idPolicy": policy}
    agent = {"id": "a", "command": ["sh", "-c", "sleep 99"], "session": recipe}
    server = new_server(config={"catalog": {"agents": [agent]}}).start()
    session = server.launch("a")
    for name in ("c2", "c1", "c3", "--evil"):
        report = {"event": "progress", "message": name, "conversation": name}
        server.api.post(f"/api/sessions/{session}/events", json=report)
    eventually(lambda: "--evil" in server.activity(session))
    assert server.session(session)["conversationId"] == kept


@pytest.mark.fault(25)
@pytest.mark.parametrize(
    "keepers_too",
    [
        pytest.param(True, id="reboot"),
        pytest.param(False, id="agents-killed", marks=pytest.mark.full),
    ],
)
def test_resume_all_skips_no_idle_agent_and_leaves_the_one_that_quit(new_server, keepers_too):
    server = new_server().start()
    busy, idle, quit_ = (server.agent("--fussy") for _ in range(3))
    for session, prompt in {busy: "work", idle: "hello", quit_: "quit"}.items():
        assert server.submit(session, prompt) == "taken"
    server.ended(quit_)
    assert server.submit(busy, "then this " * 99) == "queued"
    before = [server.session(session) for session in (busy, idle)]
    doomed = [*(server.keepers() * keepers_too), *(psutil.Process(s["pid"]) for s in before)]
    server.kill()
    for process in doomed:
        with suppress(psutil.NoSuchProcess):
            process.kill()

    server.start().ended(busy), server.ended(idle)
    resumed = server.api.post("/api/sessions/resume-all").json()["sessions"]
    assert [arguments(server, session["id"]) for session in resumed] == [
        ["--resume", session["conversationId"], "--fussy"] for session in before
    ]
    eventually(lambda: server.did(resumed[0]["id"], "prompt") == ["then this " * 99])
    assert server.session(quit_)["status"] == "exited"
    for _ in ("stop", "remove"):
        server.api.delete(f"/api/sessions/{resumed[0]['id']}")
    assert server.api.post("/api/sessions/resume-all").json() == {"sessions": [], "failed": []}
