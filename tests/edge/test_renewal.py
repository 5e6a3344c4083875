"""What an order asks for, and what follows a failed one."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import pairwise

import pytest

from conductor.edge import renewal
from conductor.edge.dns.providers import Record, provider_of
from conductor.edge.edge import Edge
from conductor.edge.orders import profile_for
from conductor.edge.proofs import Challenge
from conductor.session.state import now
from conductor.settings import AcmeSettings, Settings
from tests.support.edge.world import DIRECTORY, INTERNET
from tests.support.waiting import PATIENCE_S

pytestmark = pytest.mark.full


@pytest.mark.parametrize(
    ("name", "asked", "offered", "profile"),
    [
        ("192.0.2.1", "", ["classic", "shortlived"], "shortlived"),
        ("192.0.2.1", "", [], ""),
        ("192.0.2.1", "own", ["shortlived"], "own"),
        ("home.example.net", "", ["shortlived"], ""),
    ],
)
def test_an_address_is_ordered_short_lived_where_that_exists(name, asked, offered, profile):
    assert profile_for([name], asked, offered) == profile


def test_a_failed_order_is_tried_ever_more_rarely_until_it_works(world, tmp_path, monkeypatch):
    monkeypatch.setattr(renewal, "FIRST_RETRY", first := timedelta(seconds=0.2))
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "root.pem"))
    acme = {"domains": ["home.example.test"], "caDirectory": DIRECTORY, "challenge": "dns-01"}
    acme |= {"dnsProvider": "exec", "dnsEnv": {"EXEC_PATH": str(world.zone.script)}}
    acme |= {"dnsResolvers": [INTERNET]}
    edge = Edge(Settings.model_validate({"dataDir": tmp_path, "tls": {"acme": acme}}), None)
    tries = []

    def note():
        if edge.supply.error and not edge.supply.ordering:
            tries.append(now())

    edge.on_change.append(note)

    async def until(holds):
        async with asyncio.timeout(PATIENCE_S):
            while not holds():
                await asyncio.sleep(0.02)

    async def story():
        running = asyncio.create_task(edge.supply.run())
        await until(lambda: len(tries) >= 4)
        await asyncio.to_thread(world.start_pebble)
        await until(lambda: edge.supply.ready)
        running.cancel()

    with world.home.entered():
        run_aside(story)
    pauses = [later - earlier for earlier, later in pairwise(tries[:4])]
    assert [pause > 0.9 * first * 2**n for n, pause in enumerate(pauses)] == [True] * 3
    assert edge.supply.error is None


def test_a_script_in_raw_mode_gets_the_challenge_itself(world):
    variables = {"EXEC_PATH": str(world.zone.script), "EXEC_MODE": "RAW"}
    acme = {"domains": ["a.test"], "challenge": "dns-01", "dnsProvider": "exec"}
    provider = provider_of(AcmeSettings.model_validate(acme | {"dnsEnv": variables}))
    run_aside(lambda: provider.present(Record("", "", Challenge("a.test", "-t", "-t.key"))))
    assert world.zone.edits == [["present", "--", "a.test", "-t", "-t.key"]]


def run_aside(story):
    """On a thread of its own, since Playwright may be running a loop on this one."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(lambda: asyncio.run(story())).result()


def test_a_server_without_tls_imports_none_of_its_libraries():
    script = "import sys, conductor.server; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, env={}).split()
    assert {"acme", "aioice", "async_upnp_client", "cryptography.x509", "dns"} & {*loaded} == set()
