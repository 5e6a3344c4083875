"""Pairing codes, and the list of signed-in browsers."""

import random
from datetime import timedelta

import pytest
from sqlalchemy import create_engine

from conductor.auth import codes
from conductor.auth.devices import device_of
from conductor.auth.tokens import digest
from tests.store.test_database import upgrade
from tests.support.browsers import IPHONE, Browser

CHROME = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"


@pytest.mark.parametrize(
    ("user_agent", "device"),
    [
        (IPHONE, "Safari on iPhone"),
        (IPHONE.replace("Version", "CriOS"), "Chrome on iPhone"),
        (f"Mozilla/5.0 (Linux; Android 10; K) {CHROME}", "Chrome on Android"),
        (f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {CHROME} Edg/140.0.0.0", "Edge on Windows"),
        ("Mozilla/5.0 (Macintosh; rv:140.0) Gecko/20100101 Firefox/140.0", "Firefox on Mac"),
        ("curl/8.5.0", None),
    ],
)
def test_a_browser_is_named(user_agent, device):
    assert device_of(user_agent) == device


def test_a_code_works_once_however_it_is_typed_and_not_with_a_wrong_letter():
    chance, issued = random.Random(8), codes.Codes()
    ways = {"0": "0Oo", "1": "1Il", "-": ["-", " ", ""]}
    for _ in range(200):
        text, _ = issued.issue()
        assert not issued.redeem(text[:-1] + ("2" if text[-1] != "2" else "3"), None)
        typed = "".join(chance.choice(ways.get(c, c + c.lower())) for c in text)
        typed = chance.choice(["", " ", "https://example.com/sign-in#"]) + typed + "\r\n"
        assert [issued.redeem(typed, None), issued.redeem(text, None)] == [True, False]


def test_a_code_expires(monkeypatch):
    issued, later = codes.Codes(), codes.now() + timedelta(minutes=5, seconds=1)
    text, _ = issued.issue()
    monkeypatch.setattr(codes, "now", lambda: later)
    assert not issued.redeem(text, None)


def test_the_cookie_alone_gets_no_code_and_no_secret(new_server):
    hook = {"url": "http://127.0.0.1:1/hush", "events": ["handoff"], "secret": "hush"}
    config = {"webhooks": [hook | {"allowPrivate": True}], "hostTokens": ["hush"]}
    server = new_server(config=config | {"publicUrl": "https://me:hush@example.com"}).start()
    desk = Browser(server).sign_in()
    secrets = desk.pairing_code(), desk.headers.pop("X-Conductor-Key"), server.token, "hush"
    page = desk.settings()
    assert "https://example.com" in page
    assert [secret for secret in secrets if secret in page] == []
    for path in ("/settings/pair", "/settings/browsers/revoke-others", "/push/key", "/push/test"):
        assert desk.ask("POST", path).status_code == 401


def test_a_revoked_browser_is_cut_off_and_so_are_its_codes(server):
    desk = Browser(server).sign_in()
    phone = Browser(server).sign_in(code=desk.pairing_code())
    tab, spare = phone.tab(), phone.pairing_code()
    desk.ask("POST", "/settings/browsers/revoke-others")
    assert tab.closed()[0] == 4401
    assert len(desk.listed()) == 1
    assert Browser(server).ask("POST", "/sign-in", data={"code": spare}).status_code == 401


def test_a_sign_in_from_before_browsers_were_listed_goes_on(new_server):
    server = new_server(env={"CONDUCTOR_WORKBENCH_TOKEN": "chosen"})
    server.data.mkdir()
    engine = create_engine(f"sqlite:///{server.data}/conductor.db")
    with engine.begin() as connection:
        upgrade(connection, "0007")
        hashes = digest("cookie", "chosen"), digest("key", "chosen")
        connection.exec_driver_sql("INSERT INTO sign_ins VALUES ('old', ?, ?, datetime())", hashes)
    engine.dispose()
    newer, old = Browser(server.start(), "curl/8.5.0").sign_in(), Browser(server)
    cookie_name = newer.headers["Cookie"].partition("=")[0]
    old.headers |= {"Cookie": f"{cookie_name}=cookie", "X-Conductor-Key": "key"}
    assert "Safari on iPhone" not in newer.settings()
    assert old.ask("GET", "/api/sessions").status_code == 200
    server.stop()
    server.start()
    assert old.listed()[0] == "old"
    assert "Safari on iPhone" in newer.settings()
