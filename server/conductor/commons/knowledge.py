"""What a visitor does to the facts, each with its entry in the activity."""

import asyncio

from conductor.commons.commons import Commons
from conductor.commons.facts import Fact
from conductor.commons.verbs import required
from conductor.commons.visit import Visit
from conductor.errors import Invalid
from conductor.protocol import plain
from conductor.session.state import now

MAX_TAGS = 20


class Knowledge:
    def __init__(self, commons: Commons) -> None:
        self._commons = commons
        self._facts = commons.facts

    async def add(
        self,
        visit: Visit,
        text: str,
        *,
        path: str,
        tags: list[str],
        pin: bool | None,
        update: int | None = None,
    ) -> Fact:
        """An update keeps the old one's pin, if `pin` is None."""
        fact = Fact(
            repo=visit.place.repo,
            at=now(),
            by=self._commons.require_writable(visit).name,
            text=required(text, "fact"),
            pinned=bool(pin),
            path=await asyncio.to_thread(visit.glob, path) if path else "",
            tags=list(dict.fromkeys(filter(None, map(plain, tags)))),
            supersedes=update,
        )
        if len(fact.tags) > MAX_TAGS:
            raise Invalid("too_many_tags", f"A fact has at most {MAX_TAGS} tags.")
        await self._facts.add(fact, keeps_pin=pin is None)
        return await self._told(visit, "fact", fact, fact.text)

    async def pin(self, visit: Visit, number: int, *, pinned: bool) -> Fact:
        self._commons.require_writable(visit)
        fact = await self._facts.pin(visit.place.repo, number, pinned=pinned)
        return await self._told(visit, "fact", fact, "pinned" if pinned else "unpinned")

    async def forget(self, visit: Visit, number: int, reason: str) -> Fact:
        by, reason = self._commons.require_writable(visit).name, required(reason, "reason")
        fact = await self._facts.forget(visit.place.repo, number, by, reason, now())
        return await self._told(visit, "forget", fact, reason)

    async def recall(self, visit: Visit, number: int) -> Fact:
        self._commons.require_writable(visit)
        fact = await self._facts.recall(visit.place.repo, number)
        return await self._told(visit, "fact", fact, "brought back")

    async def _told(self, visit: Visit, kind: str, fact: Fact, words: str) -> Fact:
        await self._commons.record(visit, kind, f"#{fact.id} {words}")
        return fact
