"""The edge of one server: its parts, and the HTTPS addresses that they add up to."""

import asyncio
import socket
from collections.abc import Callable
from ipaddress import ip_address

from conductor.background import spawn
from conductor.edge.listener import Application, Listener
from conductor.edge.proofs import Proofs
from conductor.edge.reach import Reach, Whereabouts
from conductor.edge.supply import Supply
from conductor.paths import DataDir
from conductor.settings import Address, ReachSettings, Settings, TlsSettings

STOP_S = 5  # to give back ports and take down DNS records


def without_edge(settings: Settings) -> Settings:
    """For a server that a command started, which is to be on loopback alone."""
    nothing = {"tls": TlsSettings.model_validate({}), "reach": ReachSettings.model_validate({})}
    return settings.model_copy(update=nothing)


class Edge:
    def __init__(self, settings: Settings, listening: socket.socket | None) -> None:
        self.on_change: list[Callable[[], None]] = []
        self.listening = Address(*listening.getsockname()[:2]) if listening else None
        self.proofs = Proofs()
        self._socket = listening
        self._tls = settings.tls
        self._folder = DataDir(settings.data_dir).tls
        self.reach = Reach(settings, self._folder, self.listening, self._announce)
        self.supply = self._supply()
        self._tasks: list[asyncio.Task[None]] = []

    @property
    def names(self) -> list[str]:
        """Those that the server is, or is about to be, certified for."""
        held = self.supply.certificate if self.supply else None
        ordered = self._tls.acme.domains if self._tls.acme.enabled else []
        return list(dict.fromkeys([*ordered, *(held.names if held else ())]))

    @property
    def urls(self) -> list[str]:
        """Where HTTPS works now."""
        if not (self.listening and self.supply and self.supply.ready and self.reach.is_open):
            return []
        hosts = [name for name in self.names if "*" not in name]
        if self._tls.acme.for_public_address and not self.reach.address:
            return []  # the certificate on disk may be for an address that is now another's
        port = self.reach.settings.public_port if self._is_forwarded() else self.listening.port
        if ip_address(self.listening.host).is_loopback and not self._is_forwarded():
            hosts = [host for host in hosts if host in ("localhost", self.listening.host)]
        return [f"https://{Address(host, port)}".removesuffix(":443") for host in hosts]

    @property
    def obstacle(self) -> str:
        """Why a TLS listener has no address, in sentences."""
        assert self.supply
        if self.reach.error and not (self.reach.is_open and self.reach.address):
            return self.reach.error
        if not self.supply.ready:
            return self.supply.error or "The certificate is on its way."
        if self.reach.settings.mode != "off" and not self.reach.checked_at:
            return "The public address is being looked up."
        return (
            f"The certificate names no host that leads to {self.listening}. "
            "Open the workbench over HTTPS, or set publicUrl."
        )

    @property
    def move(self) -> Whereabouts | None:
        """The last change of the public address, if links are made on that address."""
        last = self.reach.whereabouts
        return last if last and last.previous and self._tls.acme.for_public_address else None

    async def start(self, application: Application) -> None:
        work = []
        if self.supply and self._socket:
            await self.supply.load()
            listener = Listener(self.supply, self.proofs, application)
            work += [listener.run(self._socket), self.supply.run()]
        if self.reach.settings.mode != "off":
            work.append(self.reach.run())
        self._tasks = [spawn(each) for each in work]

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=STOP_S)

    def _is_forwarded(self) -> bool:
        """Whether visitors come to `publicPort`, rather than to the listener's own."""
        reach, acme = self.reach.settings, self._tls.acme
        proven = acme.enabled and acme.challenge == "tls-alpn-01"
        return reach.mode != "off" or "public_port" in reach.model_fields_set or proven

    def _supply(self) -> Supply | None:
        """Imported here, since most servers have no use for X.509."""
        if self._tls.cert_file and self._tls.key_file:
            from conductor.edge.own import OwnCertificate

            return OwnCertificate(
                self._tls.cert_file, self._tls.key_file, self._folder, self._announce
            )
        if self._tls.acme.enabled:
            from conductor.edge.renewal import OrderedCertificate

            return OrderedCertificate(
                self._tls.acme, self._folder, self.reach, self.proofs, self._announce
            )
        return None

    def _announce(self) -> None:
        for listener in self.on_change:
            listener()
