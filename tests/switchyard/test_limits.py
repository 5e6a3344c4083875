"""Hosts that ask for too much, or talk nonsense, written from docs/protocol.md."""

import json
import random
import threading
import time
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from conductor.transport.keys import HostKey
from tests.support.hosting import HOST_TOKEN, new_switchyard, publish, register, visit
from tests.support.waiting import PATIENCE_S, eventually


def test_an_open_host_is_limited_and_one_with_a_token_is_not(tmp_path):
    limits = {"openHostSessions": 2, "openHostRegistrationsPerMinute": 3, "relay": False}
    with new_switchyard(tmp_path, openHosts=True, **limits) as switchyard:
        switchyard.start()
        assert register(switchyard, "wrong").closed() == (4401, "bad_token")
        assert register(switchyard, signer=HostKey()).closed() == (4401, "bad_signature")
        assert register(switchyard, relayOnly=True).closed() == (4403, "relay_off")
        one, two, trusted = (
            register(switchyard),
            register(switchyard),
            register(switchyard, HOST_TOKEN),
        )
        assert [publish(one, 0), publish(two, 0), publish(two, 1)] == [
            "published",
            "published",
            "too_many_sessions",
        ]
        for number, outcome in [(1, "published"), (2, "too_many_registrations")]:
            two.control("withdraw", id=f"{number - 1:08x}")
            assert publish(two, number) == outcome
        assert {publish(trusted, number) for number in range(5)} == {"published"}

        viewer, head = visit(switchyard, one)
        one.socket.send(head + b"\x01signalling")
        viewer.sees("signalling")
        one.socket.send(head + bytes(30_000))
        assert viewer.closed() == (4403, "relay_off")


def test_one_hosts_garbage_and_flood_reach_no_other(switchyard):
    assert register(switchyard).closed() == (4401, "unauthorized")
    good = register(switchyard, HOST_TOKEN)
    publish(good, 0)
    viewer, head = visit(switchyard, good)

    def still_works(words):
        viewer.socket.send(words)
        assert good.socket.recv(PATIENCE_S) == head + words
        good.socket.send(head + words)
        assert viewer.socket.recv(PATIENCE_S) == words

    chance = random.Random(6)
    messages = [
        {"t": "publish", "id": "../x", "facts": {"name": "x"}},
        {"t": "publish", "id": "0" * 8},
    ]
    messages += [
        {"t": "close", "circuit": "x"},
        {"t": "publish", "facts": {"name": "x" * 9000}},
        [],
    ]
    frames = [b"\x03" + json.dumps(message).encode() for message in messages]
    for frame in [*frames, b"\x03" + chance.randbytes(99), b"\x10" + bytes(70_000), "text"]:
        bad = register(switchyard, HOST_TOKEN)
        bad.socket.send(head + b"not for this viewer")
        bad.socket.send(frame)
        assert bad.closed()[0] in (4400, 4413)
        still_works(chance.randbytes(20))

    flooder = register(switchyard, HOST_TOKEN)
    publish(flooder, 0)
    _never_reads, flooded = visit(switchyard, flooder)
    flooding = threading.Event()

    def flood():
        with suppress(ConnectionClosed):
            while not flooding.is_set():
                flooder.socket.send(flooded + b"\x01" + bytes(60_000))

    (thread := threading.Thread(target=flood)).start()
    try:
        still_works(b"during")
        flooder.expect("close", code="too_slow")
        still_works(b"after")
    finally:
        flooding.set()
        thread.join()
    viewer.socket.send(bytes(70_000))
    assert viewer.closed() == (4413, "frame_too_large")
    switchyard.close_viewers()
    eventually(lambda: switchyard.api.get("/api/switchyard/status").json()["hosts"] == 0)


@pytest.mark.parametrize(
    ("origin", "status"), [("http://localhost:9", 101), ("https://other.test", 403)]
)
def test_only_the_allowed_conductors_pages_may_join(switchyard, origin, status):
    try:
        answer = switchyard.connect("x", path="/ws/relay/", origin=origin).socket.response
    except InvalidStatus as refusal:
        answer = refusal.response
    switchyard.close_viewers()
    assert answer.status_code == status


@pytest.mark.full
@pytest.mark.parametrize("limit", ["relayKBps", "openHostRelayKBps", "viewerRelayKBps"])
def test_past_its_burst_a_relay_is_slowed_loses_nothing_and_slows_no_other(tmp_path, limit):
    rate, burst = 512 * 1024, 4 * 1024 * 1024
    limits = {"relayKBps": 0, "openHostRelayKBps": 0, "viewerRelayKBps": 0, limit: rate // 1024}
    inward = limits.pop("viewerRelayKBps")
    with new_switchyard(tmp_path, openHosts=True, **limits) as switchyard:
        switchyard.env["CONDUCTOR_VIEWER_RELAY_KBPS"] = str(inward)
        host, other = register(switchyard.start()), register(switchyard, HOST_TOKEN)
        assert publish(host, 0) == publish(other, 0) == "published"
        (viewer, head), (bystander, other_head) = visit(switchyard, host), visit(switchyard, other)
        source, sink = (viewer, host) if inward else (host, viewer)
        frames = [bytes([1, number]) * 16384 for number in range((burst + 2 * rate) // 32768)]

        def send():
            for frame in frames:
                source.socket.send(frame if inward else head + frame)

        began, got = time.monotonic(), []
        (sending := threading.Thread(target=send)).start()
        for number in range(len(frames)):
            got.append(sink.socket.recv(PATIENCE_S).removeprefix(head))
            if number == burst // 32768 + 4:
                asked = time.monotonic()
                for frame in frames[: 2 * rate // 32768]:
                    other.socket.send(other_head + frame)
                    assert bystander.socket.recv(PATIENCE_S) == frame
                assert time.monotonic() - asked < 1.5, "at that rate it would take 2 s"
        sending.join()
        assert got == frames
        assert time.monotonic() - began > 1.9


def test_a_proxy_is_told_not_to_hold_events_back(switchyard):
    with switchyard.api.stream("GET", "/api/events") as stream:
        assert stream.headers["X-Accel-Buffering"] == "no"
