"""The events that open pages list. Pages are updated whenever any session stirs, so each list is
kept, and read on only after an event that may belong in it."""

import asyncio
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple

from conductor.hub.events import Event, Events
from conductor.hub.sessions import Sessions

KEPT_S = 60  # then all are read anew, without what has been pruned


class Query(NamedTuple):
    types: tuple[str, ...] | None
    limit: int
    among: tuple[str, ...] | None  # the ids of sessions


@dataclass
class _Listing:
    events: list[Event] = field(default_factory=list)
    is_current: bool = False
    reading: asyncio.Lock = field(default_factory=asyncio.Lock)


class Recent:
    def __init__(self, events: Events, sessions: Sessions) -> None:
        self._events = events
        self._listings: dict[Query, _Listing] = {}
        self._since = monotonic()
        events.listeners.append(self._hear)
        events.on_forgetting.append(self._forget)
        sessions.on_removal.append(self._forget)

    async def events(self, query: Query) -> list[Event]:
        """Newest first."""
        if monotonic() > self._since + KEPT_S:
            self._listings, self._since = {}, monotonic()
        listing = self._listings.setdefault(query, _Listing())
        async with listing.reading:
            if not listing.is_current:
                newest = self._events.newest
                listing.events = await self._events.latest(*query, known=listing.events)
                listing.is_current = self._events.newest == newest
        return listing.events

    def _forget(self, _subject_id: str) -> None:
        self._listings = {}

    def _hear(self, event: Event) -> None:
        for query, listing in self._listings.items():
            if query.among is None or event.session_id in query.among:
                listing.is_current = False
