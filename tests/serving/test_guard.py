import re

import pytest

from conductor.paths import shipped
from conductor.serving.addresses import reach


def test_only_our_own_names_are_answered(new_server):
    settings = {"publicUrl": "https://agents.example", "allowedHosts": ["*.home.example"]}
    server = new_server(config=settings).start()
    ours = ["localhost:1", "192.0.2.7", "[::1]:80", "AGENTS.example.", "desk.home.example:8080"]
    for host in ours:
        assert server.api.get("/api/health", headers={"Host": host}).status_code == 200, host
    for host in ("rebound.example", "localhost.example", "127.0.0.1.example", "[", ""):
        response = server.api.get("/api/health", headers={"Host": host})
        assert response.status_code == 403, host
        assert "allowedHosts" in response.json()["error"]["message"]


def test_allowed_origins_may_connect(new_server):
    server = new_server(config={"allowedOrigins": ["localhost:*"]}).start()
    viewer = server.connect(server.shell(), origin="http://localhost:3000").hello(server.token)
    assert viewer.expect("welcome")["role"] == "control"


def test_an_allowed_origin_is_read_as_people_write_it(new_server):
    written = {"https://Home.example/": "https://home.example", "[::1]:*": "http://[::1]:3000"}
    for_guests = {"https://Guest.example/": "https://guest.example"}
    config = {"allowedOrigins": [*written], "switchyard": {"allowedOrigins": [*for_guests]}}
    server = new_server(config=config).start()
    for origin in (written | for_guests).values():
        assert server.connect("", path="/ws/join", origin=origin).socket.response.status_code == 101


def test_pages_allow_no_script_but_our_files(server):
    policy = server.api.get("/sign-in").headers["content-security-policy"]
    assert "script-src 'self';" in policy
    assert "frame-ancestors 'none'" in policy
    for template in (shipped("web") / "templates").rglob("*.html"):
        assert not re.search(r"<script(?![^>]* src=)| on\w+=|hx-on", template.read_text()), template


@pytest.mark.parametrize(
    ("base", "expected"),
    [
        ("http://localhost:8080", "computer"),
        ("http://[::1]:8080", "computer"),
        ("http://192.168.1.20:8080", "network"),
        ("http://100.100.1.1", "network"),
        ("http://desk.local", "network"),
        ("https://agents.example", "internet"),
    ],
)
def test_whom_a_link_reaches(base, expected):
    assert reach(base) == expected
