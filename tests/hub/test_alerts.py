"""Which events of councils, reviews and the radar reach a webhook and a phone."""

import json

import pytest

from tests.support.browsers import Browser
from tests.support.commons import Visitor
from tests.support.councils import YES, Council
from tests.support.crews import Repository
from tests.support.push import PRIVATE_PUSH
from tests.support.radar import Scene
from tests.support.webhooks import Listener, webhook

EVENTS = (
    *("done", "error", "conflict", "conflict_cleared"),
    *("council_ended", "plan_ended", "review_ended"),
)


class Alerts:
    def __init__(self, shell, listener, mailbox):
        self.shell, self.server, self.listener = shell, shell.server.start(), listener
        self.phone = Browser(self.server).sign_in().subscribe(mailbox, EVENTS)

    def hooked(self):
        _, headers, body = self.listener.take()
        return headers["X-Conductor-Event"], json.loads(body)

    def were_all(self):
        """A last one arrives next, so none was on its way."""
        self.server.notify(self.server.sh("sleep 99"), "--state", "done", "--message", "last")
        return self.hooked()[1]["entry"]["message"] == self.phone.take()["message"] == "last"


@pytest.fixture
def alerts(new_shell, push_service):
    with Listener() as listener:
        config = PRIVATE_PUSH | {"webhooks": [webhook(f"http://{listener.host}/", *EVENTS)]}
        yield Alerts(new_shell(config=config), listener, push_service.mailbox())


def test_a_councils_end_alerts_and_its_turns_do_not(alerts):
    server = alerts.server
    council = Council(server, Repository(server), {"maxRounds": 1}, a=[YES]).start()
    name, body = alerts.hooked()
    subject = {"id": council.id, "page": f"/councils/{council.id}"}
    assert (name, body["entry"]["councilStatus"]) == ("council_ended", "consensus")
    assert body["entry"]["subject"] == subject | {"name": "Do the work"}
    assert (body["sessionId"], body["session"]["name"]) == ("", "Do the work")
    assert alerts.phone.take() == {
        "sessionId": "",
        "subject": subject,
        "name": "Do the work",
        "event": "council_ended",
        "message": "The council has reached consensus.",
    }
    assert alerts.were_all()

    browser, link = Browser(server).sign_in(), f'href="/councils/{council.id}"'
    assert link in browser.ask("GET", "/events").text
    server.api.delete(f"/api/councils/{council.id}").raise_for_status()
    assert link not in browser.ask("GET", "/events").text


@pytest.mark.full
def test_an_abort_is_told_once(alerts):
    council = Council(alerts.server, Repository(alerts.server), a=["wait_for ever"]).start()
    council.begins("a", 1)
    council.post("abort")
    name, body = alerts.hooked()
    assert (name, body["entry"]["councilStatus"]) == ("council_ended", "aborted")
    assert alerts.were_all()


@pytest.mark.full
def test_so_with_a_review_and_a_plan_that_fails(alerts):
    shell = alerts.shell
    fault = {"file": "app.py", "line": 1, "severity": "high", "title": "It divides by zero"}
    reply = json.dumps({"findings": [fault], "verdicts": []})
    shell.run("review", "-n", "2", "--focus", f"\nsay {reply}", command=shell.server.command)
    assert alerts.hooked()[0] == "review_ended"
    assert alerts.phone.take()["message"] == "1 finding. The gravest (high): It divides by zero"
    shell.run("plan", "It\nfail", command=shell.server.command)
    name, body = alerts.hooked()
    assert (name, body["entry"]["status"]) == ("plan_ended", "error")
    assert alerts.phone.take()["message"] == "No agent finished. planner: the model refused"
    assert alerts.were_all()


@pytest.mark.full
def test_a_conflict_between_our_sessions_is_each_ones(alerts):
    scene = Scene(alerts.server)
    sessions = [alerts.server.sh("sleep 99", cwd=str(tree.path)) for tree in (scene.a, scene.b)]
    scene.collide()
    hooked, pushed = zip(*((alerts.hooked(), alerts.phone.take()) for _ in sessions), strict=True)
    expected = {("conflict", session) for session in sessions}
    assert {(name, body["sessionId"]) for name, body in hooked} == expected
    assert {(push["event"], push["sessionId"]) for push in pushed} == expected
    assert hooked[0][1]["entry"]["files"] == ["list.txt"]
    scene.resolve()
    assert [alerts.hooked()[0] for _ in sessions] == ["conflict_cleared"] * 2
    assert alerts.were_all()


@pytest.mark.full
def test_a_conflict_between_outsiders_is_the_repositorys_and_is_told_once(alerts):
    server, scene = alerts.server, Scene(alerts.server)
    for name, tree in (("ada", scene.a), ("bob", scene.b)):
        Visitor(server, tree.path, name).post("task", intent="Edit the list")
    scene.collide()
    name, body = alerts.hooked()
    assert (name, body["entry"]["between"]) == ("conflict", ["ada", "bob"])
    push = alerts.phone.take()
    assert push["message"] == "Between ada and bob in list.txt"
    assert "list.txt" in server.api.get(push["subject"]["page"]).text
    assert f'href="{push["subject"]["page"]}"' in server.api.get("/events").text

    server.stop()
    server.start()
    assert len(scene.look()["conflicts"]) == 1
    scene.resolve()
    name, body = alerts.hooked()
    assert name == "conflict_cleared"
    assert body["entry"]["message"] == "ada and bob merge cleanly again in list.txt"
    assert alerts.were_all()
