"""This machine's public address, and the router's port that leads to the TLS listener."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta
from importlib import import_module
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import psutil
from pydantic import BaseModel

from conductor.errors import Unavailable
from conductor.hub.changes import Changes
from conductor.hub.outbound import is_private
from conductor.paths import write_private
from conductor.session.state import now
from conductor.settings import Address, Settings

if TYPE_CHECKING:
    from conductor.edge.router import Router

RETRY_S = 30
UNMAP_S = 2
CLOCK_CHECK_S = 5  # timers stand still while a laptop sleeps, and a lease does not

log = logging.getLogger(__name__)


class Whereabouts(BaseModel):
    """Kept on disk, since the address may change while the server is down."""

    address: str
    previous: str | None = None
    changed_at: datetime | None = None


class Mapping(NamedTuple):
    router: "Router"
    port: int
    to: Address
    until: datetime


class Reach:
    def __init__(
        self, settings: Settings, folder: Path, listening: Address | None, tell: Callable[[], None]
    ) -> None:
        self.settings = settings.reach
        self.news = Changes()
        self.address: str | None = None  # as found since the start
        self.whereabouts: Whereabouts | None = None
        self.error: str | None = None
        self.checked_at: datetime | None = None
        stuns = (u for server in settings.ice_servers for u in server.urls if u.startswith("stun:"))
        self._stun_server = self.settings.stun_server or next(stuns, None)
        self._address_needed = settings.tls.acme.for_public_address or not listening
        self._listening = listening
        self._file = folder / "address.json"
        self._tell = tell
        self._router: Router | None = None
        self._mapping: Mapping | None = None

    @property
    def mapping(self) -> Mapping | None:
        """It outlasts a router's silence for as long as its lease does."""
        return self._mapping if self._mapping and now() < self._mapping.until else None

    @property
    def is_open(self) -> bool:
        """Whether the internet gets to the TLS listener. Unless we map it, that is on trust."""
        return self.settings.mode != "auto" or self.mapping is not None

    @property
    def maps_port_80(self) -> bool:
        return self.settings.mode == "auto" and self.settings.public_port_80

    async def run(self) -> None:
        await asyncio.to_thread(self._prepare)
        try:
            while True:
                await self.check()
                interval_s = self.settings.interval.total_seconds()
                await _rest(min(interval_s, RETRY_S) if self.error else interval_s)
        finally:
            await self._unmap()

    async def check(self) -> None:
        problems, seen = [], None
        try:
            seen = await self._ask_stun()
        except Unavailable as problem:
            problems.append(problem.message)
        try:
            if self.settings.mode == "auto":
                seen = await self._through_router(seen)
            elif not self._stun_server:
                seen = await asyncio.to_thread(self._own_address)
        except Unavailable as problem:
            self._router = None  # it may have restarted on another port
            problems.append(problem.message)
        if seen:
            await self._note(seen)
        if (error := " ".join(problems) or None) and error != self.error:
            log.error("Reach: %s", error)
        self.error, self.checked_at = error, now()
        self.news.announce()
        self._tell()

    @asynccontextmanager
    async def lending(self, port: int, local_port: int) -> AsyncIterator[None]:
        """Maps a further port for a while."""
        if not (mapping := self.mapping):
            raise Unavailable("no_router", f"No router is there to map port {port}.")
        await mapping.router.map(port, Address(mapping.router.local_host, local_port))
        try:
            yield
        finally:
            await _give_back(mapping.router, port)

    def _prepare(self) -> None:
        with suppress(OSError, ValueError):
            self.whereabouts = Whereabouts.model_validate_json(self._file.read_bytes())
        if self._stun_server:
            import_module("conductor.edge.stun")
        if self.settings.mode == "auto":
            import_module("conductor.edge.router")

    async def _ask_stun(self) -> str | None:
        if not self._stun_server:
            return None
        from conductor.edge import stun

        return await stun.public_address(self._stun_server)

    def _own_address(self) -> str | None:
        for addresses in psutil.net_if_addrs().values():
            for each in addresses:
                if each.family == socket.AF_INET and not is_private(each.address):
                    return each.address
        if self._address_needed:
            words = "This machine has no public address of its own. Set reach.stunServer."
            raise Unavailable("no_address", words)
        return None

    async def _through_router(self, seen: str | None) -> str:
        from conductor.edge.router import LEASE, Router

        router = self._router = self._router or await Router.find()
        outer = await router.address()
        if is_private(outer) if seen is None else seen != outer:
            await self._unmap()
            raise Unavailable(
                "second_nat",
                f"The router's address, {outer}, is not the public one: another router, a VPN or "
                "your provider's NAT lies beyond it. Share through a switchyard, or forward the "
                "port yourself and set reach.mode to manual.",
            )
        if self._listening:
            port, to = self.settings.public_port, _target(self._listening, router.local_host)
            if self._mapping and self._mapping.to != to:
                await self._unmap()
            await router.map(port, to)
            if not self.mapping:
                log.info("The router at %s leads port %d to %s", router.host, port, to)
            self._mapping = Mapping(router, port, to, now() + LEASE)
        return outer

    async def _unmap(self) -> None:
        if mapping := self._mapping:
            self._mapping = None
            await _give_back(mapping.router, mapping.port)

    async def _note(self, address: str) -> None:
        if address != self.address:
            log.info("The public address is %s", address)
        self.address, last = address, self.whereabouts
        if last and last.address == address:
            return
        moved = {"previous": last.address, "changed_at": now()} if last else {}
        self.whereabouts = Whereabouts.model_validate({"address": address, **moved})
        await asyncio.to_thread(self._keep, self.whereabouts)

    def _keep(self, whereabouts: Whereabouts) -> None:
        try:
            self._file.parent.mkdir(mode=0o700, exist_ok=True)
            write_private(self._file, whereabouts.model_dump_json().encode())
        except OSError as error:
            log.error("Cannot write %s: %s", self._file, error.strerror)


async def _rest(seconds: float) -> None:
    """By the timer or by the clock, whichever is first."""
    until = now() + timedelta(seconds=seconds)
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while now() < until:
                await asyncio.sleep(CLOCK_CHECK_S)


def _target(listening: Address, local_host: str) -> Address:
    host = ip_address(listening.host)
    if host.is_loopback or host.version == 6:
        raise Unavailable(
            "cannot_map",
            f"A router cannot lead to {listening}. Set tls.listen to :{listening.port}.",
        )
    return Address(local_host, listening.port) if host.is_unspecified else listening


async def _give_back(router: "Router", port: int) -> None:
    try:
        await asyncio.wait_for(router.unmap(port), UNMAP_S)
    except (Unavailable, TimeoutError):
        log.warning("The router did not confirm that port %d is no longer mapped", port)
