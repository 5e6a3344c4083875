"""One plan's or review's page, and its buttons."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from conductor.errors import NotFound
from conductor.pages.regions import TheRegions
from conductor.pages.replies import say, show_page
from conductor.pages.sign_in import signed_in
from conductor.pages.view import View
from conductor.serving.downloads import as_file
from conductor.serving.parts import TheStudies, owner_only
from conductor.studies import report
from conductor.studies.study import Study
from conductor.turns.documents import inert

router = APIRouter()


async def _named(study_id: str, studies: TheStudies) -> Study:
    return studies.get(study_id)


Named = Annotated[Study, Depends(_named)]


@router.get("/plans/{study_id}", dependencies=[signed_in])
@router.get("/reviews/{study_id}", dependencies=[signed_in])
async def study_page(request: Request, study: Named, regions: TheRegions) -> Response:
    return await show_page(request, regions, View(page="study", study=study.id), study=study)


@router.get("/plans/{study_id}/markdown", dependencies=[signed_in])
@router.get("/reviews/{study_id}/markdown", dependencies=[signed_in])
async def download(study: Named) -> Response:
    if not (text := await asyncio.to_thread(report.result, study)):
        raise NotFound("no_result", f"This {study.kind} has no result.")
    return as_file(f"{study.kind}-{study.id}.md", await asyncio.to_thread(inert, f"{text}\n"))


@router.post("/plans/{study_id}/abort", dependencies=[owner_only])
@router.post("/reviews/{study_id}/abort", dependencies=[owner_only])
async def abort(study: Named, studies: TheStudies) -> Response:
    await studies.abort(study)
    return say("Aborted")
