"""The JSON routes and the viewers' WebSocket, one file for each area."""

from fastapi import APIRouter

from conductor.api import (
    attention,
    catalog,
    changes,
    commons,
    conclave,
    councils,
    crews,
    events,
    files,
    forming,
    headless,
    hosts,
    keys,
    links,
    openai,
    runs,
    server,
    sessions,
    studies,
    team,
    usage,
    viewers,
    worktrees,
)

router = APIRouter()
for area in (
    *(server, catalog, sessions, attention, links, events, files, changes, usage, studies),
    *(headless, conclave, team, crews, runs, worktrees, forming),
    commons,
    councils,
    keys,
):
    router.include_router(area.router, prefix="/api")
router.include_router(openai.router)
router.include_router(viewers.router)
router.include_router(hosts.router)
