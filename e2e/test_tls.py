"""The workbench over its own TLS listener."""

import pytest
from playwright.sync_api import expect

from e2e.workbench import Workbench, join, received, recorder
from tests.support.edge.certificates import Authority

pytestmark = pytest.mark.full


def test_both_listeners_keep_their_sign_in_and_links_are_https(new_server, new_browser, tmp_path):
    server = new_server(config={"tls": Authority().write(tmp_path, "127.0.0.1")}).start()
    session, base = recorder(server), f"https://{server.announced['tlsListen']}"
    context = new_browser(ignore_https_errors=True)
    plain, secure = (
        Workbench(context.new_page(), server),
        Workbench(context.new_page(), server, base),
    )
    for each in (plain, secure):
        each.sign_in()
    assert sorted(cookie["secure"] for cookie in context.cookies()) == [False, True]

    secure.go("/settings")
    expect(secure.page.locator("#browsers")).to_contain_text("this browser")
    (tmp_path / "chain.pem").unlink()
    expect(secure.page.locator("#edge .problem")).to_contain_text("Cannot read")

    plain.open(session)
    link = plain.share()
    assert link.startswith(f"{base}/join/")
    join(new_browser(ignore_https_errors=True), link)
    secure.open(session)
    secure.page.keyboard.type("hi.")
    assert received(server, session, ".") == b"hi"
