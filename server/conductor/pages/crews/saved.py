"""The Crews page, and what is done to a saved crew as a whole."""

import json
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response, UploadFile

from conductor.pages.regions import TheRegions
from conductor.pages.replies import go_to, say, show_page
from conductor.pages.sign_in import signed_in
from conductor.pages.view import View
from conductor.serving.downloads import as_file
from conductor.serving.parts import TheCrews, owner_only
from conductor.wording import counted

router = APIRouter(prefix="/crews")


@router.get("", dependencies=[signed_in])
async def crews_page(
    request: Request, regions: TheRegions, offset: Annotated[int, Query(ge=0)] = 0
) -> Response:
    return await show_page(request, regions, View(page="crews", offset=offset))


@router.post("/examples", dependencies=[owner_only])
async def add_examples(crews: TheCrews) -> Response:
    return say(f"Added {counted(len(await crews.add_examples()), 'example')}")


@router.post("/import", dependencies=[owner_only])
async def import_crew(request: Request, file: UploadFile, crews: TheCrews) -> Response:
    crew = await crews.import_file(await file.read(), file.filename or "The file")
    return go_to(request, f"/crews/{crew.id}", "Imported")


@router.get("/{crew_id}/export", dependencies=[signed_in])
async def export_crew(crew_id: str, crews: TheCrews) -> Response:
    crew = crews.get(crew_id)
    text = json.dumps(crew.exported(), indent=2, ensure_ascii=False) + "\n"
    return as_file(f"{crew.id}.json", text, "application/json")


@router.post("/{crew_id}/duplicate", dependencies=[owner_only])
async def duplicate(request: Request, crew_id: str, crews: TheCrews) -> Response:
    return go_to(request, f"/crews/{(await crews.duplicate(crew_id)).id}", "Duplicated")


@router.post("/{crew_id}/delete", dependencies=[owner_only])
async def delete(request: Request, crew_id: str, crews: TheCrews) -> Response:
    await crews.delete(crew_id)
    return go_to(request, "/crews", "Deleted. Its worktrees and branches stay")
