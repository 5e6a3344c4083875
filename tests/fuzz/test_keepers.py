"""A keeper's socket from both ends, and the files that it leaves."""

import json
import socket
import time
from contextlib import contextmanager, suppress

import pytest

from conductor.paths import connect_unix, listen_unix
from conductor.terminal import wire
from tests.support.fuzz import Mutator, encoded, rounds, trying
from tests.support.waiting import PATIENCE_S, eventually

GUARD = {"strokes": 0, "after": 0, "topics": ["bell"], "present": ["."], "at_most": {"a b": 0}}
SIZER = {"name": "n", "viewer": "00", "taken": False}
# All but "stop", which is obeyed.
TO_A_KEEPER = [
    {"t": "attach", "version": 2, "after": 0},
    {"t": "resize", "cols": 80, "rows": 24, "sizer": SIZER},
    {"t": "snapshot", "full": True},
    {"t": "text", "id": 1},
    {"t": "typed", "id": 1, "typist": "00"},
    {"t": "look", "id": 1, "styled": True},
    {"t": "report", "id": 1, "report": {"state": "done", "message": "m"}},
    {"t": "operate", "id": "a", "keys": "a b", "enter": True, "guard": GUARD | {"typed": "a b"}},
    {"t": "forget", "seq": 1},
    {"t": "begin", "row": 1},
]
ENTRIES = {
    "bell": {},
    "title": {"text": "t"},
    "notification": {"title": "t", "body": "b"},
    "status": {"state": "blocked", "id": "ses_1", "kind": "permission", "message": "m"},
    "report": {"event": "handoff", "to": "a", "tool": "t", "files": [{"op": "edit", "path": "/a"}]},
    "usage": {"usage": {"costUsd": 1}},
    "operation": {"id": "a", "outcome": "typed", "screen": 1},
}
FROM_A_KEEPER = [
    {"t": "attached", "version": 2, "pid": 2**22 + 1},  # above any real one
    {"t": "size", "cols": 80, "rows": 24, "sizer": SIZER},
    {"t": "taken", "bytes": 0, "totals": {"00": 1}},
    {"t": "gap"},
]
ANSWERS = {"text": "a", "typed": 0, "report": True, "look": wire.Look("a")._asdict()}


def entry(seq, kind, fields):
    return {"seq": seq, "at": time.time(), "type": kind, "fields": fields}


def sink(server):
    """A session that reads all that it is sent, and obeys none of it."""
    session = server.sh("stty raw -echo; echo up; exec cat > /dev/null")
    server.shows(session, "up")
    return session, server.data / "sessions" / session


def any_frame(mutator):
    samples = [(wire.INPUT, wire.INPUT_HEAD.pack(b"a", 0) + b"keys"), (wire.OUTPUT, b"text")]
    kind, payload = mutator.choice(
        [*samples, (wire.SNAPSHOT, wire.Snapshot(True, 9, 9, b"").pack())]
    )
    return wire.frame(kind, mutator.data(payload))


@rounds(100, 3000)
def test_a_keeper_outlasts_any_frames(rounds, new_server):
    server, mutator = new_server().start(), Mutator("to a keeper")
    session, folder = sink(server)
    server.kill()
    for _ in range(rounds):
        frames = wire.frame(wire.CONTROL, mutator.json(mutator.choice(TO_A_KEEPER)))
        frames += any_frame(mutator) if mutator.random() < 0.1 else b""
        frames = mutator.data(frames) if mutator.random() < 0.1 else frames
        with trying(frames), connect_unix(folder / wire.SOCKET_FILE, PATIENCE_S) as peer:
            with suppress(ConnectionError):
                for piece in mutator.pieces(frames):
                    peer.sendall(piece)
                peer.shutdown(socket.SHUT_WR)
                while peer.recv(65536):
                    pass
            assert (folder / wire.LOG_FILE).read_text() == ""
    with connect_unix(folder / wire.SOCKET_FILE, PATIENCE_S) as peer:
        peer.sendall(wire.control("resize", cols=80, rows=24, sizer=["no note of ours"]))
        peer.sendall(wire.control("attach", after=float("inf")))
        assert peer.recv(1) == b""
    assert server.start().view(session).text().strip() == "up"
    assert server.session(session)["status"] == "running"


@contextmanager
def in_place_of_its_keeper(server, folder):
    """The connection of a new server, which gets the real keeper back after the block."""
    own, aside = folder / wire.SOCKET_FILE, folder / "aside"
    server.kill()
    own.rename(aside)
    with listen_unix(own) as listener:
        server.start()
        listener.settimeout(PATIENCE_S)
        with listener.accept()[0] as connection:
            aside.replace(own)
            connection.settimeout(PATIENCE_S)
            yield connection


@rounds(100, 3000)
def test_a_server_outlasts_whatever_a_keeper_says(rounds, new_server):
    server, mutator, decoder = new_server().start(), Mutator("from a keeper"), wire.Decoder()
    session, folder = sink(server)

    def answer_its_questions():
        with suppress(BlockingIOError):
            for _, payload in decoder.feed(connection.recv(65536)):
                if (asked := json.loads(payload))["t"] in ANSWERS:
                    value = mutator.value(ANSWERS[asked["t"]])
                    reply = {"t": "reply", "id": asked["id"], "value": value}
                    unsent.extend(wire.frame(wire.CONTROL, encoded(reply)))

    with in_place_of_its_keeper(server, folder) as connection:
        unsent = bytearray(b"".join(wire.frame(wire.CONTROL, encoded(m)) for m in FROM_A_KEEPER))
        for seq in range(1, rounds):
            told = mutator.value(entry(seq, *mutator.choice([*ENTRIES.items()])))
            if isinstance(told, dict) and type(told.get("seq")) is int:
                told["seq"] = seq  # one that is far ahead is believed, and hides all the rest
            unsent += wire.frame(wire.CONTROL, encoded({"t": "journal", "entries": [told]}))
            unsent += wire.frame(wire.CONTROL, mutator.json(mutator.choice(FROM_A_KEEPER)))
            connection.settimeout(PATIENCE_S)
            connection.sendall(unsent + any_frame(mutator))
            unsent.clear()
            connection.setblocking(False)
            answer_its_questions()
        connection.settimeout(PATIENCE_S)
        last = entry(rounds, "report", {"event": "progress", "message": "the last"})
        connection.sendall(wire.control("journal", entries=[last]))
        eventually(lambda: "the last" in server.activity(session))
    eventually(lambda: server.api.get(f"/api/sessions/{session}/screen").is_success)
    assert server.view(session).text().strip() == "up"
    assert server.log.read_text().count("cannot be read") == 1


@pytest.mark.parametrize("count", [4, pytest.param(24, marks=pytest.mark.full)])
def test_a_session_ends_whatever_its_keeper_has_left(count, new_server):
    server, mutator = new_server().start(), Mutator("endings")
    sessions = [server.sh("until [ -e go ]; do sleep 1; done") for _ in range(count)]
    server.kill()
    server.release()
    eventually(lambda: not server.keepers(), "the keepers to end")
    plain = [b"[]", b"{}", b'{"journal": 1, "text": 1}', b'{"journal": [{}], "text": "\\ud800"}']
    for session in sessions:
        ending, screen = (
            server.data / "sessions" / session / name
            for name in (wire.ENDING_FILE, wire.SCREEN_FILE)
        )
        ending.write_bytes(plain.pop() if plain else mutator.json(json.loads(ending.read_text())))
        screen.write_bytes(mutator.data(screen.read_bytes()))
    server.start()
    for session in sessions:
        assert server.ended(session)["status"] in ("exited", "lost")
        assert isinstance(server.screen(session), str)
        assert server.view(session).expect("exit")
