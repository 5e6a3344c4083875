"""Forwarded headers and base paths."""

from secrets import token_hex

import httpx
import pytest

FORWARDED = {
    "X-Forwarded-Proto": "https",
    "X-Forwarded-Host": "proxy.example",
    "X-Forwarded-Prefix": "/agents",
}


def link(server, session, headers):
    return server.api.post(f"/api/sessions/{session}/links", json={"role": "view"}, headers=headers)


def test_unless_a_proxy_is_configured_its_headers_are_ignored(server):
    assert link(server, server.shell(), FORWARDED).json()["url"].startswith(f"{server.url}/join/")


def test_only_a_configured_proxy_is_believed(new_server):
    config = {"trustedProxies": ["127.0.0.0/31"], "allowedHosts": ["proxy.example"]}
    server = new_server(config=config).start()
    session = server.shell()
    assert (
        link(server, session, FORWARDED)
        .json()["url"]
        .startswith("https://proxy.example/agents/join/")
    )
    for name, code in {"Host": "host_not_allowed", "Prefix": "bad_prefix"}.items():
        refusal = link(server, session, FORWARDED | {f"X-Forwarded-{name}": "//evil.example"})
        assert refusal.json()["error"]["code"] == code

    def guess(through, forwarded_for):
        transport = httpx.HTTPTransport(local_address=through, verify=False)
        with httpx.Client(transport=transport, trust_env=False) as client:
            headers = {"Authorization": f"Bearer {token_hex()}", "X-Forwarded-For": forwarded_for}
            return client.get(f"{server.url}/api/sessions", headers=headers).status_code

    assert 429 in {guess("127.0.0.1", f"192.0.2.{n}, 198.51.100.1") for n in range(30)}
    assert guess("127.0.0.1", "198.51.100.2") == 401
    assert 429 in {guess("127.0.0.2", f"192.0.2.{n}") for n in range(30)}


@pytest.mark.full
def test_a_base_path_may_be_passed_on_or_taken_off(new_server):
    server = new_server(config={"basePath": "/agents/"}).start()
    for path in ("/api/health", "/agents/api/health", "/agents/static/mark.svg"):
        assert server.api.get(path).status_code == 200
    for path, page in {"/agents": "agents", "/agents/agents": "agents", "/yard": "yard"}.items():
        sent_to = server.request(None, "GET", path).headers["location"]
        assert sent_to == f"/agents/sign-in?next=%2Fagents%2F{page}"
    assert server.over_socket("GET", "/api/health")[0] == 200
