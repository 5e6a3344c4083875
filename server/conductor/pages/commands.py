"""The command palette's places, and the list of shortcuts."""

from datetime import datetime
from itertools import islice

from fastapi import APIRouter, Request, Response

from conductor.pages.families import needs_you
from conductor.pages.rendering import page
from conductor.pages.sign_in import signed_in
from conductor.serving.parts import (
    TheCommons,
    TheCouncils,
    TheCrews,
    TheRuns,
    TheSessions,
    TheStudies,
)
from conductor.session.session import Session

MAX_OF_A_KIND = 500

router = APIRouter(dependencies=[signed_in])


def _urgency(session: Session) -> tuple[bool, bool, bool, datetime]:
    began = session.profile.created_at
    return needs_you(session), session.state.running, not session.dormant, began


@router.get("/palette")
async def places(
    request: Request,
    sessions: TheSessions,
    runs: TheRuns,
    crews: TheCrews,
    commons: TheCommons,
    councils: TheCouncils,
    studies: TheStudies,
) -> Response:
    """The most urgent first, and then the newest."""
    by_urgency = sorted(sessions, key=_urgency, reverse=True)
    by_life = sorted(runs, key=lambda run: not run.live)
    return page(
        request,
        "palette/places.html",
        sessions=by_urgency[:MAX_OF_A_KIND],
        runs=by_life[:MAX_OF_A_KIND],
        crews=islice(crews, MAX_OF_A_KIND),
        repositories=islice(commons.repositories, MAX_OF_A_KIND),
        councils=islice(councils, MAX_OF_A_KIND),
        studies=islice(studies, MAX_OF_A_KIND),
        seat_of=runs.seat,
    )


@router.get("/shortcuts")
async def shortcuts(request: Request) -> Response:
    return page(request, "dialogs/shortcuts.html")
