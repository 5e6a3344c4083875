"""A certificate from an authority: when to order one, and where it is kept."""

import asyncio
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from importlib import import_module
from pathlib import Path

from conductor.auth.tokens import digest
from conductor.background import set_within
from conductor.edge import pem
from conductor.edge.proofs import Proofs
from conductor.edge.reach import Reach
from conductor.edge.supply import Certificate, Supply
from conductor.errors import ConductorError, Invalid
from conductor.paths import write_private
from conductor.session.state import now
from conductor.settings import AcmeSettings

RENEW_AFTER = 2 / 3  # of a certificate's life
# Doubling from here keeps within the five failures an hour that Let's Encrypt allows.
FIRST_RETRY = timedelta(minutes=2)
LAST_RETRY = timedelta(hours=1)
CLOCK_CHECK_S = 60  # timers stand still while a laptop sleeps, and expiry does not

_SLOW_TO_IMPORT = ("orders", "solvers", "dns.records")


class OrderedCertificate(Supply):
    source = "acme"

    def __init__(
        self,
        settings: AcmeSettings,
        folder: Path,
        reach: Reach,
        proofs: Proofs,
        announce: Callable[[], None],
    ) -> None:
        super().__init__(announce)
        self._settings = settings
        self._reach = reach
        self._proofs = proofs
        self._account = folder / "account-key.pem"
        # Named for its issuer, so that leaving a staging authority orders a real one.
        self._kept = (
            folder / f"certificate-{digest(settings.ca_directory + settings.profile)[:8]}.pem"
        )
        self.ordering = False
        self._last_tried: list[str] = []
        self._not_before, self._pause = now(), FIRST_RETRY

    @property
    def wanted(self) -> list[str]:
        """Empty until the public address is known."""
        return self._settings.domains or ([self._reach.address] if self._reach.address else [])

    @property
    def ready(self) -> bool:
        return super().ready and self._fits()

    @property
    def renew_at(self) -> datetime | None:
        if not self._can_order():
            return self._due() if self.ready else None
        if self._last_tried != self.wanted:
            return self._due()
        return max(self._due(), self._not_before)

    async def load(self) -> None:
        try:
            if kept := await asyncio.to_thread(self._read):
                self._use(kept)
        except Invalid as problem:
            self._fail(f"{problem.message} A new one will be ordered.")

    async def run(self) -> None:
        with self._reach.news.watch() as news:
            while True:
                news.clear()
                wait_s: float = CLOCK_CHECK_S
                if self._can_order() and (due := self.renew_at):
                    if (left_s := (due - now()).total_seconds()) <= 0:
                        await self._renew(self.wanted)
                        continue
                    wait_s = min(wait_s, left_s)
                await set_within(news, wait_s)

    def _fits(self) -> bool:
        return self.certificate is not None and set(self.wanted) <= set(self.certificate.names)

    def _due(self) -> datetime:
        if not self.certificate or not self._fits():
            return now()
        life = self.certificate.not_after - self.certificate.not_before
        return self.certificate.not_before + life * RENEW_AFTER

    def _can_order(self) -> bool:
        """An authority that cannot get through would only count a failure against us."""
        return bool(self.wanted) and (self._settings.challenge == "dns-01" or self._reach.is_open)

    async def _renew(self, names: list[str]) -> None:
        if names != self._last_tried:
            self._last_tried, self._pause = names, FIRST_RETRY
        self.ordering = True
        self._announce()
        try:
            await self._order(names)
        except ConductorError as problem:
            self._fail(problem.message)
        except OSError as error:
            self._fail(f"Cannot write to {self._kept.parent}: {error.strerror}.")
        self.ordering = False
        if self._due() > now():
            self._not_before, self._pause = now(), FIRST_RETRY
        else:  # it failed, or a wrong clock makes even a new certificate look old
            self._not_before, self._pause = now() + self._pause, min(2 * self._pause, LAST_RETRY)
        self._announce()

    async def _order(self, names: list[str]) -> None:
        await asyncio.to_thread(self._prepare)
        from conductor.edge import orders, solvers
        from conductor.edge.dns import records

        ways: dict[str, orders.Solver] = {
            "tls-alpn-01": partial(solvers.by_handshake, self._proofs),
            "http-01": partial(solvers.by_http, self._proofs, self._reach),
            "dns-01": partial(records.by_dns, self._settings),
        }
        both = await orders.order(
            self._settings, self._account, names, ways[self._settings.challenge]
        )
        issued = await asyncio.to_thread(pem.certificate, both, both, "the answer", "the order")
        try:
            await asyncio.to_thread(write_private, self._kept, both)
        finally:  # a full disk is no reason to waste it
            self._use(issued)

    def _prepare(self) -> None:
        self._kept.parent.mkdir(mode=0o700, exist_ok=True)
        for module in _SLOW_TO_IMPORT:
            import_module(f"conductor.edge.{module}")

    def _read(self) -> Certificate | None:
        if not self._kept.exists():
            return None
        both = pem.read(self._kept)
        return pem.certificate(both, both, self._kept, self._kept)
