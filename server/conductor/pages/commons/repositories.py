"""The list of repositories, the commons of each, and what a person does to its facts."""

from typing import Annotated

from fastapi import APIRouter, Form, Path, Request, Response

from conductor.commons.commons import MAX_TEXT_CHARS
from conductor.commons.pads.rows import MAX_NUMBER, State
from conductor.pages.commons.visiting import Person, ask
from conductor.pages.regions import TheRegions
from conductor.pages.replies import show_page
from conductor.pages.sign_in import signed_in
from conductor.pages.view import CommonsTab, View
from conductor.serving.parts import TheCommons, TheKnowledge

router = APIRouter(prefix="/commons")

FactId = Annotated[int, Path(ge=0, le=MAX_NUMBER)]
Line = Annotated[str, Form()]


@router.get("", dependencies=[signed_in])
async def repositories(request: Request, regions: TheRegions) -> Response:
    return await show_page(request, regions, View(page="commons"))


@router.get("/{repo}", dependencies=[signed_in])
async def repository(
    request: Request,
    repo: str,
    regions: TheRegions,
    commons: TheCommons,
    tab: CommonsTab = "overview",
    state: State = "active",
    words: str = "",
) -> Response:
    found = commons.repositories.get(repo)
    view = View(page="repository", repo=found.id, tab=tab, state=state, words=words)
    return await show_page(request, regions, view, repository=found, max_chars=MAX_TEXT_CHARS)


@router.post("/{repo}/enable", status_code=204)
async def enable(visit: Person, commons: TheCommons) -> None:
    await commons.configure(visit.place.repo, {}, disabled=False)


@router.post("/{repo}/facts", status_code=204)
async def add_fact(
    visit: Person,
    knowledge: TheKnowledge,
    text: Line = "",
    path: Line = "",
    tags: Line = "",
    pin: Annotated[bool, Form()] = False,
) -> None:
    await knowledge.add(visit, text, path=path.strip(), tags=tags.split(","), pin=pin)


@router.post("/{repo}/facts/{number}/pin", status_code=204)
async def pin_fact(number: FactId, visit: Person, knowledge: TheKnowledge) -> None:
    await knowledge.pin(visit, number, pinned=True)


@router.post("/{repo}/facts/{number}/unpin", status_code=204)
async def unpin_fact(number: FactId, visit: Person, knowledge: TheKnowledge) -> None:
    await knowledge.pin(visit, number, pinned=False)


@router.get("/{repo}/facts/{number}/forget")
async def forget_dialog(request: Request, number: FactId, _: Person) -> Response:
    note = "Agents are no longer told of it. You can bring it back."
    return ask(request, f"Forget fact {number}", "Forget", "Reason", MAX_TEXT_CHARS, note=note)


@router.post("/{repo}/facts/{number}/forget", status_code=204)
async def forget_fact(
    number: FactId, visit: Person, knowledge: TheKnowledge, reason: Line = ""
) -> None:
    await knowledge.forget(visit, number, reason)


@router.post("/{repo}/facts/{number}/recall", status_code=204)
async def recall_fact(number: FactId, visit: Person, knowledge: TheKnowledge) -> None:
    await knowledge.recall(visit, number)
