"""What a participant does to the board: a task, claims, checks, and leaving."""

import asyncio
from datetime import timedelta

from conductor.commons import overlaps
from conductor.commons.areas import Area
from conductor.commons.board import Claim, Participant
from conductor.commons.commons import Commons, free_text
from conductor.commons.overlaps import Mark, Overlap
from conductor.commons.visit import Visit
from conductor.errors import Invalid
from conductor.session.state import now

MIN_TTL, MAX_TTL = timedelta(minutes=1), timedelta(days=1)
RENEWAL_STORED_EVERY = timedelta(seconds=5)


def required(text: str, what: str) -> str:
    if not (text := free_text(text)):
        raise Invalid("empty_text", f"The {what} is empty.")
    return text


class Verbs:
    def __init__(self, commons: Commons) -> None:
        self._commons = commons

    async def task(self, visit: Visit, intent: str) -> Participant:
        intent = required(intent, "intent")
        participant = self._commons.attend(visit)
        participant.task = intent
        await self._commons.record(visit, "task", intent)
        return participant

    async def claim(self, visit: Visit, text: str, reason: str, ttl: timedelta | None) -> Mark:
        """It is recorded whatever it overlaps."""
        glob = await asyncio.to_thread(visit.glob, text)
        board, participant = self._commons.board(visit.place.repo), self._commons.attend(visit)
        usual, at = board.repository.span("claim_ttl_seconds"), now()
        ttl = usual if ttl is None else min(max(ttl, MIN_TTL), MAX_TTL)
        claim = Claim(glob, free_text(reason), at, ttl, at + ttl)
        board.claim(participant, visit.place.checkout, claim)
        await self._commons.record(visit, "claim", reason, claim.area)
        return Mark(participant, visit.place.checkout, claim, in_force=True)

    async def release(self, visit: Visit, text: str) -> tuple[str, bool]:
        """The glob, and whether it was claimed. A folder may have come or gone since."""
        glob = await asyncio.to_thread(visit.glob, text)
        self._commons.require_writable(visit)
        participant = self._commons.participant(visit)
        presence = participant.presences.get(visit.place.checkout) if participant else None
        held = {claim.glob: claim for claim in presence.claims} if presence else {}
        claim = held.get(glob) or held.get(f"{glob}/**") or held.get(glob.removesuffix("/**"))
        if presence and claim:
            presence.claims.remove(claim)
            await self._commons.record(visit, "release", area=claim.area)
        return claim.glob if claim else glob, bool(claim)

    def overlaps(self, visit: Visit, areas: list[Area]) -> list[Overlap]:
        board = self._commons.board(visit.place.repo)
        return overlaps.of_areas(board, areas, visit.key, visit.place.checkout, now())

    async def renew(self, visit: Visit) -> None:
        """Only one that is live. It is stored now and then, since checks come thick and fast."""
        commons, participant = self._commons, self._commons.participant(visit)
        if not (participant and visit.place.checkout and commons.is_enabled(participant.repo)):
            return
        if commons.board(participant.repo).whereabouts(participant, now()):
            known = visit.place.checkout in participant.presences
            commons.attend(visit)
            if not known or participant.stored_at + RENEWAL_STORED_EVERY < now():
                await commons.store(participant)

    async def done(self, visit: Visit) -> tuple[list[Claim], list[str]]:
        """The claims that are freed, and the checkouts in which it is still present."""
        commons, checkout = self._commons, visit.place.checkout
        board = commons.board(visit.place.repo)
        if not (participant := board.participants.get(visit.writer.key)):
            return [], []
        others = [at for at in board.whereabouts(participant, now()) if at != checkout]
        remaining = [participant.presences[at].root for at in others]
        if checkout not in participant.presences:
            return [], remaining
        entries = [commons.entry(visit, "done")] * commons.is_enabled(participant.repo)
        freed = board.leave(participant, checkout)
        await commons.store(participant, *entries)
        return freed, remaining
