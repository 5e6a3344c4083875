"""From a machine behind a router to a link that works from the internet."""

import stat
from datetime import datetime, timedelta

import pytest

from tests.support.edge.world import HOME, PUBLIC, STUN, reach_when, settled

pytestmark = pytest.mark.real

MOVED = "198.51.100.8"


def test_a_home_gets_a_certificate_for_its_address_and_another_when_that_changes(world):
    world.start_coturn()
    world.start_pebble()
    server = world.conductor(
        {}, reach={"mode": "auto", "interval": "1s"}, iceServers=[STUN]
    ).start()
    script = {"agentId": "sh", "args": ["read x"]}
    session = server.over_socket("POST", "/api/sessions", script)[1]["id"]

    told = settled(server)
    assert (told["tls"]["lastError"], told["tls"]["identifiers"]) == (None, [PUBLIC])
    assert world.router.mappings == {443: f"{HOME}:8443"}
    ends, renews = (datetime.fromisoformat(told["tls"][key]) for key in ("notAfter", "renewAt"))
    assert abs(ends - renews - timedelta(days=2)) < timedelta(minutes=1)
    kept = [*(server.data / "tls").iterdir()]
    assert [stat.S_IMODE(file.stat().st_mode) for file in kept] == [0o600] * 3

    link = server.over_socket("POST", f"/api/sessions/{session}/links", {"role": "view"})[1]
    assert link["url"].startswith(f"https://{PUBLIC}/join/")
    assert world.get(link["url"]).status_code == 200

    world.move_to(MOVED)
    told = reach_when(server, lambda told: told["url"] == f"https://{MOVED}")
    assert told["previousAddress"] == PUBLIC
    with world.home.entered():
        dialog = server.api.post(f"/sessions/{session}/share").text
    assert f"lead to {PUBLIC}, and no longer work" in dialog
    shown = world.get(
        f"{told['url']}/api/sessions/{session}", authorization=f"Bearer {link['token']}"
    )
    assert shown.json()["status"] == "running"

    server.over_socket("POST", "/api/shutdown", {"sessions": True})
    server.wait()
    assert world.router.mappings == {}
