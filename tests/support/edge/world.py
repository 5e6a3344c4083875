"""A home behind a router, and an internet with Pebble, coturn and DNS. Needs `offline`."""

import json
from contextlib import ExitStack

import httpx

from tests.support.edge.certificates import Authority, served, trusting
from tests.support.edge.router import LAN, Router
from tests.support.edge.zone import Zone
from tests.support.network import Machine
from tests.support.offline import interfaces_up
from tests.support.server import CONDUCTOR, Server
from tests.support.waiting import PATIENCE_S, eventually

INTERNET, PUBLIC, HOME = "198.51.100.1", "198.51.100.7", "192.168.7.2"
STUN = f"stun:{INTERNET}:3478"
DIRECTORY = f"https://{INTERNET}:14000/dir"


class World(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def __enter__(self):
        assert interfaces_up() == {"lo"}, "Run these with `make test-real`, which cuts the network."
        self.internet, box, self.home = Machine(self), Machine(self), Machine(self)
        box.run("sh -c 'echo 1 > /proc/sys/net/ipv4/ip_forward'")
        for cable, near, machine, far in (
            ("wan", PUBLIC, self.internet, INTERNET),
            ("lan", LAN, self.home, HOME),
        ):
            box.run(f"ip link add {cable} type veth peer name eth0 netns {machine.pid}")
            for end, device, address in ((box, cable, near), (machine, "eth0", far)):
                end.run(
                    f"sh -c 'ip address add {address}/24 dev {device}; ip link set {device} up'"
                )
        self.home.run(f"ip route add default via {LAN}")
        self.router = Router(box, self, PUBLIC)
        self.zone = Zone(self.internet, self, INTERNET, self.folder)
        self.zone.home = PUBLIC
        self._authority = Authority()  # of Pebble's own HTTPS
        (self.folder / "root.pem").write_bytes(self._authority.root)
        return self

    def start_coturn(self):
        files = " ".join(f"--{n}={self.folder}/coturn.{n}" for n in ("pidfile", "db", "log-file"))
        self.internet.start(
            f"turnserver -n --stun-only --no-cli --no-tls --no-dtls -L {INTERNET} {files}"
        )
        eventually(lambda: ":3478" in self.internet.run("ss -uln"), "coturn")

    def start_pebble(self, life_s=6 * 86400):
        files = self._authority.write(self.folder, INTERNET)
        config = {
            "listenAddress": f"{INTERNET}:14000",
            "managementListenAddress": f"{INTERNET}:15000",
            "certificate": files["certFile"],
            "privateKey": files["keyFile"],
            "httpPort": 80,
            "tlsPort": 443,
            "certificateValidityPeriod": life_s,
        }
        (file := self.folder / "pebble.json").write_text(json.dumps({"pebble": config}))
        promptly = "PEBBLE_VA_NOSLEEP=1 PEBBLE_WFE_NONCEREJECT=0 PEBBLE_AUTHZREUSE=0"
        self.pebble = self.internet.start(
            f"env {promptly} pebble -config {file} -dnsserver {INTERNET}:53"
        )
        eventually(lambda: self.internet.run("ss -tln").count(f"{INTERNET}:1") == 2, "Pebble")
        root = self.get(f"https://{INTERNET}:15000/roots/0", trusting(self._authority.root))
        self.trust = trusting(root.content)

    def conductor(self, acme=None, *, on=None, env=None, tls=None, **config):
        """A server, at home unless told, not yet started. Only its socket is reached from here."""
        if acme is not None:
            config["tls"] = {"acme": {"caDirectory": DIRECTORY} | acme} | (tls or {})
        command = (on or self.home).wrap(CONDUCTOR, self.folder / "conductor")
        env = {"REQUESTS_CA_BUNDLE": str(self.folder / "root.pem")} | (env or {})
        return self.enter_context(Server(self.folder, config=config, env=env, command=command))

    def move_to(self, address):
        """The provider hands the router another address."""
        box = self.router.machine
        box.run(f"sh -c 'ip address flush dev wan; ip address add {address}/24 dev wan'")
        self.router.address = address

    def get(self, url, trust=None, **headers):
        """From the internet."""
        options = {"verify": trust or self.trust, "trust_env": False, "timeout": PATIENCE_S}
        with self.internet.entered():
            return httpx.get(url, headers=headers, **options)

    def served(self, address, name=None):
        with self.internet.entered():
            return served(self.trust, (address, 443), name)


def reach(server):
    return server.over_socket("GET", "/api/reach")[1]


def reach_when(server, holds):
    try:
        return eventually(lambda: holds(told := reach(server)) and told)
    except AssertionError:
        raise AssertionError(f"{reach(server)}\n{server.log.read_text()}") from None


def settled(server):
    """What it tells once an order has succeeded or failed."""
    return reach_when(server, lambda told: told["tls"]["ready"] or told["tls"]["lastError"])
