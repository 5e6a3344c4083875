"""Orders from Pebble: each challenge, each DNS provider, renewal, and what goes wrong."""

import socket
import time

import pytest

from tests.support.edge.world import HOME, INTERNET, PUBLIC, STUN, reach, reach_when, settled
from tests.support.edge.zone import TOKEN
from tests.support.waiting import eventually

pytestmark = pytest.mark.full

NAME = "home.example.test"
AUTO = {"mode": "auto"}


def by_dns(world, provider, **changed):
    variables = {
        "exec": {"EXEC_PATH": str(world.zone.script)},
        "httpreq": {
            "HTTPREQ_ENDPOINT": world.zone.url,
            "HTTPREQ_USERNAME": "user",
            "HTTPREQ_PASSWORD": "secret",
        },
        "cloudflare": {
            "CLOUDFLARE_BASE_URL": f"{world.zone.url}/cloudflare",
            "CF_DNS_API_TOKEN": TOKEN,
        },
    }[provider]
    return {
        "domains": [NAME, f"*.{NAME}"],
        "challenge": "dns-01",
        "dnsProvider": provider,
        "dnsEnv": variables | changed,
        "dnsResolvers": [INTERNET],
    }


def test_several_names_by_tls_alpn_and_a_restart_orders_nothing(world):
    world.start_pebble()
    names = [NAME, "other.example.test"]
    server = world.conductor({"domains": names, "email": "me@example.test"}, reach=AUTO).start()
    assert settled(server)["url"] == f"https://{NAME}"
    before = world.served(PUBLIC, names[1])

    server.restart()
    assert reach(server)["tls"]["ready"]
    reach_when(server, lambda told: told["url"])
    assert world.served(PUBLIC, NAME) == before


def test_other_domains_are_ordered_under_the_same_account(world):
    world.start_pebble()
    server = world.conductor({"domains": [NAME]}, reach=AUTO).start()
    settled(server)
    account = (server.data / "tls/account-key.pem").read_bytes()
    server.env["CONDUCTOR_TLS_ACME_DOMAINS"] = "other.example.test"
    server.env["CONDUCTOR_TLS_ACME_EMAIL"] = "me@example.test"
    assert settled(server.restart())["url"] == "https://other.example.test"
    assert (server.data / "tls/account-key.pem").read_bytes() == account


def test_http_01_borrows_port_80_and_never_shows_the_workbench_there(world):
    world.start_pebble()
    acme = {"domains": [NAME], "challenge": "http-01"}
    server = world.conductor(acme, reach=AUTO | {"publicPort80": True})
    with world.zone.pause:
        server.start("--listen", ":8080")
        eventually(lambda: "dport 80" in world.router.machine.run("nft list ruleset"))
        assert world.get(f"http://{PUBLIC}/api/health").status_code == 404
    assert settled(server)["tls"]["lastError"] is None
    assert [*world.router.mappings] == [443]
    assert world.served(PUBLIC, NAME)


@pytest.mark.parametrize("challenge", ["http-01", "tls-alpn-01"])
def test_a_switchyard_on_a_public_machine(world, challenge):
    world.start_pebble()
    server = world.conductor(
        {"challenge": challenge},
        on=world.internet,
        tls={"listen": ":443"},
        env={"CONDUCTOR_REACH": "manual", "CONDUCTOR_TLS_ACME": "1"},
    ).start("--switchyard", "--listen", ":80")
    told = settled(server)
    assert told["url"] == f"https://{INTERNET}"
    assert f"certificate renews {told['tls']['renewAt'][:10]}" in world.get(told["url"]).text


@pytest.mark.parametrize("provider", ["exec", "httpreq", "cloudflare"])
def test_dns_01_waits_for_its_records_and_takes_them_down(world, provider):
    world.start_pebble()
    world.zone.unseen_for = 1
    server = world.conductor(by_dns(world, provider)).start()
    told = settled(server)
    assert (told["tls"]["lastError"], told["url"]) == (None, f"https://{NAME}:8443")
    assert sorted(told["tls"]["identifiers"]) == [f"*.{NAME}", NAME]
    assert [verb for verb, *_ in world.zone.edits] == ["present"] * 2 + ["cleanup"] * 2
    assert world.zone.texts(f"_acme-challenge.{NAME}.") == []
    assert "does not show" not in server.log.read_text()
    assert world.router.asked == []


def test_dns_01_follows_an_alias(world):
    world.start_pebble()
    world.zone.aliases[f"_acme-challenge.{NAME}."] = "proofs.example.test."
    assert settled(world.conductor(by_dns(world, "exec")).start())["tls"]["ready"]
    assert {name for _, name, _ in world.zone.edits} == {"proofs.example.test."}


@pytest.mark.parametrize(
    ("provider", "wrong", "words"),
    [
        ("cloudflare", {"CF_DNS_API_TOKEN": "hunter2"}, "Cloudflare answered 403: Invalid token."),
        ("cloudflare", {"CF_DNS_API_TOKEN": ""}, "needs CLOUDFLARE_DNS_API_TOKEN"),
        ("httpreq", {"HTTPREQ_PASSWORD": "hunter2"}, "answered /present with 401: Who are you?"),
        ("httpreq", {"HTTPREQ_ENDPOINT": f"http://{INTERNET}:1/hunter2"}, "connection refused"),
        ("exec", {"EXEC_PATH": "/bin/false"}, "`false present` exited with 1."),
        ("exec", {"EXEC_PATH": "/bin/true", "EXEC_PROPAGATION_TIMEOUT": "1"}, "dns-01 failed for"),
    ],
)
def test_a_providers_failure_is_told_without_its_secret(world, provider, wrong, words):
    world.start_pebble()
    server = world.conductor(by_dns(world, provider, **wrong)).start()
    assert words in settled(server)["tls"]["lastError"]
    assert words in server.log.read_text()
    assert "hunter2" not in server.log.read_text()


def test_it_renews_and_keeps_the_last_certificate_when_the_authority_goes(world):
    world.start_pebble(life_s=24)
    server = world.conductor({"domains": [NAME]}, reach=AUTO).start()
    first = settled(server)["tls"]["notAfter"]
    before = world.served(PUBLIC, NAME)
    reach_when(server, lambda told: told["tls"]["notAfter"] != first)
    renewed = world.served(PUBLIC, NAME)
    assert renewed["serialNumber"] != before["serialNumber"]

    world.pebble.kill()
    tls = reach_when(server, lambda told: told["tls"]["lastError"])["tls"]
    assert world.served(PUBLIC, NAME) == renewed
    assert tls["lastError"] == f"Cannot order from {INTERNET}: connection refused."
    assert tls["ready"]
    assert tls["renewAt"] > tls["notAfter"]  # the pause after a failure


def test_a_failed_challenge_is_told_and_every_handshake_refused(world):
    world.start_coturn()
    world.start_pebble()
    server = world.conductor({}, reach={"mode": "manual", "stunServer": STUN}).start()
    told = settled(server)
    assert told["tls"]["lastError"].startswith(f"tls-alpn-01 failed for {PUBLIC}: ")
    assert (told["url"], world.router.asked) == (None, [])
    with world.home.entered():
        session = server.shell()
        assert server.link(session)["url"].startswith(server.url)
        assert "tls-alpn-01 failed" in server.api.post(f"/sessions/{session}/share").text
        with socket.create_connection((HOME, 8443)) as client:
            assert client.recv(1) == b""
    doctor = server.run("doctor")
    assert (doctor.returncode, "FAIL tls         tls-alpn-01 failed" in doctor.stdout) == (1, True)


def test_an_authority_that_is_not_trusted(world):
    world.start_pebble()
    server = world.conductor({"domains": [NAME]}, env={"REQUESTS_CA_BUNDLE": ""}).start()
    assert "its certificate is not trusted" in settled(server)["tls"]["lastError"]


def test_a_silent_authority_does_not_hold_up_a_shutdown(world):
    with world.internet.entered(), socket.create_server((INTERNET, 14000)) as silent:
        server = world.conductor({"domains": [NAME]}).start()
        with silent.accept()[0]:
            began = time.monotonic()
            assert server.stop() == 0
            assert time.monotonic() - began < 15  # a request is given 30 s
