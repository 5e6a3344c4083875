"""The HTML routes, one file for each area."""

from fastapi import APIRouter

from conductor.pages import launch, live, share, sign_in, workbench

router = APIRouter(include_in_schema=False)
for area in (sign_in, workbench, launch, share, live):
    router.include_router(area.router)
