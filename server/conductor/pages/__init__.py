"""The HTML routes, one file for each area."""

from fastapi import APIRouter

from conductor.pages import agents, events, headless, launch, live, share, sign_in, workbench

router = APIRouter(include_in_schema=False)
for area in (sign_in, workbench, headless, launch, share, agents, events, live):
    router.include_router(area.router)
