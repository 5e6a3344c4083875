"""One test for each thing that a full disk must not do. The soak tries them all at once."""

from contextlib import closing

import pytest

from tests.support import crews
from tests.support.conclave import stub_harnesses
from tests.support.gateway import new_key
from tests.support.small_disk import SmallDisk
from tests.support.waiting import eventually

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    with closing(SmallDisk(tmp_path_factory.mktemp("disk"))) as disk:
        yield disk


@pytest.fixture
def server(disk, tmp_path):
    path = f"{stub_harnesses(tmp_path / 'stubs')}:/usr/bin:/bin"
    with disk.server(tmp_path, env={"PATH": path}) as server:
        yield server


def restart_with_no_room(server, disk):
    """A server that stops leaves no WAL, so the next has nowhere to write a single row."""
    server.stop()
    disk.fill()
    server.start()


def assert_disk_full(answer):
    status, code, message = crews.refusal(answer)
    assert (status, code) == (503, "disk_full")
    assert message.startswith("The disk is full")


def test_a_server_starts_shows_and_types_and_then_heals(server, disk):
    session = server.agent()
    restart_with_no_room(server, disk)
    assert_disk_full(server.api.post("/api/sessions", json={"agentId": "known"}))
    assert_disk_full(server.api.patch(f"/api/sessions/{session}", json={"name": "other"}))
    assert server.submit(session, "free some room") == "taken"
    viewer = server.view(session, chat=True)
    viewer.control("chat", id=1, text="it is full")
    viewer.expect("result", id=1)
    assert server.log.read_text().count(f"cannot write {server.data}/conductor.db") == 1

    disk.free()
    eventually(lambda: "Prompt: free some room" in server.activity(session))
    files = [disk.path / server.data.name / name for name in ("conductor.db", "conductor.db-wal")]
    eventually(lambda: any(f.exists() and b"it is full" in f.read_bytes() for f in files))
    server.restart()
    assert "Prompt: free some room" in server.activity(session)
    assert server.did(session, "prompt") == ["free some room"]
    server.agent()


def test_a_prompt_that_can_be_neither_typed_nor_stored_is_refused(server, disk):
    session = server.agent()
    assert (server.submit(session, "work"), server.submit(session, "kept")) == ("taken", "queued")
    restart_with_no_room(server, disk)
    assert_disk_full(server.api.post(f"/api/sessions/{session}/submit", json={"text": "refused"}))
    server.release()
    server.shows(session, "took 'kept'")
    server.restart()
    assert server.submit(session, "last") == "taken"
    assert server.did(session, "prompt") == ["work", "kept", "last"]


def test_an_ending_waits_for_room(server, disk):
    session = server.sh("read x; echo last words; exit 7")
    restart_with_no_room(server, disk)
    server.view(session).type("\r")
    assert server.ended(session)["exitCode"] == 7
    server.restart()
    assert (server.ended(session)["status"], server.ended(session)["exitCode"]) == ("exited", 7)
    disk.free()
    eventually(lambda: not server.keepers(), "the keeper to end")
    assert "last words" in server.screen(session)


def test_a_removal_that_is_refused_leaves_the_ending(server, disk):
    session = server.sh("read x; exit 7")
    restart_with_no_room(server, disk)
    server.view(session).type("\r")
    server.ended(session)
    assert_disk_full(server.api.delete(f"/api/sessions/{session}"))
    server.restart()
    assert server.ended(session)["status"] == "exited"


def test_a_key_whose_revoking_is_refused_is_out_and_can_be_revoked_again(server, disk):
    key = new_key(server, "leaked", server.project)
    restart_with_no_room(server, disk)
    assert_disk_full(server.api.delete("/api/keys/leaked"))
    assert server.request(key, "GET", "/v1/models").status_code == 401
    disk.free()
    assert server.api.delete("/api/keys/leaked").status_code == 200
    assert server.restart().request(key, "GET", "/v1/models").status_code == 401


def test_turns_wait_for_room(server, disk):
    first = "hold go\nsh yes | head -c 200000; touch worked\nsay one"
    child = server.api.post("/api/conclave/spawn", json={"harness": "claude", "message": first})
    name, session = child.json()["id"], child.json()["sessionId"]
    server.api.post("/api/conclave/send", json={"to": name, "message": "say two"})
    disk.fill()
    server.release()
    eventually((server.project / "worked").exists)
    server.restart()
    assert server.attention(session)["state"] == "working"
    disk.free()
    eventually(lambda: not server.api.get(f"/api/headless/{session}").json()["pending"])
    for number, text in enumerate(("one", "two"), 1):
        told = server.api.get(f"/api/headless/{session}?turn={number}").json()["last"]
        assert (told["status"], told["text"]) == ("done", text)


def test_a_member_that_is_due_waits_for_room(server, disk):
    run = crews.launch(
        server, crews.member("lead", "work"), crews.member("next", "hello", after="lead")
    )
    crews.prompted(run, "lead", 1)
    restart_with_no_room(server, disk)
    server.release()
    run.done("lead")
    disk.free()
    assert crews.prompted(run, "next", 1) == ["hello"]
