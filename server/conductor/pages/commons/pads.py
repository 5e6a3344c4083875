"""A scratchpad's page: reading it, its editor and its history."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Path, Query, Request, Response
from pydantic import BaseModel, Field

from conductor.commons.commons import MAX_TEXT_CHARS
from conductor.commons.pads.pads import Move, Pads, Write
from conductor.commons.pads.rows import MAX_NUMBER, Pad
from conductor.commons.pads.text import MAX_TITLE_CHARS, as_body
from conductor.errors import Conflict
from conductor.pages.commons.markdown import rendered
from conductor.pages.commons.patches import patch
from conductor.pages.commons.visiting import Person, ask
from conductor.pages.regions import TheRegions
from conductor.pages.rendering import render
from conductor.pages.replies import go_to, show_page
from conductor.pages.sign_in import signed_in
from conductor.pages.view import PadTab, View
from conductor.serving.parts import TheCommons, ThePads, owner_only

router = APIRouter(prefix="/commons/{repo}/pads")

Line = Annotated[str, Form()]


class Draft(BaseModel):
    """As JSON, since a form's field may be smaller than a pad."""

    text: str
    revision: int = Field(ge=1)  # that it began from
    reason: str = ""


async def _pad(
    repo: str, pad_id: Annotated[int, Path(ge=0, le=MAX_NUMBER)], commons: TheCommons, pads: ThePads
) -> Pad:
    return await pads.get(commons.repositories.get(repo).id, pad_id)


ThePad = Annotated[Pad, Depends(_pad)]


@router.get("")
async def new_dialog(request: Request, _: Person) -> Response:
    return ask(request, "New scratchpad", "Create", "Title", MAX_TITLE_CHARS)


@router.post("")
async def create(request: Request, visit: Person, pads: ThePads, title: Line = "") -> Response:
    pad = await pads.create(visit, title)
    return go_to(request, f"/commons/{pad.repo}/pads/{pad.id}?tab=edit")


@router.get("/{pad_id}", dependencies=[signed_in])
async def pad_page(
    request: Request,
    pad: ThePad,
    regions: TheRegions,
    pads: ThePads,
    tab: PadTab = "read",
    revision: Annotated[int | None, Query(ge=1, le=MAX_NUMBER)] = None,
) -> Response:
    view = View(page="pad", repo=pad.repo, pad=pad.id, tab=tab)
    context: dict[str, object] = {}
    if tab == "edit":
        context = {"body": await pads.body(pad)}
    elif tab == "history":
        view.revision = revision or pad.revision
        context = await _revision(pads, pad, view.revision)
    return await show_page(request, regions, view, pad=pad, **context)


async def _revision(pads: Pads, pad: Pad, number: int) -> dict[str, object]:
    after = await pads.body(pad, number)
    chosen, *earlier = await pads.history(pad, 2, number)
    before = await pads.body(pad, number - 1) if earlier else ""
    return {
        "chosen": chosen,
        "earlier": earlier[0] if earlier else None,
        "cut_off": number > 1 and not earlier,
        "patch": await asyncio.to_thread(patch, before, after),
        "html": await asyncio.to_thread(rendered, after),
    }


@router.post("/{pad_id}/draft", dependencies=[owner_only])
async def check_draft(request: Request, draft: Draft, pad: ThePad, pads: ThePads) -> dict[str, str]:
    """Its preview, and what others have saved since it began."""
    changes = None
    if draft.revision != pad.revision:
        before, after = await pads.body(pad, draft.revision), await pads.body(pad)
        changes = await asyncio.to_thread(patch, before, after)
    return {
        "news": render(request, "commons/news.html", pad=pad, patch=changes),
        "preview": await asyncio.to_thread(lambda: rendered(as_body(draft.text))),
    }


@router.post("/{pad_id}/text")
async def save(draft: Draft, visit: Person, pad: ThePad, pads: ThePads) -> dict[str, int]:
    try:
        saved = await pads.replace(Write(visit, pad.id, draft.revision, draft.reason), draft.text)
    except Conflict as error:
        if error.code != "stale_revision":
            raise
        words = f"Not saved: this scratchpad has changed since revision {draft.revision}."
        raise Conflict(error.code, f"{words} Your text is still here.") from None
    return {"revision": saved.revision}


@router.get("/{pad_id}/rename", dependencies=[owner_only])
async def rename_dialog(request: Request, pad: ThePad) -> Response:
    return ask(request, "Rename", "Rename", "Title", MAX_TITLE_CHARS, value=pad.title)


@router.post("/{pad_id}/rename", status_code=204)
async def rename(visit: Person, pad: ThePad, pads: ThePads, title: Line = "") -> None:
    await pads.rename(Write(visit, pad.id), title)


@router.get("/{pad_id}/trash", dependencies=[owner_only])
async def trash_dialog(request: Request) -> Response:
    note = "It keeps its history, and you can recover it."
    return ask(
        request, "Move to the trash", "Move to the trash", "Reason", MAX_TEXT_CHARS, note=note
    )


@router.post("/{pad_id}/{move}", status_code=204)
async def move_pad(
    move: Move, visit: Person, pad: ThePad, pads: ThePads, reason: Line = ""
) -> None:
    await pads.move(Write(visit, pad.id, reason=reason), move)
