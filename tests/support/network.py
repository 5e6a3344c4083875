"""Machines of the test's own: network namespaces, joined by virtual cables. Needs `offline`."""

import ctypes
import shlex
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.offline import interfaces_up
from tests.support.waiting import eventually

_PATH = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}


class Machine:
    def __init__(self, ending):
        self._ending = ending
        self.pid = self._start(["unshare", "--net", "cat"], stdin=subprocess.PIPE).pid
        own = Path("/proc/self/ns/net").readlink()
        eventually(lambda: Path(f"/proc/{self.pid}/ns/net").readlink() != own)
        self.prefix = ["nsenter", f"--net=/proc/{self.pid}/ns/net"]
        self.run("ip link set lo up")

    def _start(self, command, **options):
        process = self._ending.enter_context(subprocess.Popen(command, env=_PATH, **options))
        self._ending.callback(process.kill)
        return process

    def start(self, line):
        return self._start([*self.prefix, *shlex.split(line)], stdout=subprocess.DEVNULL)

    def run(self, line):
        command = [*self.prefix, *shlex.split(line)]
        return subprocess.run(command, env=_PATH, check=True, capture_output=True, text=True).stdout

    @contextmanager
    def entered(self):
        """Sockets and threads that this thread makes meanwhile are on this machine for good."""
        setns = ctypes.CDLL(None).setns
        with (
            Path("/proc/thread-self/ns/net").open() as here,
            Path(f"/proc/{self.pid}/ns/net").open() as there,
        ):
            assert setns(there.fileno(), 0) == 0
            try:
                yield
            finally:
                assert setns(here.fileno(), 0) == 0

    def wrap(self, program, script):
        """Writes a script that runs the program on this machine, and returns its path."""
        script.write_text(f'#!/bin/sh\nexec {shlex.join([*self.prefix, program])} "$@"\n')
        script.chmod(0o755)
        return str(script)

    def drop(self, match):
        """Every packet that matches, in nft's words, whether it arrives here or passes through."""
        chain = f"chain c {{ type filter hook prerouting priority -300; {match} drop; }};"
        self.run(f"nft 'table inet blocked {{ {chain} }}'")

    def drop_nothing(self):
        self.run("nft delete table inet blocked")


class Network(ExitStack):
    """Two homes, 10.9.1.2 and 10.9.2.2, and between them the internet, a router at 10.9.0.1."""

    def __enter__(self):
        assert interfaces_up() == {"lo"}, "Run these with `make test-real`, which cuts the network."
        self.internet, self.host, self.guest = Machine(self), Machine(self), Machine(self)
        self.internet.run("ip address add 10.9.0.1/32 dev lo")
        self.internet.run("sh -c 'echo 1 > /proc/sys/net/ipv4/ip_forward'")
        for number, home in enumerate((self.host, self.guest), start=1):
            self.internet.run(f"ip link add home{number} type veth peer name eth0 netns {home.pid}")
            for machine, device, last in ((self.internet, f"home{number}", 1), (home, "eth0", 2)):
                machine.run(f"ip address add 10.9.{number}.{last}/24 dev {device}")
                machine.run(f"ip link set {device} up")
            home.run(f"ip route add default via 10.9.{number}.1")
        return self
