"""One repository's survey, on a thread of its own, so that a slow one holds up nothing else."""

import asyncio
from collections.abc import Callable, Mapping, Set
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conductor.paths import DataDir
from conductor.workspace.squashes import Landed
from conductor.workspace.trials.store import Store
from conductor.workspace.trials.survey import Findings, Survey


class Station:
    def __init__(self, data: DataDir, repo: str, on_change: Callable[[], None]) -> None:
        """`on_change` is called on the event loop, when another sweep is due."""
        self._loop = asyncio.get_running_loop()
        self._on_change = on_change
        self._survey = Survey(Store(data.trials / repo, data.root.resolve()), self._stir)
        self._thread = ThreadPoolExecutor(1, "radar")

    async def sweep(
        self, bases: Mapping[Path, str], landed: Set[Landed], *, afresh: bool
    ) -> Findings:
        sweeping = self._thread.submit(self._survey.sweep, bases, landed, afresh=afresh)
        return await asyncio.wrap_future(sweeping)

    async def close(self) -> None:
        self._survey.stop()
        closing = self._thread.submit(self._survey.close)
        self._thread.shutdown(wait=False)
        await asyncio.shield(asyncio.wrap_future(closing))

    def _stir(self) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._on_change)
