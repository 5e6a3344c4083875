"""Webhooks, delivered to a listener on loopback. Other addresses are judged without connecting."""

import asyncio
import hmac
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from conductor.hub import delivery
from conductor.hub.outbound import is_private
from tests.support.waiting import eventually
from tests.support.webhooks import Listener, webhook


@pytest.fixture
def listener():
    with Listener() as listener:
        yield listener


def test_a_delivery_is_signed_and_a_stalled_webhook_delays_no_other(new_server, listener):
    url, events = f"http://me:pass@{listener.host}/hook?key=k", ("attention", "exit_nonzero")
    webhooks = [webhook(f"http://{listener.host}/stalled", "status"), webhook(url, *events)]
    webhooks[1]["secret"] = "sesame"
    webhooks.append(webhook(f"http://{listener.host}/files", "file"))
    server = new_server(config={"webhooks": webhooks}).start()
    session = server.sh("sleep 99", name="api")
    server.notify(session, "--event", "file", "--op", "edit", "--path", "a.py")
    path, headers, body = listener.take()
    assert (path, headers["X-Conductor-Event"]) == ("/files", "file")
    assert json.loads(body)["entry"].items() >= {"op": "edit", "path": "a.py"}.items()
    server.notify(session, "--event", "progress")
    server.notify(session, "--state", "needs_input", "--message", "Look é")

    path, headers, body = listener.take()
    assert (path, headers["Authorization"]) == ("/hook?key=k", "Basic bWU6cGFzcw==")
    assert headers["X-Conductor-Event"] == "needs_input"
    assert (
        headers["X-Conductor-Signature"] == f"sha256={hmac.digest(b'sesame', body, 'sha256').hex()}"
    )
    event = json.loads(body)
    assert event["session"] == {"id": session, "name": "api", "agentId": "sh"}
    assert event["entry"] | {"at": 0} == {"at": 0, "type": "attention", "message": "Look é"}

    server.api.delete(f"/api/sessions/{session}")  # which is no failure
    failing = server.sh("exit 3")
    _, headers, body = listener.take()
    assert (headers["X-Conductor-Event"], json.loads(body)["sessionId"]) == (
        "exit_nonzero",
        failing,
    )

    shown = server.api.get("/api/integrations")
    assert shown.json()["webhooks"][1]["url"] == f"http://{listener.host}/hook"
    assert "sesame" not in shown.text


def test_a_redirect_is_not_followed_and_the_log_keeps_the_path_to_itself(new_server, listener):
    webhooks = json.dumps([webhook(f"http://{listener.host}/moved/secret", "status")])
    server = new_server(env={"CONDUCTOR_WEBHOOKS": webhooks}).start()
    server.sh("sleep 99")
    eventually(lambda: "webhooks[0] (127.0.0.1): it answered 307" in server.log.read_text())
    assert "X-Conductor-Signature" not in listener.take()[1]
    assert listener.requests.empty()
    assert "secret" not in server.log.read_text()


@pytest.mark.parametrize(
    "host", ["localhost", *(pytest.param(h, marks=pytest.mark.full) for h in ("[::1]", "0x7f.1"))]
)
def test_a_server_with_a_private_webhook_does_not_start(new_server, host):
    server = new_server(config={"webhooks": [{"url": f"http://{host}/", "events": ["done"]}]})
    result = server.run("serve", "--listen", "127.0.0.1:0")
    assert result.returncode == 1
    assert '"allowPrivate": true' in result.stderr


def test_the_address_is_judged_again_at_each_delivery(listener):
    post = delivery.post(f"http://{listener.host}/", b"{}", {}, allow_private=False)
    with ThreadPoolExecutor() as pool, pytest.raises(OSError, match="only private addresses"):
        pool.submit(asyncio.run, post).result()
    assert listener.requests.empty()


PRIVATE = """
    127.0.0.1 0.0.0.0 10.1.2.3 172.31.0.1 192.168.0.1 169.254.1.1 100.127.255.255
    :: ::1 fd00::1 fe80::1%eth0 ::192.0.2.1 ::ffff:10.0.0.1 ::ffff:0:10.0.0.1
    64:ff9b::10.0.0.1 64:ff9b:1::10.0.0.1 64:ff9b:1:c000:2:100:: 64:ff9b:1:0:100:0:c000:201
    2002:a00:1:: 2001:0:a00:1::3fff:fdfe 2001:0:c000:201::f5ff:fffe
"""
PUBLIC = """
    192.0.2.1 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:192.0.2.1 ::ffff:0:192.0.2.1
    64:ff9b::192.0.2.1 64:ff9b:1::192.0.2.1 2002:c000:201:: 2001:0:c000:201::3fff:fdfe
"""


def test_which_addresses_are_private():
    assert [address for address in PRIVATE.split() if not is_private(address)] == []
    assert [address for address in PUBLIC.split() if is_private(address)] == []
