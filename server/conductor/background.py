"""Work that goes on beside its caller, and waiting for it."""

import asyncio
import logging
from collections.abc import Awaitable, Coroutine, Iterable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from conductor.errors import ConductorError

Work = Coroutine[Any, Any, None]

log = logging.getLogger(__name__)


def spawn(work: Work) -> asyncio.Task[None]:
    """For a task that nobody awaits. asyncio is silent on its failure for as long as it is held."""
    task = asyncio.create_task(work)
    task.add_done_callback(log_failure)
    return task


def log_failure(ended: asyncio.Future[Any]) -> None:
    """A callback. Only a fault of ours has its traceback shown."""
    error = None if ended.cancelled() else ended.exception()
    if isinstance(error, ConductorError):
        log.error("%s", error)
    elif error:
        log.error("Work in the background has failed", exc_info=error)


class Tasks:
    """Holds each until it ends, since the event loop does not."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()

    def __len__(self) -> int:
        return len(self._running)

    def start(self, work: Work) -> asyncio.Task[None]:
        self._running.add(task := spawn(work))
        task.add_done_callback(self._running.discard)
        return task

    def cancel(self) -> None:
        for task in self._running:
            task.cancel()

    async def close(self) -> None:
        """Cancel them, and wait until they have cleaned up."""
        self.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)


async def all_to_their_end(work: Iterable[Awaitable[None]]) -> None:
    """Like `gather`, but a failure is raised only once none of the others is still at work."""
    for failure in await asyncio.gather(*work, return_exceptions=True):
        if failure:
            raise failure


async def set_within(event: asyncio.Event, seconds: float | None) -> bool:
    """Wait for it, but no longer than that. Returns whether it is set."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


def sweep_interval(retention: timedelta, longest_s: float) -> float:
    """How often to look for what is older than `retention`, in seconds."""
    return min(max(retention.total_seconds(), 1), longest_s)
