"""The HTML routes, one file for each area."""

from fastapi import APIRouter

from conductor.pages import (
    agents,
    commands,
    events,
    headless,
    joining,
    landing,
    launch,
    live,
    share,
    sign_in,
    workbench,
)
from conductor.pages.crews import editor, runs, saved

router = APIRouter(include_in_schema=False)
for area in (
    *(sign_in, joining, workbench, headless, launch, share, agents, events, live),
    *(saved, editor, runs, landing, commands),
):
    router.include_router(area.router)
