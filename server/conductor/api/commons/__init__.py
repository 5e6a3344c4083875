"""The commons' routes. Each learns from the query where its caller is, and who."""

from fastapi import APIRouter

from conductor.api.commons import claims, conflicts, knowledge, overview, pads, settings

router = APIRouter(prefix="/commons", tags=["commons"])
for area in (claims, conflicts, overview, knowledge, pads, settings):
    router.include_router(area.router)
