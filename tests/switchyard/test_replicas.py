"""Replicas of one switchyard, with a real PostgreSQL and a real Redis."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed

from conductor.transport.keys import HostKey
from tests.support.hosting import HOST_TOKEN, publish, published, publishing, register, visit
from tests.support.metrics import scrape
from tests.support.replicas import Balancer, Postgres, Redis, Yard, free_port, reports, status
from tests.support.waiting import PATIENCE_S, eventually


@pytest.fixture
def yard(tmp_path):
    with Postgres() as database, Redis() as broker, Yard(tmp_path, database, broker) as yard:
        yield yard
    for log in tmp_path.glob("*/server-output.txt"):
        assert "zq-pass" not in log.read_text()


def revocations(yard):
    return yard.database.ask("SELECT count(*) FROM switchyard_links WHERE revoked")[0][0]


def carries(host, viewer, head):
    viewer.socket.send(b"in")
    while (frame := host.socket.recv(PATIENCE_S)).startswith(b"\x03"):
        pass
    host.socket.send(head + b"out")
    return (frame, viewer.socket.recv(PATIENCE_S)) == (head + b"in", b"out")


def hosting(replica, *seen_by, **options):
    publish(host := register(replica, HOST_TOKEN, **options), 0)
    for other in seen_by:
        published(other, 1)
    return host


@pytest.mark.real
@pytest.mark.timeout(240)
def test_a_session_outlasts_the_broker_and_a_replica_and_a_revocation_outlasts_its_host(
    yard, new_server, guests
):
    one, two = yard.pair()
    balancer = yard.enter_context(Balancer(one, two))
    server = publishing(new_server, balancer.url).start()
    link = server.link(session := server.agent(), "control")

    def come(replica):
        return guests(link["url"].replace(balancer.url, replica.url))

    def types(replica, words):
        guest = come(replica).enter(f"/ws/sessions/{session}")
        guest.type(f"{words}\r")
        guest.sees(f"took '{words}'")
        return guest

    published(two, 1)
    assert [scrape(each)["conductor_switchyard_hosts"] for each in (one, two)] == [1, 0]
    near, far = types(one, "near"), types(two, "far")
    reports(two, hosts=1, sessions=1, viewers=2)

    yard.broker.stop()
    assert far.closed() == (4503, "host_away")
    eventually(lambda: f"127.0.0.1:{yard.broker.port}" in "".join(status(one)["problems"]))
    near.type("meanwhile\r")
    near.sees("took 'meanwhile'")
    yard.broker.start()
    reports(two, sessions=1, problems=[])
    far = types(two, "again")

    one.kill()
    assert far.closed() == (4503, "host_away")
    reports(two, replicas=1, sessions=1)
    moved = types(balancer, "moved")
    reports(one.start(), replicas=2, sessions=1)
    far = types(one, "back")

    server.api.delete(f"/api/sessions/{session}/links/{link['id']}").raise_for_status()
    for guest in (moved, far):
        guest.expect("error", code="link_revoked")
    eventually(lambda: revocations(yard))
    server.api.post("/api/shutdown", json={"sessions": True})
    server.wait()
    for replica in (one, two):
        published(replica, 0)
        assert come(replica).closed() == (4403, "link_revoked")
    tables = yard.database.tables()
    assert tables.keys() == {"switchyard_links", "switchyard_version"}
    assert link["token"] not in str(tables)


@pytest.mark.full
def test_limits_hold_over_all_replicas(yard):
    limits = {"openHosts": True, "openHostSessions": 2, "openHostRegistrationsPerMinute": 3}
    one, two = yard.pair(limits, maxViewersPerSession=1)
    first, second = register(one), register(two)
    assert publish(first, 0) == publish(first, 1) == "published"
    published(two, 2)
    assert publish(second, 0) == "too_many_sessions"
    first.control("withdraw", id=f"{1:08x}")
    assert publish(first, 2) == "published"
    first.control("withdraw", id=f"{2:08x}")

    for replica in (one, two, one, two, one):
        visit(replica, first)
    reports(two, viewers=5, sessions=1)  # which came with a beat, and so what was used has come too
    assert publish(second, 0) == "too_many_registrations"
    turned_away = two.connect(f"{first.id}.{0:08x}", path="/ws/relay/")
    assert turned_away.closed() == (4429, "too_many_viewers")
    assert scrape(one)["conductor_switchyard_refusals_total too_many_viewers"] == 1


@pytest.mark.full
def test_the_operator_follows_and_ends_a_publication_at_any_replica(yard):
    one, two = yard.pair()
    host = hosting(one, two, machine="laptop")
    viewer, _ = visit(two, host)
    eventually(lambda: published(two, 1)[0]["viewers"] == 1)
    assert published(two, 1) == published(one, 1)
    with two.api.stream("GET", "/api/events") as stream:
        lines = stream.iter_lines()
        next(lines)
        host.control("publish", id="0" * 8, facts={"name": "x", "state": "done"})
        event = next(line for line in lines if line.startswith("data:"))
    assert json.loads(event[5:])["entry"]["state"] == "done"
    two.api.delete(f"/api/sessions/{host.id}.{0:08x}").raise_for_status()
    host.expect("unpublished", id="0" * 8)
    assert viewer.closed() == (4503, "not_published")
    published(one, 0)


@pytest.mark.full
def test_a_host_that_connects_again_elsewhere_leaves_no_trace_behind(yard):
    (one, two), key = yard.pair(), HostKey()
    stale = hosting(one, two, key=key)
    fresh = hosting(two, key=key)
    assert stale.closed() == (4409, "replaced")
    for replica in (one, two):
        reports(replica, hosts=1, sessions=1)
        assert carries(fresh, *visit(replica, fresh))
    apart = yard.replica("apart", brokerUrl=f"{yard.broker.url}/1").start()
    reports(yard.replica("three").start(), replicas=3, sessions=1)
    assert (status(apart)["replicas"], status(apart)["sessions"]) == (1, 0)


@pytest.mark.full
def test_a_flood_crosses_whole_and_a_viewer_that_never_reads_holds_up_no_other(yard):
    one, two = yard.pair()
    host = hosting(one, two)
    (viewer, head), (_never_reads, flooded) = visit(two, host), visit(two, host)
    frames = [number.to_bytes(4) * 15_000 for number in range(200)]
    for frame in frames:
        host.socket.send(head + frame)
    assert [viewer.socket.recv(PATIENCE_S) for _ in frames] == frames

    enough = threading.Event()

    def flood():
        with suppress(ConnectionClosed):
            while not enough.is_set():
                host.socket.send(flooded + bytes(60_000))

    (thread := threading.Thread(target=flood)).start()
    try:
        host.expect("close", code="too_slow")
    finally:
        enough.set()
        thread.join()
    assert carries(host, viewer, head)


@pytest.mark.full
@pytest.mark.parametrize("frozen", ["replica", "broker"])
def test_what_falls_silent_is_given_up_and_taken_back(yard, frozen):
    one, two = yard.pair()
    host = hosting(one, two)
    viewer, _ = visit(two, host)
    process = (one if frozen == "replica" else yard.broker).process
    process.send_signal(signal.SIGSTOP)
    try:
        assert viewer.closed() == (4503, "host_away")
        reports(two, replicas=1, sessions=0)
        if frozen == "broker":
            eventually(lambda: "silent for 10 s" in two.log.read_text())
    finally:
        process.send_signal(signal.SIGCONT)
    for replica in (one, two):
        reports(replica, replicas=2, sessions=1, problems=[])
    assert carries(host, *visit(two, host))


@pytest.mark.full
def test_while_the_database_is_away_guests_come_and_no_revocation_is_lost(yard):
    one, two = yard.pair()
    yard.database.stop()
    host = hosting(one, two)
    host.control("link", id="0" * 8, tag="0" * 32, revoked=True)
    assert carries(host, *visit(two, host))
    eventually(lambda: "Connection refused" in "".join(status(one)["problems"]))
    assert scrape(one)["conductor_switchyard_up database"] == 0
    host.drop()
    yard.database.start()
    eventually(lambda: revocations(yard))
    reports(two, hosts=0, problems=[])
    guest = two.connect(f"{host.id}.{0:08x}?link={0:032x}", path="/ws/relay/")
    assert guest.closed() == (4403, "link_revoked")
    assert "is back" in one.log.read_text()


@pytest.mark.full
def test_replicas_that_start_together_share_a_database_with_other_programs(yard):
    yard.database.ask("CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num")
    with ThreadPoolExecutor() as threads:
        replicas = [*threads.map(lambda each: each.start(), [*map(yard.replica, "abc")])]
    for replica in replicas:
        reports(replica, replicas=3)
    assert yard.database.tables()["alembic_version"] == [("theirs",)]
    assert replicas[0].stop() == 0
    reports(replicas[1], replicas=2)


@pytest.mark.full
@pytest.mark.timeout(240)
def test_it_does_not_start_with_what_it_cannot_use_and_says_why(yard):
    def refusal(**config):
        result = yard.replica("refused", **config).run("serve", "--listen", "127.0.0.1:0")
        assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
        assert "zq-" not in result.stderr
        return result.stderr

    for setting, service in {"databaseUrl": yard.database, "brokerUrl": yard.broker}.items():
        nowhere = str(free_port())
        words = refusal(**{setting: service.url.replace(str(service.port), nowhere)})
        assert f"Cannot use the {setting.removesuffix('Url')} at" in words
        assert nowhere in words
        assert "refused" in words
        assert "password" in refusal(**{setting: service.url.replace("zq-pass", "zq-wrong")})
        assert "percent-encoded" in refusal(**{setting: service.url.replace("%40", "@")})
        assert "nonsense" in refusal(**{setting: f"{service.url}?nonsense=1"})
    assert 'needs "databaseUrl"' in refusal(databaseUrl=None)
    assert "are for `conductor switchyard`" in refusal(switchyard={})

    yard.database.ask("UPDATE switchyard_version SET version_num = 'later'")
    before = yard.database.tables()
    assert "written by a newer Conductor" in refusal()
    assert yard.database.tables() == before
