"""Tells whoever watches, such as an open page, that something may have changed."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager


class Changes:
    def __init__(self) -> None:
        self._watchers: set[asyncio.Event] = set()

    def announce(self) -> None:
        for watcher in self._watchers:
            watcher.set()

    @contextmanager
    def watch(self, watcher: asyncio.Event | None = None) -> Iterator[asyncio.Event]:
        watcher = watcher or asyncio.Event()
        self._watchers.add(watcher)
        try:
            yield watcher
        finally:
            self._watchers.remove(watcher)
