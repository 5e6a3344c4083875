"""What a connection was let in with, and how that is taken back."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from conductor.errors import ConductorError
from conductor.protocol import Role


@dataclass(eq=False)
class Grant:
    """Shared by every connection made with the same token, sign-in or link."""

    id: str
    role: Role
    owner: bool = False
    label: str = ""
    withdrawn: ConductorError | None = None
    _holders: list[Callable[[ConductorError], None]] = field(default_factory=list)

    def withdraw(self, reason: ConductorError) -> None:
        if not self.withdrawn:
            self.withdrawn = reason
            for evict in list(self._holders):
                evict(reason)

    @contextmanager
    def held(self, evict: Callable[[ConductorError], None]) -> Iterator[None]:
        """Call `evict` if the grant is withdrawn while the block runs."""
        if self.withdrawn:
            raise self.withdrawn.with_traceback(None)
        self._holders.append(evict)
        try:
            yield
        finally:
            self._holders.remove(evict)

    @contextmanager
    def eviction(self) -> Iterator[asyncio.Future[ConductorError]]:
        """The same, as a future."""
        evicted: asyncio.Future[ConductorError] = asyncio.get_running_loop().create_future()
        with self.held(evicted.set_result):
            yield evicted
