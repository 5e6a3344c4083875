"""The HTML routes, one file for each area."""

from fastapi import APIRouter

from conductor.pages import (
    agents,
    events,
    headless,
    landing,
    launch,
    live,
    share,
    sign_in,
    workbench,
)
from conductor.pages.crews import editor, runs, saved

router = APIRouter(include_in_schema=False)
for area in (sign_in, workbench, headless, launch, share, agents, events, live):
    router.include_router(area.router)
for area in (saved, editor, runs, landing):
    router.include_router(area.router)
