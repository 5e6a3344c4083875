import stat

import pytest
from websockets.exceptions import InvalidStatus


def sign_in(server, browser, **form):
    return browser.post("/sign-in", data=form, headers={"Origin": server.url})


@pytest.fixture
def browser(server):
    with server.client() as client:
        client.key = sign_in(server, client, token=server.token).json()["key"]
        yield client


def cookie_header(browser):
    return {"Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items())}


def test_the_cookie_is_http_only_same_site_and_named_for_its_instance(server, new_server):
    cookies = []
    for each in (server, new_server().start()):
        with each.client() as browser:
            cookies.append(sign_in(each, browser, token=each.token).headers["set-cookie"])
    assert all("HttpOnly" in cookie and "SameSite=lax" in cookie for cookie in cookies)
    assert len({cookie.partition("=")[0] for cookie in cookies}) == 2


def test_the_cookie_alone_opens_pages_and_nothing_else(server, browser):
    session = server.shell()
    link = server.link(session, "control")
    page = browser.get(f"/sessions/{session}")
    assert page.status_code == 200
    assert not any(secret in page.text for secret in (browser.key, server.token, link["token"]))

    ours = {"Origin": server.url}
    assert browser.get(f"/api/sessions/{session}/links").status_code == 401
    assert browser.post(f"/sessions/{session}/share", headers=ours).status_code == 401
    assert browser.post("/sign-in", headers=ours).status_code == 401
    socket = server.connect(session, origin=server.url, additional_headers=cookie_header(browser))
    assert socket.hello("").closed() == (4401, "unauthorized")


def test_the_key_alone_opens_nothing(server, browser):
    headers = {"X-Conductor-Key": browser.key}
    assert server.request(None, "GET", "/api/sessions", headers=headers).status_code == 401


@pytest.mark.parametrize(
    ("origin", "status"), [("ours", 201), (None, 401), ("http://127.0.0.1:1", 403), ("null", 403)]
)
def test_a_write_needs_the_key_and_our_origin(server, browser, origin, status):
    headers = {"X-Conductor-Key": browser.key}
    if origin:
        headers["Origin"] = server.url if origin == "ours" else origin
    assert browser.post("/api/sign-in-codes", headers=headers).status_code == status


def test_a_websocket_needs_our_origin(server):
    with pytest.raises(InvalidStatus) as refused:
        server.connect("any", origin="http://127.0.0.1:1")
    assert b"allowedOrigins" in refused.value.response.body


def test_signing_out_ends_open_terminals(server, browser):
    options = {"origin": server.url, "additional_headers": cookie_header(browser)}
    viewer = server.connect(server.shell(), **options).hello("", key=browser.key)
    viewer.expect("ready")
    browser.post("/sign-out", headers={"Origin": server.url, "X-Conductor-Key": browser.key})
    assert viewer.closed() == (4401, "signed_out")
    assert browser.get("/yard", headers=options["additional_headers"]).status_code == 303


def test_a_code_signs_in_once(server):
    code = server.run("open", "--print").stdout.strip().partition("#")[2]
    with server.client() as browser:
        assert [sign_in(server, browser, code=code).status_code for _ in range(2)] == [200, 401]


def test_a_sign_in_outlasts_a_restart_but_not_a_new_token(new_server):
    server = new_server().start()
    token_file = server.data / "workbench-token"
    assert token_file.read_text().strip() == server.token
    assert stat.S_IMODE(token_file.stat().st_mode) == 0o600
    with server.client() as browser:
        sign_in(server, browser, token=server.token)
        server.restart()
        assert browser.get("/yard").status_code == 200

        server.env["CONDUCTOR_WORKBENCH_TOKEN"] = "chosen"
        server.restart()
        assert browser.get("/yard").headers["location"] == "/sign-in?next=%2Fyard"
    assert not token_file.exists()
    assert "workbenchToken" not in server.announced


def test_guessing_is_held_back_without_locking_out_links_or_codes(new_server):
    server = new_server().start()
    session = server.shell()
    link = server.link(session)
    with server.client() as browser:
        assert {sign_in(server, browser, token="stale").status_code for _ in range(30)} == {401}
        guesses = [sign_in(server, browser, token=f"guess{n}").status_code for n in range(25)]
        assert guesses == [401] * 19 + [429] * 6
        assert sign_in(server, browser, token=server.token).status_code == 429
        code = server.run("open", "--print").stdout.strip().partition("#")[2]
        assert sign_in(server, browser, code=code).status_code == 200
    assert server.view(session, link["token"]).text() == "$"
