"""A host's connection from both ends: to a workbench, to a switchyard, and from either."""

import json
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from conductor.transport.keys import HostKey
from tests.host.test_hosted import FACTS
from tests.support.frames import HELLO, VIEWERS_MESSAGES, damaged, survives
from tests.support.fuzz import Mutator, control, encoded, rounds, trying
from tests.support.hosting import HOST_TOKEN, publish, register, visit
from tests.support.sealed import Seal
from tests.support.waiting import PATIENCE_S

ID = "0" * 8
ERROR = {"code": "c", "message": "m", "close": 4429}
ENVELOPES = [b"\x10\0\0\0\1\x01text", b"\x10\0\0\0\1" + control({"t": "ready"})]
CLOSING = [{"t": "close", "circuit": 9} | ERROR, {"t": "reply", "call": 9, "value": "v"}]

DETAILS = {"state": "done", "url": "https://a.test", "to": "a", "by": "b", "status": "exited"}
DETAILS |= {"exitCode": 1, "questionId": "q", "answer": "a", "path": "a", "op": "edit", "tool": "t"}
KINDS = "attention artifact handoff input status file tool_use error progress note".split()  # noqa: SIM905
ASKING = {"state": "needs_input", "questionId": "q", "choices": ["a"], "waiting": [["1", "busy"]]}
ASKING |= {"usage": {"inputTokens": 1, "costUsd": 0.5, "contextPercent": 9}, "args": ["a"]}
CHANGED = {"path": "a", "status": "M", "added": 1, "removed": None, "from": "b"}
CHANGES = {"repository": True, "listed": True, "note": "", "files": [CHANGED], "total": 1}

LISTING = {"name": "n", "kind": "run", "agentId": "a", "agentName": "A", "folder": "f"}
LINK = {"id": ID, "tag": "0" * 32, "expiresAt": "2999-01-01T00:00:00Z", "revoked": False}
TO_A_SWITCHYARD = [
    {"t": "publish", "id": ID, "facts": LISTING | {"status": "running", "state": "done"}},
    {"t": "link"} | LINK,
    {"t": "withdraw", "id": "1" * 8},
    *CLOSING,
]

GRANT = {"id": "g", "role": "control", "owner": False, "label": "l"}
# All but "stop" and "unpublished", which are obeyed. It has no direct path, so it dials nothing.
CALLS = [
    {"method": "screen"},
    {"method": "changes", "grant": GRANT},
    {"method": "answer", "questionId": "q", "choice": 0, "by": "b"},
    {"method": "submit", "text": "a", "by": "b"},
    {"method": "offer", "key": "k", "text": "a", "by": "b"},
    {"method": "report", "report": {"event": "progress", "message": "m"}},
]
HALF_A_PAIR = {"method": "offer", "key": "k", "text": "\ud800"}
TO_A_HOST = [
    {"t": "published", "id": ID, "sessionId": "s", "seen": 0},
    {"t": "refused", "id": ID} | ERROR,
    *({"t": "call", "call": 1} | call for call in CALLS),
    *CLOSING,
]


def to_a_workbench(seq):
    entry = {"seq": seq, "message": "m", "at": "2026-01-01T00:00:00Z", "details": DETAILS}
    return [
        *[{"t": "publish", "id": ID, "facts": FACTS | ASKING}] * len(KINDS),
        *({"t": "activity", "type": kind} | entry for kind in KINDS),
        {"t": "call", "call": 1, "method": "link", "role": "view"},
        *CLOSING,
    ]


def pages_work(server, *paths):
    assert {path: server.api.get(path).status_code for path in paths} == dict.fromkeys(paths, 200)
    assert "Traceback" not in server.log.read_text()


@rounds(50, 1600)
def test_a_workbench_goes_on_and_can_show_whatever_it_took(rounds, new_server):
    server, mutator = new_server(config={"maxSessions": 1000}).start(), Mutator("workbench")
    flush, host = [{"t": "call", "call": 0, "method": "flush"}], None
    for seq in range(rounds):
        if seq % 50 == 0:
            key, host = HostKey(), None
        if not host:
            server.close_viewers()
            host = register(server, server.token, key)
            host.control("publish", id=ID, facts=FACTS)
        with trying(frame := damaged(mutator, to_a_workbench(seq + 1), ENVELOPES)):
            host = host if survives(host, frame, probe=flush, answer="reply") else None
            if host and seq % 5 == 0:
                session = f"/sessions/{key.id[:16]}"
                pages_work(server, session, f"/api{session}", f"/api{session}/activity")
        if seq % 50 == 49:
            pages_work(server, "/yard", "/events", "/usage", "/api/sessions", "/api/usage")
            server.close_viewers()
            for _ in ("stop", "remove"):
                server.api.delete(f"/api/sessions/{key.id[:16]}")


@pytest.mark.full
def test_any_reply_of_a_host_is_passed_on_or_refused(new_server):
    server, mutator = new_server().start(), Mutator("replies")
    host = register(server, server.token)
    host.control("publish", id=ID, facts=FACTS)
    host.expect("published")
    asks = [
        ("GET", "screen", None, "text"),
        ("GET", "changes", None, CHANGES),
        ("POST", "submit", {"text": "a"}, "taken"),
    ]
    with ThreadPoolExecutor() as pool:
        for _ in range(480):
            method, route, body, value = mutator.choice(asks)
            path = f"/api/sessions/{host.id[:16]}/{route}"
            answer = pool.submit(server.api.request, method, path, json=body)
            reply = {"t": "reply", "call": host.expect("call")["call"]}
            failure = ERROR | {"message": mutator.text("m")}
            told = {"value": mutator.value(value)} if mutator.random() < 0.9 else failure
            with trying(frame := merged(told, **reply)):
                host.socket.send(frame)
                assert answer.result().status_code in (200, 202, 400, 429, 503)


@rounds(50, 1600)
def test_a_switchyard_goes_on_relaying_for_the_others(rounds, switchyard):
    mutator, host = Mutator("switchyard"), None
    publish(good := register(switchyard, HOST_TOKEN), 0)
    viewer, head = visit(switchyard, good)
    probe = [{"t": t, "id": "f" * 8, "facts": LISTING} for t in ("publish", "withdraw")]
    for number in range(rounds):
        if not host:  # no one address may connect so often
            publish(host := register(switchyard, HOST_TOKEN, source=f"127.0.1.{number % 200}"), 0)
        with trying(frame := damaged(mutator, TO_A_SWITCHYARD, ENVELOPES)):
            if not survives(host, frame, probe=probe, answer="published"):
                host = host.drop()
        if number % 20 == 0:
            good.socket.send(head + (words := mutator.randbytes(9)))
            assert viewer.socket.recv(PATIENCE_S) == words
            pages_work(switchyard, "/", "/api/sessions", "/api/switchyard/status")
    switchyard.close_viewers()


@pytest.mark.full
def test_any_registration_is_taken_or_refused(new_server):
    server, mutator, key = new_server().start(), Mutator("registrations"), HostKey()
    for _ in range(320):
        host = server.connect("", path="/ws/host")
        signature = key.sign(b"conductor host 1" + host.expect("challenge")["nonce"].encode())
        fields = {"t": "register", "protocol": 1, "machine": "m", "relayOnly": True}
        fields |= {"key": key.public.hex(), "signature": signature.hex()}
        frame = b"\x03" + mutator.json(fields).replace(
            b"{", b'{"token": "%s", ' % server.token.encode(), 1
        )
        with trying(frame):
            survives(host, frame, answer="registered")
            server.close_viewers()
    assert register(server, server.token).expect("registered")


@contextmanager
def pretended_server():
    """Its address, and the queue of the connections that hosts make."""
    connections, over = queue.Queue(), threading.Event()

    def attend(connection):
        connections.put(connection)
        over.wait()

    with serve(attend, "127.0.0.1", 0, max_queue=None) as listening:
        (thread := threading.Thread(target=listening.serve_forever)).start()
        try:
            yield f"http://127.0.0.1:{listening.socket.getsockname()[1]}", connections
        finally:
            over.set()
    thread.join()


def next_message(connection, kind, **fields):
    while True:
        frame = connection.recv(PATIENCE_S)
        if (
            frame[0] == 3
            and (found := json.loads(frame[1:])).items() >= {"t": kind, **fields}.items()
        ):
            return found


@pytest.mark.parametrize("switchyard", [False, pytest.param(True, marks=pytest.mark.full)])
@rounds(37, 1200)
def test_a_hosts_terminal_goes_on_whatever_its_server_says(switchyard, rounds, server, hosts):
    """After a frame that it refuses, a host stays away for 10 s. So those wait until the end."""
    mutator = Mutator(f"from a server {switchyard}")
    with pretended_server() as (url, connections):
        host = hosts(server, url, "sh", "-c", "echo up; exec cat")
        with connections.get(timeout=PATIENCE_S) as trunk:
            trunk.send(control({"t": "challenge", "nonce": "n"}))
            trunk.send(control({"t": "registered", "switchyard": switchyard}))
            trunk.send(control({"t": "published", "id": next_message(trunk, "publish")["id"]}))
            host.prints("up")
            for number in range(1, rounds):
                opening = mutator.value({"grant": GRANT, "ice": [], "timeoutMs": 1})
                first = Seal().opening if switchyard else control(HELLO)
                inside = [mutator.choice((first, mutator.data(first)))]
                inside += [damaged(mutator, VIEWERS_MESSAGES[:6], [b"\x04a"]) for _ in range(2)]
                call = mutator.value(mutator.choice(CALLS)) if number > 1 else HALF_A_PAIR
                with trying((opening, inside, call)):
                    for frame in (
                        merged(opening, t="open", circuit=number),
                        *(b"\x10" + number.to_bytes(4) + frame for frame in inside),
                        merged(call, t="call", call=number),
                    ):
                        trunk.send(frame)
                    next_message(trunk, "reply", call=number)
                    trunk.send(control({"t": "close", "circuit": number}))
                    assert b"Traceback" not in host.output
            with suppress(ConnectionClosed):
                for _ in range(rounds):
                    trunk.send(damaged(mutator, TO_A_HOST, ENVELOPES))
        host.type("still here\r")
        host.prints("still here", 2)


def merged(fields, **sound):
    """A frame that the trunk itself can read, whatever else is in it."""
    is_readable = isinstance(fields, dict) and b"[" * 100 not in encoded(fields)
    return control((fields if is_readable else {}) | sound)
