"""A commons at a glance, once or as it changes."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from conductor.api.commons.answers import (
    EntryAnswer,
    FactAnswer,
    MarkAnswer,
    Noticed,
    ParticipantAnswer,
)
from conductor.api.commons.settings import RepositoryAnswer
from conductor.api.commons.visiting import Visiting
from conductor.background import set_within
from conductor.commons import overlaps
from conductor.commons.commons import Commons
from conductor.commons.visit import Visit
from conductor.hub.changes import Changes
from conductor.protocol import Message
from conductor.serving.lines import Lines
from conductor.serving.parts import TheCommons, TheEvents, part
from conductor.session.state import now

ENTRIES, FULL_ENTRIES = 10, 200
FACTS = 5  # beside the pinned ones
WATCH_REST_S, WATCH_REFRESH_S = 0.25, 2

router = APIRouter()


class Status(Noticed):
    repository: RepositoryAnswer
    checkout: str
    root: str
    you: ParticipantAnswer | None = Field(description="The caller, if it is registered.")
    participants: list[ParticipantAnswer] = Field(description="The others who are live.")
    claims: list[MarkAnswer] = Field(description="Theirs; with `full`, the stale ones too.")
    your_claims: list[MarkAnswer]
    activity: list[EntryAnswer] = Field(description="The others' recent activity.")
    facts: list[FactAnswer]
    more_facts: int


async def _status(visit: Visit, commons: Commons, *, full: bool) -> Status:
    place, board = visit.place, commons.board(visit.place.repo)
    since = now() - board.repository.span("recent_activity_seconds")
    limit = FULL_ENTRIES if full else ENTRIES
    entries = await commons.activity.find(place.repo, limit, since=since, other_than=visit.key)
    facts = await commons.facts.find(place.repo)
    shown = facts if full else facts[: sum(fact.pinned for fact in facts) + FACTS]
    live = {someone.key: ParticipantAnswer.on(board, someone) for someone in board.live(now())}
    marks = [mark for mark in overlaps.claims(board, now()) if full or mark.in_force]
    claims = [MarkAnswer.of(mark, place.checkout) for mark in marks]
    return Status(
        repository=RepositoryAnswer.of(board.repository),
        checkout=place.checkout,
        root=place.root,
        you=live.pop(visit.key or "", None),
        participants=list(live.values()),
        claims=[claim for claim in claims if claim.participant.key != visit.key],
        your_claims=[claim for claim in claims if claim.participant.key == visit.key],
        activity=[EntryAnswer.of(entry) for entry in entries],
        facts=[FactAnswer.of(fact) for fact in shown],
        more_facts=len(facts) - len(shown),
    )


@router.get("/status")
async def status(visit: Visiting, commons: TheCommons, full: bool = False) -> Status:
    """Who else is at work here, on what, and what is known. It does not register the caller."""
    answer = await _status(visit, commons, full=full)
    answer.notices = await commons.take_notices(visit)
    return answer


@router.get("/watch", response_class=Lines)
async def watch(
    visit: Visiting,
    commons: TheCommons,
    events: TheEvents,
    changes: Annotated[Changes, part(Changes)],
    full: bool = False,
) -> Lines:
    """The status as an onlooker sees it: a line of JSON at each change, and every 2 seconds."""

    async def statuses() -> AsyncGenerator[Message]:
        with changes.watch() as changed, events.news.watch(changed):
            while not events.closed:
                changed.clear()
                answer = await _status(Visit(visit.place), commons, full=full)
                yield answer.model_dump(mode="json", by_alias=True)
                await asyncio.sleep(WATCH_REST_S)
                await set_within(changed, WATCH_REFRESH_S - WATCH_REST_S)

    return Lines(statuses())
