"""Facts, and the log of activity."""

import asyncio
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import Field

from conductor.api.bodies import Answer, Request
from conductor.api.commons.answers import EntryAnswer, FactAnswer, Noticed
from conductor.api.commons.visiting import Visiting
from conductor.commons.activity import KEPT, KINDS, LOGGED, MAX_ENTRIES
from conductor.commons.areas import Area
from conductor.commons.knowledge import MAX_TAGS
from conductor.commons.visit import Visit
from conductor.errors import Invalid
from conductor.protocol import plain
from conductor.serving.parts import TheCommons, TheKnowledge
from conductor.session.state import now

router = APIRouter()

FactId = Annotated[int, Path(ge=0, lt=2**63)]


class NewFact(Request):
    text: str
    pin: bool | None = Field(None, description="An update keeps the old one's, unless told.")
    path: str = ""
    tags: list[str] = Field([], max_length=MAX_TAGS)
    update: int | None = Field(None, ge=0, lt=2**63, description="The fact that it supersedes.")


class Pin(Request):
    pinned: bool


class Forgetting(Request):
    reason: str


class Deed(Request):
    kind: str = Field(description=f"One of {', '.join(LOGGED)}. Any other becomes `run`.")
    path: str = ""
    summary: str = ""


class OneFact(Answer):
    fact: FactAnswer


class ManyFacts(Answer):
    facts: list[FactAnswer]


class Logged(Noticed):
    kind: str
    path: str


class Activity(Answer):
    activity: list[EntryAnswer]


async def _area(visit: Visit, text: str) -> Area | None:
    return await asyncio.to_thread(visit.area, text) if text else None


@router.get("/facts")
async def list_facts(
    visit: Visiting,
    commons: TheCommons,
    words: str = "",
    path: str = "",
    tag: str = "",
    retired: Annotated[bool, Query(alias="all")] = False,
) -> ManyFacts:
    """Pinned first, then the newest. With `all`, also those that are superseded or forgotten."""
    area, repo = await _area(visit, path), visit.place.repo
    facts = await commons.facts.find(repo, words=words, area=area, tag=tag, retired=retired)
    return ManyFacts(facts=[FactAnswer.of(fact) for fact in facts])


@router.post("/facts", status_code=201)
async def add_fact(body: NewFact, visit: Visiting, knowledge: TheKnowledge) -> OneFact:
    """Keep something that is worth knowing in this repository."""
    fact = await knowledge.add(
        visit, body.text, path=body.path, tags=body.tags, pin=body.pin, update=body.update
    )
    return OneFact(fact=FactAnswer.of(fact))


@router.post("/facts/{number}/pin")
async def pin_fact(number: FactId, body: Pin, visit: Visiting, knowledge: TheKnowledge) -> OneFact:
    """Put a fact at the top of every list, or take it from there."""
    return OneFact(fact=FactAnswer.of(await knowledge.pin(visit, number, pinned=body.pinned)))


@router.post("/facts/{number}/forget")
async def forget_fact(
    number: FactId, body: Forgetting, visit: Visiting, knowledge: TheKnowledge
) -> OneFact:
    """Retire a fact. Nothing is deleted."""
    return OneFact(fact=FactAnswer.of(await knowledge.forget(visit, number, body.reason)))


@router.post("/facts/{number}/recall")
async def recall_fact(number: FactId, visit: Visiting, knowledge: TheKnowledge) -> OneFact:
    """Bring back a fact that was forgotten."""
    return OneFact(fact=FactAnswer.of(await knowledge.recall(visit, number)))


@router.get("/activity")
async def list_activity(
    visit: Visiting,
    commons: TheCommons,
    words: str = "",
    kind: str = "",
    path: str = "",
    seconds: Annotated[int | None, Query(alias="sinceSeconds", ge=0)] = None,
    limit: Annotated[int, Query(ge=1, le=MAX_ENTRIES)] = 50,
) -> Activity:
    """Newest first. The filters combine."""
    if kind and kind not in KINDS:
        raise Invalid("bad_kind", f'No activity is "{plain(kind)}". Try {", ".join(KINDS)}.')
    within = seconds is not None and seconds < KEPT.total_seconds()
    since = now() - timedelta(seconds=seconds or 0) if within else None
    entries = await commons.activity.find(
        visit.place.repo, limit, words=words, kind=kind, area=await _area(visit, path), since=since
    )
    return Activity(activity=[EntryAnswer.of(entry) for entry in entries])


@router.post("/activity", status_code=201)
async def log_activity(body: Deed, visit: Visiting, commons: TheCommons) -> Logged:
    """Say what the caller has done."""
    area, kind = await _area(visit, body.path), body.kind if body.kind in LOGGED else "run"
    await commons.record(visit, kind, body.summary, area)
    notices = await commons.take_notices(visit)
    if kind != body.kind:
        words = f"so it is logged as run. The kinds are {', '.join(LOGGED)}."
        notices.append(f'"{plain(body.kind)}" is no kind of activity, {words}')
    return Logged(kind=kind, path=area.text if area else "", notices=notices)
