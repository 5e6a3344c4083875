"""Web Push, to a service on loopback. Other addresses are judged without connecting."""

import asyncio
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from unittest.mock import MagicMock, Mock

import pytest

from conductor.hub.events import Event
from conductor.hub.push import onlookers
from conductor.hub.push.pusher import MAX_PENDING, Pusher
from conductor.hub.push.subscriptions import Subscription
from conductor.protocol import Size
from conductor.session.state import Activity, State, now
from tests.support.browsers import Browser
from tests.support.conclave import stub_harnesses
from tests.support.gateway import Chatter
from tests.support.push import PRIVATE_PUSH, encoded
from tests.support.waiting import eventually, finished


def stored(server, statement="SELECT endpoint FROM push_subscriptions"):
    with closing(sqlite3.connect(server.data / "conductor.db")) as database, database:
        return [row[0] for row in database.execute(statement)]


def say(server, session, state, message):
    server.notify(session, "--state", state, "--message", message)


def test_each_browser_is_pushed_what_it_asked_for(new_shell, push_service):
    contact = "mailto:ops@example.net"
    shell = new_shell(config={"push": PRIVATE_PUSH["push"] | {"contact": contact}})
    server = shell.server.start()
    phone, laptop = Browser(server).sign_in(), Browser(server).sign_in()
    assert not (server.data / "push-key.pem").exists()
    everything = phone.subscribe(push_service.mailbox())
    questions = laptop.subscribe(push_service.mailbox(), ["needs_input", "file"])
    assert stat.S_IMODE((server.data / "push-key.pem").stat().st_mode) == 0o600

    session = server.sh("sleep 99", name="api")
    shell.settled(shell.inside(session).spawn("say for my parent"))
    server.notify(session, "--event", "file", "--op", "edit", "--path", "a.py")
    say(server, session, "done", "🚂" * 500)
    done = {"sessionId": session, "name": "api", "event": "done", "message": "🚂" * 300}
    assert (everything.take(), everything.contact) == (done, contact)
    topic = everything.headers["Topic"]
    say(server, session, "needs_input", "Merge it?")
    assert everything.take() == done | {"event": "needs_input", "message": "Merge it?"}
    assert everything.headers["Topic"] == topic
    assert questions.take()["message"] == "Merge it?"

    server.notify(session, "--event", "error", "--message", "less urgent than the question")
    server.sh("exit 3")
    assert everything.take()["event"] == "exit_nonzero"
    assert questions.requests.empty()

    say(server, session, "done", "Merged")
    assert everything.take()["message"] == "Merged"
    withdrawal = {"sessionId": session, "name": "api", "message": "No longer waiting."}
    assert questions.take() == withdrawal | {"withdrawn": True}
    server.sh("exit 4")
    assert everything.take()["event"] == "exit_nonzero"  # its news had replaced the question


@pytest.mark.full
def test_a_chat_through_v1_is_not_pushed(new_server, push_service, tmp_path):
    path = f"{stub_harnesses(tmp_path / 'stubs')}:/usr/bin:/bin"
    server = new_server(config=PRIVATE_PUSH, env={"PATH": path}).start()
    mailbox = Browser(server).sign_in().subscribe(push_service.mailbox())
    with Chatter(server) as chatter:
        assert chatter.ask("say for my client") == "for my client"
    say(server, server.sh("sleep 99"), "done", "for the phone")
    assert mailbox.take()["message"] == "for the phone"


@pytest.mark.full
def test_a_restart_brings_only_what_is_still_so(new_server, push_service):
    server = new_server(config=PRIVATE_PUSH).start()
    mailbox = Browser(server).sign_in().subscribe(push_service.mailbox())
    told, moved_on, waiting = (server.sh("sleep 99") for _ in range(3))
    say(server, told, "needs_input", "Told already")
    assert mailbox.take()["sessionId"] == told
    reports = [
        (server.variables(moved_on), ("needs_input", "done", "working")),
        (server.variables(waiting), ("done", "needs_input")),
    ]
    server.kill()
    for variables, states in reports:
        for state in states:
            server.run("notify", "--state", state, "--message", state, env=variables)
    server.start()
    assert mailbox.take().items() >= {"sessionId": waiting, "event": "needs_input"}.items()
    say(server, moved_on, "done", "The next")
    assert mailbox.take()["message"] == "The next"


def test_failures_are_tried_again_or_end_the_subscription_and_are_shown(new_server, push_service):
    server = new_server(config=PRIVATE_PUSH).start()
    phone = Browser(server).sign_in()
    mailbox = phone.subscribe(push_service.mailbox())
    mailbox.statuses += [503, 201, 307, 410]
    say(server, server.sh("sleep 99"), "needs_input", "Merge it?")
    assert mailbox.take() == mailbox.take()
    eventually(lambda: "push on" in phone.settings())

    assert "answered 307" in phone.ask("POST", "/push/test").json()["error"]["message"]
    assert mailbox.requests.qsize() == 1  # the redirect was not followed
    assert "push failing" in phone.settings()
    assert phone.ask("POST", "/push/test").status_code == 503
    assert "has ended the subscription" in phone.settings()
    assert (phone.ask("GET", "/push").json(), stored(server)) == ({"on": False}, [])
    assert "secret-" not in phone.settings() + server.log.read_text()


def test_a_subscription_goes_with_its_sign_in(new_server, push_service):
    server = new_server(config=PRIVATE_PUSH).start()
    browsers = kept, leaving, revoked, old, amnesiac = [Browser(server).sign_in() for _ in range(5)]
    boxes = [browser.subscribe(push_service.mailbox()) for browser in browsers]
    leaving.ask("POST", "/sign-out")
    kept.ask("POST", f"/settings/browsers/{revoked.listed()[0]}/revoke")
    Browser(server).sign_in().subscribe(boxes[4])
    assert amnesiac.ask("GET", "/push").json() == {"on": False}
    say(server, server.sh("sleep 99"), "done", "Once")
    assert [boxes[n].take()["message"] for n in (0, 3, 4)] == ["Once"] * 3

    stored(server, f"UPDATE sign_ins SET created_at = '2020-01-01' WHERE id = '{old.listed()[0]}'")
    server.restart()
    assert sorted(stored(server)) == [boxes[n].subscription["endpoint"] for n in (0, 4)]
    assert all(box.requests.empty() for box in boxes)
    server.env["CONDUCTOR_WORKBENCH_TOKEN"] = "another"
    server.restart()
    assert stored(server) == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"endpoint": "https://127.0.0.1:1/x"}, "push.allowPrivate"),
        ({"endpoint": "https://localhost:1/x"}, "a private address"),
        ({"endpoint": "https://[::ffff:127.0.0.1]:1/x"}, "a private address"),
        ({"endpoint": "http://127.0.0.1:1/x"}, "no HTTPS"),
        ({"endpoint": "file:///x"}, "https://"),
        ({"endpoint": "https://[/x"}, "endpoint"),
        ({"keys": {"p256dh": "short", "auth": "short"}}, "p256dh"),
    ],
)
def test_a_subscription_that_may_not_be_is_refused(server, push_service, change, words):
    wish = push_service.mailbox().subscription | {"events": []} | change
    refusal = Browser(server).sign_in().ask("PUT", "/push", json=wish)
    assert refusal.is_client_error
    assert words in refusal.json()["error"]["message"]


@pytest.mark.full
def test_keys_are_tried_at_once_and_the_address_at_each_push(new_server, push_service):
    server = new_server(env={"CONDUCTOR_PUSH_ALLOW_PRIVATE": "true"}).start()
    phone = Browser(server).sign_in()
    mailbox = phone.subscribe(push_service.mailbox())
    off_the_curve = {"p256dh": encoded(b"\4" + bytes(64)), "auth": encoded(bytes(16))}
    wish = mailbox.subscription | {"keys": off_the_curve, "events": []}
    assert "keys are not usable" in phone.ask("PUT", "/push", json=wish).text

    del server.env["CONDUCTOR_PUSH_ALLOW_PRIVATE"]
    server.restart()
    assert "only private addresses" in phone.ask("POST", "/push/test").text
    assert mailbox.requests.empty()


def test_old_turns_are_no_news_and_a_flood_keeps_its_newest():
    """The queue alone, with sessions that have all ended and a courier that takes notes."""
    sent = []

    async def send(message, _):
        sent.append(message["sessionId"])

    async def flood(ages):
        subscription = Subscription(sign_in_id="phone", events=["done"])
        subscriptions = MagicMock(of=lambda _: subscription)
        subscriptions.__iter__.return_value = [subscription]
        ended = Mock(state=State(Size(80, 24), "exited"))
        sessions = Mock(find=lambda _: ended, is_running=lambda _: False)
        pusher = Pusher(subscriptions, Mock(send=send), sessions)
        for number, age in enumerate(ages):
            done = Activity("attention", "", now() - timedelta(seconds=age), {"state": "done"})
            pusher.offer(Event(number, str(number), "api", "sh", done))
        await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()})

    finished(flood([0] * (MAX_PENDING + 5) + [61] * 5))
    assert sorted(map(int, sent)) == [*range(5, MAX_PENDING + 5)]


def test_a_window_left_in_front_only_delays_a_push(monkeypatch):
    monkeypatch.setattr(onlookers, "PRESENT_FOR_S", 0.05)

    async def noticed(session, stirred):
        everyone = onlookers.Onlookers()
        with everyone.tab("desk") as tab:
            tab.look_at("api", stirred=True)
            asyncio.get_running_loop().call_soon(lambda: tab.look_at(session, stirred=stirred))
            return await everyone.notice("api")

    cases = {
        "walked away": ("api", False),
        "the screen locked": ("", False),
        "the page moved on by itself": ("docs", False),
        "moved the mouse": ("api", True),
    }
    with ThreadPoolExecutor() as pool:
        seen = [n for n, then in cases.items() if pool.submit(asyncio.run, noticed(*then)).result()]
    assert seen == ["moved the mouse"]
