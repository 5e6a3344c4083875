from pathlib import Path

from tests.support.hosting import HOST_TOKEN, publish, register, visit
from tests.support.metrics import scrape
from tests.support.waiting import eventually

MANUAL = Path(__file__).parents[2] / "docs" / "operating.md"


def undocumented(figures):
    names = {key.split()[0] for key in figures if key.startswith("conductor_")}
    parts = ("_bucket", "_count", "_sum")
    return {name for name in names if not name.endswith(parts) and name not in MANUAL.read_text()}


def test_a_workbench_counts_by_route_and_names_nothing(server):
    before = scrape(server)
    session = server.agent(name="zq-name")
    server.view(session, server.link(session)["token"])
    server.submit(session, "run zq-command")
    server.question(session)
    for path in ("/api/sessions/zq-id?zq-query", "/zq-page/x/y/z", "/static/zq-file"):
        assert server.api.get(path).status_code == 404
    server.api.request("ZQ", "/api/health")
    figures = scrape(server)
    assert figures["conductor_sessions server running"] == 1
    assert figures["conductor_attention needs_input"] == figures["conductor_viewers"] == 1
    assert figures["conductor_websockets"] >= 1
    for key in (
        "conductor_http_requests_total GET /api/sessions/{session_id} 404",
        "conductor_http_requests_total POST /api/sessions 201",
        "conductor_events_total link",
    ):
        assert figures[key] == before.get(key, 0) + 1
    assert figures["process_resident_memory_bytes"] > 0
    assert [key for key in figures if "zq" in key.lower() or session in key] == []
    assert not undocumented(figures)


def test_a_switchyard_counts_its_hosts_and_what_it_relays(switchyard):
    eventually(lambda: scrape(switchyard)["conductor_switchyard_hosts"] == 0)
    before = scrape(switchyard)
    publish(host := register(switchyard, HOST_TOKEN), 0)
    viewer, head = visit(switchyard, host)
    host.socket.send(head + b"\x01123456789")
    viewer.sees("9")
    figures = scrape(switchyard)
    switchyard.close_viewers()
    grown = {"hosts": 1, "sessions": 1, "viewers": 1, "relayed_bytes_total": 10}
    for name, growth in grown.items():
        key = f"conductor_switchyard_{name}"
        assert figures[key] == before[key] + growth
    assert figures["conductor_switchyard_up database"] == 1
    assert not undocumented(figures)
    for token in (None, HOST_TOKEN):
        assert switchyard.request(token, "GET", "/metrics").status_code == 401


def test_the_metrics_token_opens_nothing_else_and_cannot_be_guessed_at(new_server):
    server = new_server(config={"metricsToken": "for-prometheus"}).start()
    assert server.request("for-prometheus", "GET", "/metrics").status_code == 200
    assert server.request("for-prometheus", "GET", "/api/sessions").status_code == 401
    for number in range(20):
        server.request(f"guess-{number}", "GET", "/metrics")
    assert server.request("for-prometheus", "GET", "/metrics").status_code == 429
