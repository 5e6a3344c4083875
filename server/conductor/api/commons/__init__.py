"""The commons' routes. Each learns from the query where its caller is, and who."""

from fastapi import APIRouter

from conductor.api.commons import claims, knowledge, overview, settings

router = APIRouter(prefix="/commons", tags=["commons"])
for area in (claims, overview, knowledge, settings):
    router.include_router(area.router)
