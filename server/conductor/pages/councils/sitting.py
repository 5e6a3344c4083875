"""One council's page, its dialogs and its buttons."""

import asyncio
import secrets
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response

from conductor.council import review, transcript
from conductor.council.council import Council, Message
from conductor.council.terms import Budget, Rounds, Words
from conductor.errors import NotFound
from conductor.pages.regions import TheRegions
from conductor.pages.rendering import page
from conductor.pages.replies import go_to, say, show_page
from conductor.pages.sign_in import signed_in
from conductor.pages.view import View
from conductor.serving.downloads import as_file
from conductor.serving.parts import Owner, TheChair, TheCouncils, TheVoice

router = APIRouter(prefix="/councils/{council_id}")


async def _owned(council_id: str, _: Owner, councils: TheCouncils) -> Council:
    return councils.get(council_id)


Owned = Annotated[Council, Depends(_owned)]


@router.get("", dependencies=[signed_in])
async def council_page(
    request: Request, council_id: str, councils: TheCouncils, regions: TheRegions
) -> Response:
    council = councils.get(council_id)
    view = View(page="council", council=council.id)
    return await show_page(request, regions, view, council=council)


@router.get("/transcript", dependencies=[signed_in])
async def download_transcript(council_id: str, councils: TheCouncils) -> Response:
    council = councils.get(council_id)
    return as_file(f"council-{council.id}.md", await transcript.markdown(council))


@router.get("/reply")
async def reply_dialog(request: Request, council: Owned, number: int, name: str) -> Response:
    parts = next((each.parts for each in council.rounds if each.number == number), {})
    if not ((part := parts.get(name)) and part.reply):
        raise NotFound("reply_not_found", "There is no such reply.")
    return page(request, "councils/reply.html", number=number, name=name, part=part)


@router.get("/review")
async def review_dialog(request: Request, council: Owned) -> Response:
    found = await asyncio.to_thread(review.of, council)
    return page(request, "councils/review.html", council=council, review=found)


@router.get("/resume")
async def resume_dialog(request: Request, council: Owned) -> Response:
    return page(request, "councils/resume.html", council=council)


@router.post("/inject")
async def inject(
    council: Owned, chair: TheChair, by: TheVoice, message: Annotated[Words, Form()]
) -> Response:
    await chair.inject(council, Message(secrets.token_hex(8), by, message))
    if council.round.number >= council.last_round:
        return say("This is the last round, so they hear it only if you resume the council")
    return say(f"Every councillor gets it in round {council.round.number + 1}")


@router.post("/abort")
async def abort(council: Owned, chair: TheChair) -> Response:
    await chair.abort(council)
    return say("Aborted. Its worktrees and branches stay")


@router.post("/resume")
async def resume(
    council: Owned,
    chair: TheChair,
    rounds: Annotated[Rounds, Form()],
    budget: Annotated[Budget | None, Form()] = None,
) -> Response:
    await chair.resume(council, rounds, budget)
    return say("Resumed")


@router.post("/accept")
async def accept(council: Owned, chair: TheChair) -> Response:
    await chair.accept(council)
    return say(
        "Accepted. Some work was not merged, and is kept" if council.leftovers else "Accepted"
    )


@router.post("/reject")
async def reject(
    council: Owned,
    chair: TheChair,
    by: TheVoice,
    feedback: Annotated[Words, Form()],
    resume: Annotated[bool, Form()] = False,
) -> Response:
    rejection = Message(secrets.token_hex(8), by, feedback, "rejection")
    await chair.reject(council, rejection, resume=resume)
    return say("Rejected. It goes on with your feedback" if resume else "Rejected")


@router.post("/remove")
async def remove(request: Request, council: Owned, chair: TheChair) -> Response:
    if leftovers := await chair.remove(council):
        return page(request, "councils/removed.html", leftovers=leftovers)
    return go_to(request, "/councils", "Removed")
