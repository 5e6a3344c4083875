"""Background work of which there is at most one for each key, such as a session's id."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from conductor.background import spawn
from conductor.errors import ConductorError, is_disk_full

RETRY_S = 2

log = logging.getLogger(__name__)


class Errands:
    def __init__(self, step: Callable[[str], Awaitable[bool]]) -> None:
        """`step` is repeated while it returns True. It must be safe to break off and repeat."""
        self._step = step
        self._running: dict[str, asyncio.Task[None]] = {}
        self._asked: set[str] = set()
        self._closed = False

    def start(self, key: str) -> None:
        """See to it that at least one more step begins."""
        self._asked.add(key)
        if not self._closed and key not in self._running:
            self._running[key] = spawn(self._run(key))

    async def finished(self) -> None:
        """Wait for those that are now under way."""
        if self._running:
            await asyncio.wait(self._running.values())

    def close(self) -> None:
        self._closed = True
        for task in self._running.values():
            task.cancel()

    async def _run(self, key: str) -> None:
        try:
            while key in self._asked:
                self._asked.remove(key)
                try:
                    if await self._step(key):
                        self._asked.add(key)
                except (ConductorError, OSError) as error:
                    if isinstance(error, OSError) and not is_disk_full(error):
                        raise
                    log.error("%s", error)
                    self._asked.add(key)
                    await asyncio.sleep(RETRY_S)
        finally:
            del self._running[key]
