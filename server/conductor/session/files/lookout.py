"""A session's repository, looked at once for all who ask."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from conductor.session.files.shared import Shared
from conductor.session.files.threads import for_git
from conductor.workspace.files.policy import Policy
from conductor.workspace.repository import history, status
from conductor.workspace.repository.changes import Listing, listing
from conductor.workspace.repository.history import Log, Start
from conductor.workspace.repository.status import Status

MAX_READS = 2  # of one session's commits and old versions at a time

T = TypeVar("T")


class Lookout:
    def __init__(self, policy: Policy, start: Start) -> None:
        """`policy` is the widest that any viewer has."""
        self._policy = policy
        self._start = start
        self._statuses = Shared(self._read_status)
        self._listings: dict[tuple[Status, Policy], asyncio.Task[Listing]] = {}
        self._logs = Shared(self._read_log)
        self._log = Log()
        self._reading = asyncio.Semaphore(MAX_READS)

    async def status(self, *, fresh: bool = False, guest: bool = False) -> Status:
        """Unfiltered. A `fresh` one has every change that was made before this call."""
        return await (self._statuses.fresh(guest=guest) if fresh else self._statuses.polled())

    async def listing(self, found: Status, policy: Policy) -> Listing:
        if (key := (found, policy)) not in self._listings:
            self._listings[key] = asyncio.create_task(for_git.run(listing, found.files, policy))
        return await asyncio.shield(self._listings[key])

    async def log(self, *, fresh: bool = False, guest: bool = False) -> Log:
        return await (self._logs.fresh(guest=guest) if fresh else self._logs.polled())

    async def read(self, work: Callable[[], T]) -> T:
        """Blocking work that is for one viewer alone."""
        async with self._reading:
            return await for_git.run(work)

    async def _read_status(self) -> Status:
        found = await for_git.run(status.read, self._policy)
        self._listings.clear()
        return found

    async def _read_log(self) -> Log:
        self._log = await for_git.run(history.log, self._policy.root, self._start, self._log)
        return self._log
