"""A crew's page. The browser holds the draft, as a form, and sends the whole of it at each edit."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response

from conductor.crews.saved import Crew
from conductor.errors import ConductorError
from conductor.pages.crews.draft import Draft
from conductor.pages.crews.runs import after_launch
from conductor.pages.launch import TheChoices
from conductor.pages.regions import TheRegions
from conductor.pages.rendering import page, render
from conductor.pages.sign_in import signed_in
from conductor.pages.view import CrewTab, View
from conductor.pages.workbench import go_to, show_page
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
from conductor.workspace import git
from conductor.workspace.worktrees import place_of

REDRAWN = ("members", "switches", "unsaved")

router = APIRouter(prefix="/crews")


@dataclass
class Editor:
    choices: TheChoices
    launcher: TheLauncher
    roots: TheRoots
    runs: TheRuns

    def context(self, draft: Draft, crew: Crew | None) -> dict[str, object]:
        return {
            "draft": draft,
            "crew": crew,
            "changes": list(draft.changes(Draft.of(crew.plan))) if crew else [],
            "is_live": crew and any(run.live for run in self.runs.of_crew(crew.id)),
            "choices": self.choices,
            "yolo": self.launcher.settings.yolo,
            "default_cwd": self.roots.default,
        }


async def _posted(request: Request) -> Draft:
    return Draft.read(await request.form())


TheEditor = Annotated[Editor, Depends()]
Posted = Annotated[Draft, Depends(_posted)]


@router.get("/new", dependencies=[signed_in])
async def new_crew(request: Request, regions: TheRegions, editor: TheEditor) -> Response:
    (draft := Draft()).add(editor.choices.first)
    view = View(page="crew", tab="setup")
    return await show_page(request, regions, view, **editor.context(draft, None))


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
    return await show_page(request, regions, view, **editor.context(Draft.of(crew.plan), crew))


@router.post("/draft", dependencies=[owner_only])
async def redraw(
    request: Request,
    draft: Posted,
    crews: TheCrews,
    editor: TheEditor,
    crew: Annotated[str, Form()] = "",
    edit: Annotated[str, Form()] = "",
) -> dict[str, str]:
    """HTML by element id. Nothing is stored."""
    draft.apply(edit)
    context = editor.context(draft, crews.find(crew))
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
    return go_to(request, f"/crews/{(await crews.add(draft.plan())).id}", "Saved")


@router.post("/{crew_id}", dependencies=[owner_only])
async def save(request: Request, crew_id: str, draft: Posted, crews: TheCrews) -> Response:
    """One that was deleted meanwhile is saved anew, so that the edits are not lost."""
    plan = draft.plan()
    crew = await (crews.update(crew_id, plan) if crews.find(crew_id) else crews.add(plan, crew_id))
    return go_to(request, f"/crews/{crew.id}", "Saved")


@router.post("/{crew_id}/launch")
async def launch(
    request: Request,
    crew_id: str,
    owner: Owner,
    draft: Posted,
    crews: TheCrews,
    launching: TheLaunching,
    addresses: TheAddresses,
    run_name: Annotated[str, Form(max_length=MAX_NAME_CHARS)] = "",
) -> Response:
    """From the editor it saves first, if the plan can be launched."""
    crew = crews.get(crew_id)
    if draft.rows and draft != Draft.of(crew.plan):
        await launching.check(plan := draft.plan(), anywhere=owner.local)
        crew = await crews.update(crew_id, plan)
    launched = await launching.launch(crew, run_name, anywhere=owner.local)
    stay = f"/crews/{crew_id}" if draft.rows else ""
    return after_launch(request, addresses, launched, None if crew.plan.open_run else stay)
