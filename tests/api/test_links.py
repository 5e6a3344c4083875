from datetime import datetime, timedelta

import pytest


def test_a_link_keeps_its_secret_in_the_fragment_and_lasts_two_hours(server):
    session = server.shell()
    link = server.link(session, label="for review")
    assert link["url"] == f"{server.url}/join/{link['id']}#{link['token']}"
    made, ends = (datetime.fromisoformat(link[key]) for key in ("createdAt", "expiresAt"))
    assert abs(ends - made - timedelta(hours=2)) < timedelta(seconds=1)
    assert server.api.get(f"/api/sessions/{session}/links").json() == {"links": [link]}
    assert server.link(session, ttlSeconds=0)["expiresAt"] is None


def test_a_view_link_can_neither_type_nor_resize(server):
    session = server.shell()
    guest = server.view(session, server.link(session)["token"], cols=50, rows=20)
    assert guest.welcome["role"] == "view"
    guest.type("echo typed\r")
    assert guest.expect("error")["code"] == "view_only"
    guest.control("resize", cols=50, rows=20, take=True)
    assert guest.expect("error")["code"] == "view_only"
    server.view(session).type("echo own''er\r")
    guest.sees("owner")
    assert "typed" not in server.screen(session)
    assert server.size(session) == (120, 32)


def test_a_control_link_types(server):
    session = server.shell()
    server.view(session, server.link(session, "control")["token"]).type("echo gu''est\r")
    server.shows(session, "guest")


def test_a_guest_is_not_told_the_path_or_the_arguments(server):
    session = server.shell()
    seen = server.request(server.link(session)["token"], "GET", f"/api/sessions/{session}").json()
    assert (seen["id"], seen["cwd"], seen["args"], seen["pid"]) == (session, None, None, None)


def test_revoking_disconnects_everyone_on_that_link_for_good(new_server):
    server = new_server().start()
    session = server.shell()
    link, other = server.link(session), server.link(session)
    guests = [server.view(session, link["token"]) for _ in range(2)]
    bystander = server.view(session, other["token"])

    assert server.api.delete(f"/api/sessions/{session}/links/{link['id']}").status_code == 204
    assert [guest.closed() for guest in guests] == [(4403, "link_revoked")] * 2
    bystander.sync()
    assert server.restart().connect(session).hello(link["token"]).closed() == (4403, "link_revoked")


def test_a_link_disconnects_its_guests_as_it_expires(server):
    session = server.shell()
    link = server.link(session, ttlSeconds=3, label="brief")
    assert server.view(session, link["token"]).closed() == (4403, "link_expired")
    assert server.api.get(f"/api/sessions/{session}/links").json() == {"links": []}
    assert "View link “brief” expired" in server.activity(session)


def test_a_session_that_ends_takes_its_links_with_it(server):
    session = server.sh("read x; echo farewell")
    link = server.link(session, "control")
    guest = server.view(session, link["token"])
    guest.type("\r")
    assert guest.closed() == (4403, "session_ended")
    assert guest.all("exit")[0]["exitCode"] == 0
    assert "farewell" in guest.text()
    assert server.request(link["token"], "GET", f"/api/sessions/{session}").status_code == 403
    assert server.api.get(f"/api/sessions/{session}/links").json() == {"links": []}
    made = server.api.post(f"/api/sessions/{session}/links", json={"role": "view"})
    assert made.status_code == 409


@pytest.mark.parametrize(
    "body",
    [{}, {"role": "admin"}, {"role": "view", "ttlSeconds": -1}, {"role": "view", "label": 7}],
)
def test_a_bad_link_is_refused(server, body):
    assert server.api.post(f"/api/sessions/{server.shell()}/links", json=body).status_code == 400


def test_links_are_limited(server):
    session = server.shell()
    for _ in range(100):
        server.link(session)
    assert (
        server.api.post(f"/api/sessions/{session}/links", json={"role": "view"}).status_code == 429
    )


@pytest.mark.parametrize(
    ("public_url", "headers", "base"),
    [
        ("http://localhost:1", {"Host": "192.0.2.7:8080"}, "http://192.0.2.7:8080"),
        ("https://agents.example/", {"Host": "192.0.2.7:8080"}, "https://agents.example"),
    ],
)
def test_the_base_of_a_link(new_server, public_url, headers, base):
    server = new_server(config={"publicUrl": public_url}).start()
    path = f"/api/sessions/{server.shell()}/links"
    link = server.api.post(path, json={"role": "view"}, headers=headers).json()
    assert link["url"].startswith(f"{base}/join/")


def test_unknown_links_do_not_lock_the_owner_out(server):
    tries = {server.request(f"guess{n}", "GET", "/api/join/x").status_code for n in range(25)}
    assert tries == {401}
    assert server.api.get("/api/sessions").status_code == 200
