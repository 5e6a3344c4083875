"""STUN and the router."""

import asyncio
from datetime import timedelta

import pytest

from conductor.edge.reach import Reach
from conductor.session.state import now
from conductor.settings import Address, Settings
from tests.support.edge.router import LAN
from tests.support.edge.world import HOME, PUBLIC, STUN, reach, reach_when
from tests.support.waiting import eventually, finished

pytestmark = pytest.mark.full

OFTEN = {"mode": "auto", "interval": "1s"}


def error_of(server):
    return reach_when(server, lambda told: told["lastError"])["lastError"]


def test_nothing_is_mapped_without_a_tls_listener(world):
    server = world.conductor(reach=OFTEN).start("--listen", ":8080")
    assert reach_when(server, lambda told: told["checkedAt"])["address"] == PUBLIC
    assert world.router.mappings == {}


def test_no_order_is_made_until_the_router_maps(world):
    world.router.upnp = False
    world.start_pebble()
    server = world.conductor({"domains": ["home.example.test"]}, reach=OFTEN).start()
    assert error_of(server).startswith("No router answered UPnP.")
    assert "note reach       No router answered" in server.run("doctor").stdout
    assert reach(server)["tls"]["lastError"] is None

    world.router.taken, world.router.upnp = {443}, True
    reach_when(server, lambda told: "port 443: it leads elsewhere already" in told["lastError"])

    world.router.only_permanent, world.router.taken = True, set()
    told = reach_when(server, lambda told: told["url"])
    assert (told["lastError"], told["mapping"]["to"]) == (None, f"{HOME}:8443")


def test_a_router_that_forgets_is_told_again(world):
    world.conductor({}, reach=OFTEN | {"publicPort": 4443}).start()
    for _ in range(2):
        eventually(lambda: world.router.mappings.pop(4443, None))


def at_home(world, story):
    """Runs it with a Reach of this process, which checks only every half hour."""
    settings = Settings.model_validate({"reach": {"mode": "auto", "interval": "30m"}})
    with world.home.entered():
        finished(story(Reach(settings, world.folder, Address("0.0.0.0", 8443), lambda: None)))


def test_the_port_follows_this_machine_to_another_address_at_home(world):
    async def story(ours):
        await ours.check()
        assert world.router.mappings == {443: f"{HOME}:8443"}
        world.home.run(
            "sh -c 'ip address flush dev eth0; ip address add 192.168.7.3/24 dev eth0; "
            f"ip route add default via {LAN}'"
        )
        await ours.check()
        assert (ours.error, world.router.mappings) == (None, {443: "192.168.7.3:8443"})

    at_home(world, story)


def test_a_lease_that_ran_out_during_sleep_is_renewed_on_waking(world, monkeypatch):
    monkeypatch.setattr("conductor.edge.reach.CLOCK_CHECK_S", 0.05)

    async def story(ours):
        running = asyncio.create_task(ours.run())
        await asyncio.to_thread(eventually, lambda: ours.checked_at)
        world.router.mappings.clear()
        monkeypatch.setattr("conductor.edge.reach.now", lambda: now() + timedelta(hours=8))
        await asyncio.to_thread(eventually, lambda: ours.is_open)
        assert world.router.mappings == {443: f"{HOME}:8443"}
        running.cancel()

    at_home(world, story)


@pytest.mark.parametrize("stun", [{}, {"stunServer": STUN}], ids=["alone", "with STUN"])
def test_a_second_nat_is_named_and_nothing_is_mapped(world, stun):
    world.start_coturn()
    world.router.address = "100.64.3.4"
    server = world.conductor({}, reach=OFTEN | stun).start()
    assert "100.64.3.4, is not the public one" in error_of(server)
    assert world.router.mappings == {}


def test_a_listener_on_loopback_cannot_be_mapped(world):
    server = world.conductor({}, tls={"listen": "127.0.0.1:8443"}, reach=OFTEN).start()
    assert error_of(server) == "A router cannot lead to 127.0.0.1:8443. Set tls.listen to :8443."


@pytest.mark.parametrize(
    ("stun", "words"),
    [({}, "Set reach.stunServer."), ({"stunServer": STUN}, f"{STUN}: connection refused.")],
)
def test_no_way_to_learn_the_address(world, stun, words):
    assert error_of(world.conductor({}, reach={"mode": "manual"} | stun).start()).endswith(words)


def test_a_change_of_address_is_noticed_across_a_restart(world):
    server = world.conductor(reach={"mode": "auto"}).start()
    reach_when(server, lambda told: told["checkedAt"])
    server.stop()
    world.move_to("198.51.100.9")
    told = reach_when(server.start(), lambda told: told["checkedAt"])
    assert (told["address"], told["previousAddress"]) == ("198.51.100.9", PUBLIC)


def test_a_server_that_a_command_starts_stays_on_loopback(world):
    server = world.conductor({}, reach=OFTEN)
    assert server.run("open", "--print").returncode == 0
    assert (reach(server)["mode"], reach(server)["tls"], world.router.asked) == ("off", None, [])
