"""Tasks, claims and checks, and the edit hooks."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

from conductor.api.bodies import Request
from conductor.api.commons.answers import MarkAnswer, Noticed, Someone, Verdict
from conductor.api.commons.visiting import Visiting
from conductor.commons.areas import Area
from conductor.commons.edits import Edits, Touch
from conductor.commons.verbs import Verbs
from conductor.commons.visit import Visit
from conductor.errors import Invalid
from conductor.reports import MAX_FILES
from conductor.serving.parts import TheCommons, part

MAX_PATHS = 100_000

router = APIRouter()

TheVerbs = Annotated[Verbs, part(Verbs)]
TheEdits = Annotated[Edits, part(Edits)]


class Check(Request):
    paths: list[str] = Field(max_length=MAX_PATHS)
    touch: bool = Field(True, description="Renew a live caller, and hand it its notices.")
    from_git: bool = Field(False, description="Each is exactly one file, named from the top.")


class Task(Request):
    intent: str


class Release(Request):
    glob: str


class NewClaim(Release):
    reason: str = ""
    ttl_seconds: int | None = Field(None, ge=0, description="From a minute to a day.")


class FileEdit(Request):
    path: str
    kind: Literal["edit", "create", "delete"] = "edit"


class Edit(Request):
    files: list[FileEdit] = Field(max_length=MAX_FILES)


class Tasked(Noticed):
    participant: Someone


class Claimed(Verdict):
    claim: MarkAnswer


class Released(Noticed):
    glob: str
    released: bool


class Done(Noticed):
    released: list[str]
    still_in: list[str] = Field(description="The other checkouts in which the caller is live.")


@router.post("/check")
async def check(body: Check, visit: Visiting, commons: TheCommons, verbs: TheVerbs) -> Verdict:
    """Whose claims and recent work these paths overlap. It needs no identity."""
    if body.from_git:
        areas = [Area(path, is_glob=False) for path in body.paths]
    else:
        areas = await asyncio.to_thread(lambda: [visit.area(path) for path in body.paths])
    found = verbs.overlaps(visit, areas)
    verdict = Verdict.of([area.text for area in areas], found, visit.place.checkout)
    if body.touch:
        await verbs.renew(visit)
        verdict.notices = await commons.take_notices(visit)
    return verdict


@router.post("/task")
async def set_task(body: Task, visit: Visiting, commons: TheCommons, verbs: TheVerbs) -> Tasked:
    """Register the caller, and say what it means to do."""
    participant = Someone.of(await verbs.task(visit, body.intent))
    return Tasked(participant=participant, notices=await commons.take_notices(visit))


@router.post("/claim")
async def claim(body: NewClaim, visit: Visiting, commons: TheCommons, verbs: TheVerbs) -> Claimed:
    """Claim a glob in the caller's checkout. It is recorded whatever it overlaps."""
    ttl = None if body.ttl_seconds is None else timedelta(seconds=min(body.ttl_seconds, 2**31))
    mark, checkout = await verbs.claim(visit, body.glob, body.reason, ttl), visit.place.checkout
    area = mark.what.area
    verdict = Verdict.of([area.text], verbs.overlaps(visit, [area]), checkout)
    answer = Claimed(**vars(verdict), claim=MarkAnswer.of(mark, checkout))
    answer.notices = await commons.take_notices(visit)
    return answer


@router.post("/release")
async def release(body: Release, visit: Visiting, commons: TheCommons, verbs: TheVerbs) -> Released:
    """Give up a claim of the caller's, in its checkout."""
    glob, released = await verbs.release(visit, body.glob)
    return Released(glob=glob, released=released, notices=await commons.take_notices(visit))


@router.post("/done")
async def done(visit: Visiting, commons: TheCommons, verbs: TheVerbs) -> Done:
    """Leave this checkout: free the caller's claims there, and detach its scratchpad."""
    notices = await commons.take_notices(visit)
    freed, remaining = await verbs.done(visit)
    return Done(released=[claim.glob for claim in freed], still_in=remaining, notices=notices)


@router.post("/pre-edit")
async def before_edit(body: Edit, visit: Visiting, commons: TheCommons, edits: TheEdits) -> Noticed:
    """What the caller has not yet been told of the files that it is about to edit."""
    touches = await asyncio.to_thread(_touches, visit, body.files)
    warnings = await edits.warn(visit, [touch.area for touch in touches])
    return Noticed(notices=warnings + await commons.take_notices(visit))


@router.post("/post-edit")
async def after_edit(body: Edit, visit: Visiting, commons: TheCommons, edits: TheEdits) -> Noticed:
    """Record that the caller has edited these files."""
    await edits.hear(visit, await asyncio.to_thread(_touches, visit, body.files))
    return Noticed(notices=await commons.take_notices(visit))


def _touches(visit: Visit, files: list[FileEdit]) -> list[Touch]:
    """Blocks. An agent also edits files that are no business of this commons."""
    touches = []
    for file in files:
        with suppress(Invalid):
            touches.append(Touch(file.kind, Area(visit.name(file.path), is_glob=False)))
    return touches
