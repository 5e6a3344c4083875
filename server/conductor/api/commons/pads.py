"""Scratchpads and their revisions."""

import asyncio
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import Field

from conductor.api.bodies import Answer, Request
from conductor.api.commons.answers import Someone
from conductor.api.commons.visiting import Visiting
from conductor.commons.pads.pads import Move, Pads, Write
from conductor.commons.pads.reading import MAX_TAIL_LINES, Form, excerpt
from conductor.commons.pads.rows import MAX_NUMBER, Action, Pad, State
from conductor.commons.pads.sections import Section
from conductor.commons.pads.shelf import States
from conductor.commons.visit import Visit
from conductor.serving.parts import ThePads

LISTED, MAX_LISTED = 50, 500
REVISIONS, MAX_REVISIONS = 100, 500

router = APIRouter(prefix="/pads")

PadId = Annotated[int, Path(ge=0, le=MAX_NUMBER)]
SomeRevision = Annotated[int | None, Query(ge=1, le=MAX_NUMBER, description="Not the newest.")]


class NewPad(Request):
    title: str
    text: str = ""
    reason: str = ""


class Moving(Request):
    revision: int | None = Field(None, description="409 if it is given, and is not the newest.")
    reason: str = Field("", description="For the history. `trash` needs one.")

    def by(self, visit: Visit, pad_id: int) -> Write:
        return Write(visit, pad_id, self.revision, self.reason)


class Changing(Moving):
    revision: int = Field(description="The one that was read. 409 if it is no longer the newest.")
    reason: str = Field("", description="For the history.")


class Renaming(Changing):
    title: str


class Writing(Changing):
    text: str


class SectionWriting(Writing):
    heading: str


class PadAnswer(Answer):
    id: int
    title: str
    state: State
    revision: int
    size: int = Field(description="In bytes.")
    lines: int
    created_at: datetime
    updated_at: datetime
    updated_by: str
    attached: list[Someone]

    @classmethod
    def of(cls, pad: Pad, pads: Pads) -> "PadAnswer":
        return cls(**pad.model_dump(), attached=list(map(Someone.of, pads.attached(pad))))


class OnePad(Answer):
    pad: PadAnswer


class ManyPads(Answer):
    pads: list[PadAnswer]


class Heading(Answer):
    text: str
    level: int
    line: int = Field(description="From 1.")
    lines: int = Field(description="Of its whole section.")

    @classmethod
    def of(cls, section: Section) -> "Heading":
        start, end = section.start, section.end
        return cls(text=section.heading, level=section.level, line=start + 1, lines=end - start)


class Reading(OnePad):
    revision: int = Field(description="The one that was read.")
    form: Form
    text: str | None
    headings: list[Heading] | None
    omitted: int = Field(description="Lines of a section, or headings, beyond the limit.")


class RevisionAnswer(Answer):
    number: int
    action: Action
    actor: str
    actor_key: str
    reason: str
    title: str
    state: State
    size: int
    at: datetime
    text: str | None = None


class History(OnePad):
    revisions: list[RevisionAnswer]


@router.get("")
async def list_pads(
    visit: Visiting,
    pads: ThePads,
    words: str = "",
    state: States = "active",
    limit: Annotated[int, Query(ge=1, le=MAX_LISTED)] = LISTED,
) -> ManyPads:
    """The last changed first. With `words`, those whose title or text holds each of them."""
    found = await pads.find(visit.place.repo, state, limit, words)
    return ManyPads(pads=[PadAnswer.of(pad, pads) for pad in found])


@router.post("", status_code=201)
async def create_pad(body: NewPad, visit: Visiting, pads: ThePads) -> OnePad:
    """Make a scratchpad, at revision 1."""
    return _one(await pads.create(visit, body.title, body.text, body.reason), pads)


@router.get("/{pad_id}")
async def read_pad(
    pad_id: PadId,
    visit: Visiting,
    pads: ThePads,
    headings: bool = False,
    section: str | None = None,
    tail: Annotated[int | None, Query(ge=1, le=MAX_TAIL_LINES)] = None,
    full: bool = False,
    revision: SomeRevision = None,
) -> Reading:
    """A short pad whole and a long one in outline, or the part that is asked for."""
    pad = await pads.get(visit.place.repo, pad_id)
    text = await pads.body(pad, revision)
    part = await asyncio.to_thread(
        excerpt, text, headings=headings, section=section, tail=tail, full=full
    )
    return Reading(
        pad=PadAnswer.of(pad, pads),
        revision=revision or pad.revision,
        form=part.form,
        text=part.text,
        headings=None if part.headings is None else list(map(Heading.of, part.headings)),
        omitted=part.left_out,
    )


@router.get("/{pad_id}/history")
async def list_revisions(
    pad_id: PadId,
    visit: Visiting,
    pads: ThePads,
    limit: Annotated[int, Query(ge=1, le=MAX_REVISIONS)] = REVISIONS,
    full: bool = False,
    revision: SomeRevision = None,
) -> History:
    """Newest first, from `revision` back. With `full` each has its text, so there may be fewer."""
    pad = await pads.get(visit.place.repo, pad_id)
    rows = await pads.history(pad, limit, revision)
    texts = await pads.bodies(pad, rows) if full else [None] * len(rows)
    revisions = [
        RevisionAnswer(**row.model_dump(), text=text)
        for row, text in zip(rows, texts, strict=False)
    ]
    return History(pad=PadAnswer.of(pad, pads), revisions=revisions)


@router.post("/{pad_id}/use")
async def use_pad(pad_id: PadId, visit: Visiting, pads: ThePads) -> OnePad:
    """Attach the caller to it, in its checkout. Its later claims there are this pad's."""
    return _one(await pads.use(visit, pad_id), pads)


@router.post("/{pad_id}/append")
async def append_to_pad(pad_id: PadId, body: Writing, visit: Visiting, pads: ThePads) -> OnePad:
    """Add text at its end, on a line of its own."""
    return _one(await pads.append(body.by(visit, pad_id), body.text), pads)


@router.post("/{pad_id}/replace")
async def replace_pad(pad_id: PadId, body: Writing, visit: Visiting, pads: ThePads) -> OnePad:
    """Replace all of its text."""
    return _one(await pads.replace(body.by(visit, pad_id), body.text), pads)


@router.post("/{pad_id}/edit-section")
async def edit_section(
    pad_id: PadId, body: SectionWriting, visit: Visiting, pads: ThePads
) -> OnePad:
    """Replace what is under one heading, its subsections included."""
    return _one(await pads.edit_section(body.by(visit, pad_id), body.heading, body.text), pads)


@router.post("/{pad_id}/rename")
async def rename_pad(pad_id: PadId, body: Renaming, visit: Visiting, pads: ThePads) -> OnePad:
    """Give it another title."""
    return _one(await pads.rename(body.by(visit, pad_id), body.title), pads)


@router.post("/{pad_id}/{move}")
async def move_pad(
    pad_id: PadId, move: Move, body: Moving, visit: Visiting, pads: ThePads
) -> OnePad:
    """Archive or restore it, trash or recover it. 409 while another live participant uses it."""
    return _one(await pads.move(body.by(visit, pad_id), move), pads)


def _one(pad: Pad, pads: Pads) -> OnePad:
    return OnePad(pad=PadAnswer.of(pad, pads))
