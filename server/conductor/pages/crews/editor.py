"""A crew's page. The browser holds the draft, as a form, and sends the whole of it at each edit.

Beside it, under SAVED_PREFIX, comes the form as it was when it was loaded or last saved.
"""

import json
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from starlette.datastructures import FormData

from conductor.crews.plan import Flaw, Spot
from conductor.crews.saved import ChangedElsewhere, Crew
from conductor.errors import ConductorError
from conductor.pages.crews.draft import Draft
from conductor.pages.crews.runs import after_launch
from conductor.pages.launch import TheChoices
from conductor.pages.regions import TheRegions
from conductor.pages.rendering import page, render
from conductor.pages.replies import go_to, say, show_page
from conductor.pages.sign_in import signed_in
from conductor.pages.view import CrewTab, View
from conductor.protocol import MAX_NAME_CHARS
from conductor.serving.parts import (
    Owner,
    TheAddresses,
    TheCrews,
    TheLauncher,
    TheLaunching,
    TheRoots,
    TheRuns,
    owner_only,
)
from conductor.serving.problems import json_problem
from conductor.workspace import git
from conductor.workspace.worktrees import place_of

REDRAWN = ("members", "switches", "unsaved")
SAVED_PREFIX = "saved."
SAVED_HEADER = "X-Conductor-Saved"  # the draft that was sent is now the saved crew
VERSION_HEADER = "X-Conductor-Version"  # the one that the next save may replace
FIELDS_HEADER = "X-Conductor-Fields"  # those that a refusal is about, as a JSON list

_OF_THE_DIRECTORY = ("not_a_repo", "cwd_missing", "cwd_not_allowed")

router = APIRouter(prefix="/crews")


@dataclass
class Editor:
    choices: TheChoices
    launcher: TheLauncher
    roots: TheRoots
    runs: TheRuns

    def context(self, draft: Draft, saved: Draft, crew_id: str) -> dict[str, object]:
        return {
            "draft": draft,
            "crew_id": crew_id,
            "changes": list(draft.changes(saved)) if crew_id else [],
            "is_live": any(run.live for run in self.runs.of_crew(crew_id)),
            "choices": self.choices,
            "yolo": self.launcher.settings.yolo,
            "default_cwd": self.roots.default,
        }


async def _posted(request: Request) -> Draft:
    return Draft.read(await request.form())


async def _last_saved(request: Request) -> Draft:
    fields = (await request.form()).multi_items()
    saved = [(k.removeprefix(SAVED_PREFIX), v) for k, v in fields if k.startswith(SAVED_PREFIX)]
    return Draft.read(FormData(saved))


TheEditor = Annotated[Editor, Depends()]
Posted = Annotated[Draft, Depends(_posted)]
LastSaved = Annotated[Draft, Depends(_last_saved)]
Version = Annotated[str, Form()]


@router.get("/new", dependencies=[signed_in])
async def new_crew(request: Request, regions: TheRegions, editor: TheEditor) -> Response:
    (draft := Draft()).add(editor.choices.first)
    view = View(page="crew", tab="setup")
    return await show_page(request, regions, view, crew=None, **editor.context(draft, draft, ""))


@router.get("/{crew_id}", dependencies=[signed_in])
async def crew_page(
    request: Request,
    crew_id: str,
    crews: TheCrews,
    regions: TheRegions,
    editor: TheEditor,
    tab: CrewTab = "setup",
) -> Response:
    crew, view = crews.get(crew_id), View(page="crew", crew=crew_id, tab=tab)
    context = editor.context(draft := Draft.of(crew.plan), draft, crew_id)
    return await show_page(request, regions, view, crew=crew, **context)


@router.post("/draft", dependencies=[owner_only])
async def redraw(
    request: Request,
    draft: Posted,
    saved: LastSaved,
    editor: TheEditor,
    crew: Annotated[str, Form()] = "",
    edit: Annotated[str, Form()] = "",
) -> dict[str, str]:
    """HTML by element id. Nothing is stored."""
    draft.apply(edit)
    context = editor.context(draft, saved, crew)
    return {f"crew-{part}": render(request, f"crews/{part}.html", **context) for part in REDRAWN}


@router.get("/draft/site", dependencies=[owner_only])
def describe_site(request: Request, roots: TheRoots, cwd: str = "") -> Response:
    directory = place = problem = None
    try:
        place = place_of(directory := roots.directory(cwd.strip()))
    except ConductorError as error:
        problem = error.message
    branch = place and git.branch(place.source)
    return page(request, "crews/site.html", usable=bool(directory), branch=branch, problem=problem)


@router.post("", dependencies=[owner_only])
async def create(request: Request, draft: Posted, crews: TheCrews) -> Response:
    try:
        crew = await crews.add(draft.plan())
    except Flaw as error:
        return _refusal(error, draft)
    return go_to(request, f"/crews/{crew.id}", "Saved")


@router.post("/{crew_id}", dependencies=[owner_only])
async def save(crew_id: str, draft: Posted, crews: TheCrews, version: Version = "") -> Response:
    """One that was deleted meanwhile is saved anew, so that the edits are not lost."""
    try:
        if crews.find(crew_id):
            crew = await crews.update(crew_id, draft.plan(), version)
        else:
            crew = await crews.add(draft.plan(), crew_id)
    except ConductorError as error:
        return _refusal(error, draft)
    return say("Saved", Response(status_code=204, headers=_saved_as(crew)))


@router.post("/{crew_id}/launch")
async def launch(
    request: Request,
    crew_id: str,
    owner: Owner,
    draft: Posted,
    saved: LastSaved,
    crews: TheCrews,
    launching: TheLaunching,
    addresses: TheAddresses,
    run_name: Annotated[str, Form(max_length=MAX_NAME_CHARS)] = "",
    version: Version = "",
) -> Response:
    """From the editor it saves first, if the plan can be launched."""
    crew, headers = crews.get(crew_id), {}
    try:
        if draft != saved:
            await launching.check(plan := draft.plan(), anywhere=owner.local)
            headers = _saved_as(crew := await crews.update(crew_id, plan, version))
        launched = await launching.launch(crew, run_name, anywhere=owner.local)
        response = after_launch(request, addresses, launched, opens=crew.plan.open_run)
    except ConductorError as error:
        response = _refusal(error, draft)
    response.headers.update(headers)
    return response


def _saved_as(crew: Crew) -> dict[str, str]:
    return {SAVED_HEADER: "true", VERSION_HEADER: crew.version}


def _refusal(error: ConductorError, draft: Draft) -> Response:
    response = json_problem(error)
    if isinstance(error, ChangedElsewhere):
        response.headers[VERSION_HEADER] = error.crew.version
    spots = error.spots if isinstance(error, Flaw) else []
    if error.code in _OF_THE_DIRECTORY:
        spots = [Spot("cwd")]
    response.headers[FIELDS_HEADER] = json.dumps(list(draft.fields_at(spots)))
    return response
