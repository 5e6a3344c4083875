"""The owner's certificate, read again whenever its files change."""

import asyncio
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from conductor.edge import pem
from conductor.edge.supply import Certificate, Supply
from conductor.errors import Invalid
from conductor.paths import write_private

# Comparing contents sees what a watch would miss: a link moved, a folder swapped, a mount.
LOOK_EVERY_S = 1

log = logging.getLogger(__name__)


def read(chain: Path, key: Path) -> Certificate:
    return _checked([pem.read(chain), pem.read(key)], chain, key)


def _checked(contents: list[bytes], chain: Path, key: Path) -> Certificate:
    found = pem.certificate(contents[0], contents[1], chain, key)
    if found.expired:
        words = f"The certificate in {chain} expired on {found.not_after:%Y-%m-%d}. Renew it."
        raise Invalid("bad_certificate", words)
    return found


class OwnCertificate(Supply):
    source = "files"

    def __init__(self, chain: Path, key: Path, folder: Path, announce: Callable[[], None]) -> None:
        super().__init__(announce)
        self._files = chain, key
        self._taken: list[bytes] = []
        # A restart may come while a renewal has written only one of the two files.
        self._copy = folder / "last-good.pem"
        self._heading = os.fsencode(f"A copy of {chain} and {key}\n")

    async def load(self) -> None:
        try:
            if changed := await asyncio.to_thread(self._read):
                self._use(changed)
        except Invalid as problem:
            self._taken = []
            if not (self.certificate or self.error):
                self.certificate = await asyncio.to_thread(self._read_copy)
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
        found = _checked(contents, *self._files)
        try:
            self._copy.parent.mkdir(mode=0o700, exist_ok=True)
            write_private(self._copy, self._heading + b"\n".join(contents))
        except OSError as error:
            log.warning("TLS: cannot keep a copy in %s: %s", self._copy, error.strerror)
        return found

    def _read_copy(self) -> Certificate | None:
        """Unless it has expired, or the settings now name other files."""
        with suppress(Invalid):
            if pem.read(self._copy).startswith(self._heading):
                return read(self._copy, self._copy)
        return None
