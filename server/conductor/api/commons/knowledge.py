"""Facts, and the log of activity."""

import asyncio
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import Field

from conductor.api.bodies import Answer, Request
from conductor.api.commons.answers import EntryAnswer, FactAnswer, Noticed
from conductor.api.commons.visiting import TheCommons, Visiting
from conductor.commons.activity import KEPT, KINDS, LOGGED, MAX_ENTRIES
from conductor.commons.areas import Area
from conductor.commons.facts import Fact
from conductor.commons.verbs import required
from conductor.commons.visit import Visit
from conductor.errors import Invalid
from conductor.protocol import plain
from conductor.session.state import now

MAX_TAGS = 20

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


async def _told(commons: TheCommons, visit: Visit, kind: str, fact: Fact, words: str) -> OneFact:
    await commons.record(visit, kind, f"#{fact.id} {words}")
    return OneFact(fact=FactAnswer.of(fact))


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
async def add_fact(body: NewFact, visit: Visiting, commons: TheCommons) -> OneFact:
    """Keep something that is worth knowing in this repository."""
    fact = Fact(
        repo=visit.place.repo,
        at=now(),
        by=commons.require_writable(visit).name,
        text=required(body.text, "fact"),
        pinned=bool(body.pin),
        path=await asyncio.to_thread(visit.glob, body.path) if body.path else "",
        tags=list(dict.fromkeys(filter(None, map(plain, body.tags)))),
        supersedes=body.update,
    )
    await commons.facts.add(fact, keeps_pin=body.pin is None)
    return await _told(commons, visit, "fact", fact, fact.text)


@router.post("/facts/{number}/pin")
async def pin_fact(number: FactId, body: Pin, visit: Visiting, commons: TheCommons) -> OneFact:
    """Put a fact at the top of every list, or take it from there."""
    commons.require_writable(visit)
    fact = await commons.facts.pin(visit.place.repo, number, pinned=body.pinned)
    return await _told(commons, visit, "fact", fact, "pinned" if body.pinned else "unpinned")


@router.post("/facts/{number}/forget")
async def forget_fact(
    number: FactId, body: Forgetting, visit: Visiting, commons: TheCommons
) -> OneFact:
    """Retire a fact. Nothing is deleted."""
    by, reason = commons.require_writable(visit).name, required(body.reason, "reason")
    fact = await commons.facts.forget(visit.place.repo, number, by, reason, now())
    return await _told(commons, visit, "forget", fact, reason)


@router.post("/facts/{number}/recall")
async def recall_fact(number: FactId, visit: Visiting, commons: TheCommons) -> OneFact:
    """Bring back a fact that was forgotten."""
    commons.require_writable(visit)
    fact = await commons.facts.recall(visit.place.repo, number)
    return await _told(commons, visit, "fact", fact, "brought back")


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
