"""A session's repository, looked at once for all who ask."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from conductor.session.files.shared import Shared
from conductor.workspace.files.policy import Policy
from conductor.workspace.repository import history, status
from conductor.workspace.repository.changes import Listing, listing
from conductor.workspace.repository.history import Log, Start
from conductor.workspace.repository.status import Status

MAX_THREADS = 8  # for all sessions, and apart from the loop's own, which a slow git must not fill
MAX_READS = 2  # of one session's commits and old versions at a time

T = TypeVar("T")

_threads = ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="git")


def _off_loop(work: Callable[[], T]) -> asyncio.Future[T]:
    return asyncio.get_running_loop().run_in_executor(_threads, work)


class Lookout:
    def __init__(self, policy: Policy, start: Start) -> None:
        """`policy` is the widest that any viewer has."""
        self._policy = policy
        self._start = start
        self._statuses = Shared(self._read_status)
        self._listings: dict[tuple[Status, Policy], asyncio.Future[Listing]] = {}
        self._logs = Shared(self._read_log)
        self._log = Log()
        self._reading = asyncio.Semaphore(MAX_READS)

    async def status(self, *, fresh: bool = False, guest: bool = False) -> Status:
        """Unfiltered. A `fresh` one has every change that was made before this call."""
        return await (self._statuses.fresh(guest=guest) if fresh else self._statuses.polled())

    async def listing(self, found: Status, policy: Policy) -> Listing:
        if (key := (found, policy)) not in self._listings:
            self._listings[key] = _off_loop(lambda: listing(found.files, policy))
        return await asyncio.shield(self._listings[key])

    async def log(self, *, fresh: bool = False, guest: bool = False) -> Log:
        return await (self._logs.fresh(guest=guest) if fresh else self._logs.polled())

    async def read(self, work: Callable[[], T]) -> T:
        """Blocking work that is for one viewer alone."""
        async with self._reading:
            return await _off_loop(work)

    async def _read_status(self) -> Status:
        found = await _off_loop(lambda: status.read(self._policy))
        self._listings.clear()
        return found

    async def _read_log(self) -> Log:
        root = self._policy.root
        self._log = await _off_loop(lambda: history.log(root, self._start, self._log))
        return self._log
