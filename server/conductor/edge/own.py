"""The owner's certificate, read again whenever its files change."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from conductor.edge import pem
from conductor.edge.supply import Certificate, Supply
from conductor.errors import Invalid

# Comparing contents sees what a watch would miss: a link moved, a folder swapped, a mount.
LOOK_EVERY_S = 1


def read(chain: Path, key: Path) -> Certificate:
    found = pem.certificate(pem.read(chain), pem.read(key), chain, key)
    if found.expired:
        words = f"The certificate in {chain} expired on {found.not_after:%Y-%m-%d}. Renew it."
        raise Invalid("bad_certificate", words)
    return found


class OwnCertificate(Supply):
    source = "files"

    def __init__(self, chain: Path, key: Path, announce: Callable[[], None]) -> None:
        super().__init__(announce)
        self._files = chain, key
        self._taken: list[bytes] = []

    async def load(self) -> None:
        try:
            if changed := await asyncio.to_thread(self._read):
                self._use(changed)
        except Invalid as problem:
            self._taken = []
            if problem.message != self.error:
                self._fail(problem.message)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(LOOK_EVERY_S)
            await self.load()

    def _read(self) -> Certificate | None:
        contents = [*map(pem.read, self._files)]
        if contents == self._taken and self.ready:
            return None
        self._taken = contents
        return read(*self._files)
