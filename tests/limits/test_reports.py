"""The limits on what agents report, and on passing it on."""

import json
import os
import socket
import subprocess
from functools import partial
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from conductor.hub.events import Event
from conductor.hub.webhooks import Sender
from conductor.session.state import Activity
from conductor.settings import Settings
from conductor.terminal.intake import Allowances
from tests.support.browsers import Browser
from tests.support.limits import Trials, capped, complaint, newest, refused, text_of, waited, within
from tests.support.push import PRIVATE_PUSH, Mailbox
from tests.support.waiting import eventually

trial = Trials()


@pytest.fixture
def report(server, session):
    token = server.variables(session)["CONDUCTOR_NOTIFY_TOKEN"]

    def report(route="events", **fields):
        return complaint(
            server.request(token, "POST", f"/api/sessions/{session}/{route}", json=fields)
        )

    return report


@trial(capped, "A report's message", "reports.MAX_MESSAGE_CHARS")
def message(server, session, report, n):
    before = len(server.entries(session, "progress"))
    assert report(event="progress", message="é" * n) == ""
    return len(eventually(lambda: server.entries(session, "progress")[before:])[0]["message"])


def reads(*paths):
    return [{"op": "read", "path": path} for path in paths]


def reads_of_size(n):
    """Under /, since the server makes each path absolute."""
    files = reads(*(f"/{number}".ljust(3000, "x") for number in range(9)))
    return [*files, *reads("/".ljust(n - len(json.dumps([*files, *reads("")])), "y"))]


REPORTS = {
    "A report's URL": ("MAX_URL_BYTES", lambda n: {"event": "artifact", "url": text_of(n)}),
    "A report's choices": ("MAX_CHOICES", lambda n: {"choices": [*map(str, range(n))]}),
    "A choice": ("MAX_CHOICE_BYTES", lambda n: {"choices": [text_of(n)]}),
    "Files in one report": (
        "MAX_FILES",
        lambda n: {"event": "file", "files": reads(*map(str, range(n)))},
    ),
    "Those files together, as JSON": (
        "MAX_FILES_BYTES",
        lambda n: {"event": "file", "files": reads_of_size(n)},
    ),
    "A reported path": (
        "MAX_PATH_BYTES",
        lambda n: {"event": "file", "files": reads("/".ljust(n, "x"))},
    ),
}


def reporting(fields, server, report, n):
    if "choices" in (told := fields(n)):
        return report("attention", state="needs_input", **told)
    return report(**told)


for what, (constant, fields) in REPORTS.items():
    trial(refused, what, f"reports.{constant}", partial(reporting, fields))


def granted(allowances, n):
    return sum(allowances.take({"event": "progress"}) for _ in range(n))


@trial(capped, "Reports of one kind in a burst", "terminal.intake.BURST")
def burst(clock, n):
    return granted(Allowances(lambda: clock.now), n)


@trial(capped, "Reports of one kind a second", "terminal.intake.PER_SECOND")
def rate(clock, n):
    granted(allowances := Allowances(lambda: clock.now), 1000)
    clock.now += 1
    return granted(allowances, n)


def until_taken(report, **fields):
    eventually(lambda: report(**fields) == "")


@trial(newest, "Activity kept for a session", "session.backlog.MAX_ENTRIES", full=True)
def activity(server, folder, n):
    """Notifications, each after the last has been taken, since a flood of them is thinned."""
    os.mkfifo(pipe := folder / f"output-{n}")
    session = server.sh(f"cat {pipe}; cat")
    with pipe.open("w", buffering=1) as output:
        for number in range(n):
            print(f"\x1b]9;n{number}\a", file=output)
            eventually(lambda last=f"n{number}": last in server.activity(session))
    return (int(words[1:]) for words in server.activity(session))


@trial(newest, "Its entries of files, beside those", "session.backlog.MAX_FILE_ENTRIES", full=True)
def file_entries(server, session, report, n):
    def kept():
        return [int(entry["path"].split("-")[1]) for entry in server.entries(session, "file")]

    for number in range(n):
        until_taken(report, event="file", op="write", path=f"{n}-{number}")
    eventually(lambda: kept()[-1:] == [n - 1])
    return kept()


def in_settings(**given):
    try:
        Settings.model_validate(given)
    except ValidationError as error:
        return error.errors()[0]["msg"]
    return ""


def webhook(url="https://a.test/"):
    return {"url": url, "events": ["progress"]}


trial(refused, "Webhooks", "", lambda n: in_settings(webhooks=[webhook()] * n))
trial(
    refused,
    "A webhook's URL",
    "settings.MAX_WEBHOOK_URL_BYTES",
    lambda n: in_settings(webhooks=[webhook("https://a.test/".ljust(n, "a"))]),
)
trial(
    refused,
    "A duration in a setting",
    "settings.MAX_DURATION",
    lambda n: in_settings(exitedRetention=f"{n}s").replace("3650d", "3650 days"),
)


@trial(newest, "Events that wait for one webhook", "hub.webhooks.MAX_QUEUED")
def queued(n):
    sender = Sender(0, Settings.model_validate({"webhooks": [webhook()]}).webhooks[0])
    for number in range(n):
        sender.offer(Event(number, "s", "name", "sh", Activity("progress", str(number))))
    return (int(json.loads(body)["entry"]["message"]) for _, body in sender._queue)


@pytest.fixture
def deaf(new_server):
    """A server, and the address of a service that never answers it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        hook = {"url": url, "events": ["exit_nonzero"], "allowPrivate": True}
        yield SimpleNamespace(
            server=new_server(config=PRIVATE_PUSH | {"webhooks": [hook]}).start(), url=url
        )


@trial(waited, "A webhook's delivery", "hub.webhooks.TIMEOUT_S", full=True)
def delivery(deaf, n):
    deaf.server.sh("exit 1")
    eventually(lambda: f"no answer within {n} s" in deaf.server.log.read_text())


@trial(refused, "A push address", "pages.push.MAX_ENDPOINT_CHARS", full=True)
def push_address(deaf, n):
    mailbox = Mailbox(deaf.url, "/".ljust(n - len(deaf.url), "a"))
    (browser := Browser(deaf.server).sign_in()).ask("POST", "/push/key")
    answer = browser.ask("PUT", "/push", json=mailbox.subscription | {"events": []})
    return "" if answer.is_success else answer.text


@trial(waited, "A push's delivery", "hub.push.courier.TIMEOUT_S", full=True)
def push(deaf, n):
    (browser := Browser(deaf.server).sign_in()).subscribe(Mailbox(deaf.url, "/a"))
    assert f"{n} s" in browser.ask("POST", "/push/test").text


@trial(refused, "Entries of `iceServers`")
def ice_servers(n):
    return in_settings(iceServers=["stun:a.test"] * n)


@trial(within, "A hook's payload", "cli.payload.MAX_PAYLOAD_BYTES", full=True)
def payload(server, session, n):
    """Its last byte ends the JSON."""
    told = {"hook_event_name": "PermissionDenied", "tool_name": str(n)}
    text = json.dumps(told).encode()[:-1].ljust(n - 1) + b"}"
    (file := server.home / "payload").write_bytes(text)
    with file.open("rb") as stdin:
        hook = [server.command, "notify", "--hook", "claude"]
        subprocess.run(hook, stdin=stdin, env=server.variables(session), check=True)
    server.notify(session, "--event", "progress", "--message", f"after {n}")
    eventually(lambda: f"after {n}" in server.activity(session))
    return str(n) in server.activity(session)


test_at_the_limit_and_one_over = trial.as_test()
