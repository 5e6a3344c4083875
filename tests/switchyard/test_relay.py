"""Guests and hosts on a real switchyard."""

import threading
from contextlib import ExitStack, contextmanager, suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from websockets.sync.server import serve

from tests.support.crews import launch, member
from tests.support.hosting import (
    HOST_TOKEN,
    new_switchyard,
    publish,
    published,
    publishing,
    register,
)
from tests.support.server import STUB_AGENT
from tests.support.waiting import eventually


@contextmanager
def tapped(switchyard):
    """An address that leads to it, and every message that passes that way, unmasked."""
    passed = []

    def copy(source, sink):
        with suppress(ConnectionClosed):
            for message in source:
                passed.append(message)
                sink.send(message)
        sink.close()

    def tap(near):
        passed.append(near.request.serialize())
        with connect(f"ws://127.0.0.1:{switchyard.port}{near.request.path}", proxy=None) as far:
            (back := threading.Thread(target=copy, args=(far, near))).start()
            copy(near, far)
            back.join()

    with serve(tap, "127.0.0.1", 0) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listener.socket.getsockname()[1]}", passed


@pytest.mark.parametrize("publisher", ["host", "server"])
def test_nothing_that_passes_a_switchyard_can_be_read(
    switchyard, new_server, hosts, guests, publisher
):
    with tapped(switchyard) as (url, passed), ExitStack() as ending:
        if publisher == "host":
            host = hosts(
                new_server(), url, *STUB_AGENT, "--new", "zq-argument", flags=["--link", "control"]
            )
            link = host.link()
            ending.callback(host.__exit__)
        else:
            server = ending.enter_context(publishing(new_server, url).start())
            link = server.link(server.agent("--new", "zq-argument"), "control")["url"]
        published(switchyard, 1)
        session = guests(link, "/ws/join").expect("invitation")["sessionId"]
        guest = guests(link, f"/ws/sessions/{session}", name="zq-name", chat=True)
        guest.sees("Stub agent")
        guest.control("chat", id=1, text="zq-chat")
        guest.expect("chat", text="zq-chat")
        guest.control("submit", id=2, text="run zq-command")
        guest.expect("attention", state="needs_input")
        (listed,) = eventually(
            lambda: (s := published(switchyard, 1))[0]["attention"]["state"] == "needs_input" and s
        )
    assert listed["folder"] == "project"
    everything = b"".join(passed)
    assert b'"needs_input"' in everything, "the tap reads what is not sealed"
    for secret in ("zq-", "Stub agent", "Do you want", guest.token, "/home/"):
        assert secret.encode() not in everything
    published(switchyard, 0)


def test_the_host_decides_who_comes_in_and_a_meddled_frame_ends_it(switchyard, new_server, guests):
    server = publishing(new_server, switchyard.url, hostName="attic").start()
    session, other = server.agent(), server.agent()
    view, control = server.link(session), server.link(session, "control")
    path = f"/ws/sessions/{session}"
    assert view["invite"] == view["url"].replace("http:", "conductor:").replace("#", "?http=1#")
    assert {each["machine"] for each in published(switchyard, 2)} == {"attic"}

    def refusal(link, path, **hello):
        return guests(link["url"], path, **hello).expect("error")["code"]

    assert refusal(view, path, token="wrong") == "bad_token"
    assert refusal(view, path, token=server.token) == "bad_token"
    assert refusal(view, f"/ws/sessions/{other}") == "forbidden"
    assert refusal(view, f"/ws/sessions/{other}", token=server.link(other)["token"]) == "forbidden"
    assert refusal(view, path, dial=True) == "no_direct_path"
    watcher, brief = guests(view["url"], path), server.link(session, ttlSeconds=1)
    watcher.type("x")
    watcher.expect("error", code="view_only")
    server.api.delete(f"/api/sessions/{session}/links/{view['id']}")
    watcher.expect("error", code="link_revoked", close=4403)
    assert refusal(brief, path) == "link_expired"

    meddlings = {
        "changed": lambda a, b: [a, b[:-1] + bytes([b[-1] ^ 1])],
        "replayed": lambda a, b: [a, a, b],
        "reordered": lambda a, b: [b, a],
    }
    for meddle in meddlings.values():
        guest = guests(control["url"], path)
        guest.expect("ready")
        for frame in meddle(guest.seal.seal(b"\x02a"), guest.seal.seal(b"\x02b")):
            guest.carrier.send(frame)
        guest.closed()
    last = guests(control["url"], path)
    last.type("\r")
    last.sees("took 'aa'")

    operators = switchyard.api
    listed = next(s for s in published(switchyard, 2) if s["id"] in control["url"])
    assert (
        operators.get(f"/api/sessions/{listed['id']}/screen").json()["error"]["code"]
        == "switchyard"
    )
    assert operators.post("/api/sessions", json={"agentId": "sh"}).status_code == 403
    assert operators.patch(f"/api/sessions/{listed['id']}", json={"name": "x"}).status_code == 403
    assert [operators.get(page).status_code for page in ("/", "/yard", "/crews", "/paste")] == [
        200,
        404,
        404,
        200,
    ]
    assert switchyard.request(HOST_TOKEN, "GET", "/api/switchyard/status").status_code == 401
    status = operators.get("/api/switchyard/status").json()
    assert (status["hosts"], status["sessions"], status["relayedBytes"] > 0) == (1, 2, True)
    operators.delete(f"/api/sessions/{listed['id']}").raise_for_status()
    assert last.closed() == (4503, "not_published")
    eventually(lambda: any("operator" in words for words in server.activity(session)))
    server.link(session)
    published(switchyard, 2)

    run = launch(server, member("lead"))
    shared = server.api.post(f"/api/runs/{run.id}/links", json={"role": "view"}).json()["url"]
    published(switchyard, 4)
    (lead,) = guests(shared, f"/ws/runs/{run.id}").expect("members")["members"]
    guests(shared, f"/ws/sessions/{lead['sessionId']}").sees("Stub agent")
    assert guests(shared, path).expect("error")["code"] == "forbidden"


@pytest.mark.full
def test_a_link_survives_restarts_at_both_ends(tmp_path, new_server, guests):
    with new_switchyard(tmp_path) as switchyard:
        server = publishing(new_server, switchyard.start().url).start()
        link = server.link(session := server.agent())["url"]
        published(switchyard, 1)
        server.kill()
        switchyard.restart()
        assert guests(link).closed() == (4503, "host_away")
        server.start()
        published(switchyard, 1)
        switchyard.restart()
        published(switchyard, 1)
        guests(link, f"/ws/sessions/{session}").sees("Stub agent")


@pytest.mark.full
def test_an_open_host_shares_first_what_has_a_link(tmp_path, new_server, guests):
    with new_switchyard(
        tmp_path, openHosts=True, openHostSessions=1, openHostLinks=1
    ) as switchyard:
        server = publishing(new_server, switchyard.start().url, token=None).start()
        first, second = server.agent(name="first"), server.agent(name="second")
        eventually(lambda: any("Not shared yet" in words for words in server.activity(second)))
        link = server.link(second)["url"]
        eventually(lambda: published(switchyard, 1)[0]["name"] == "second")
        guests(link, f"/ws/sessions/{second}").sees("Stub agent")
        refused = server.api.post(f"/api/sessions/{first}/links", json={"role": "view"})
        assert refused.json()["error"]["code"] == "link_refused"


@pytest.mark.full
def test_a_host_that_is_refused_does_not_say_that_it_is_hosted(tmp_path, new_server, hosts):
    with new_switchyard(tmp_path, openHosts=True, openHostSessions=1) as switchyard:
        publish(first := register(switchyard.start()), 0)
        host = hosts(new_server(), switchyard.url, *STUB_AGENT, token="", flags=["--link", "view"])
        host.link()
        assert b"Not shared yet" in host.output
        assert b"Hosted through" not in host.output
        first.control("withdraw", id=f"{0:08x}")
        eventually(lambda: published(switchyard, 1)[0]["name"] == "project")
