"""The HTML routes, one file for each area."""

from fastapi import APIRouter

from conductor.pages import (
    account,
    agents,
    commands,
    events,
    headless,
    installing,
    joining,
    keys,
    landing,
    launch,
    live,
    notices,
    push,
    radar,
    settings,
    share,
    sign_in,
    usage,
    workbench,
)
from conductor.pages.commons import pads, repositories
from conductor.pages.councils import sitting, starting
from conductor.pages.crews import editor, runs, saved
from conductor.pages.studies import commissioning, reading

router = APIRouter(include_in_schema=False)
for area in (
    *(sign_in, joining, workbench, headless, launch, share, agents, events, live),
    *(saved, editor, runs, landing, commands, starting, sitting),
    *(commissioning, reading, repositories, pads, radar),
    *(account, settings, keys, push, installing, usage, notices),
):
    router.include_router(area.router)
