"""The JSON routes and the viewers' WebSocket, one file for each area."""

from fastapi import APIRouter

from conductor.api import (
    attention,
    catalog,
    conclave,
    events,
    headless,
    links,
    server,
    sessions,
    team,
    viewers,
)
from conductor.serving.problems import ErrorBody

router = APIRouter(responses={"4XX": {"model": ErrorBody, "description": "A refusal"}})
for area in (server, catalog, sessions, attention, links, events, headless, conclave, team):
    router.include_router(area.router, prefix="/api")
router.include_router(viewers.router)
