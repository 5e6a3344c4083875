"""The Yard, the Roundhouse, the session list and a session's own page."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from starlette.responses import RedirectResponse

from conductor.errors import Conflict
from conductor.pages.regions import TheRegions
from conductor.pages.rendering import page
from conductor.pages.replies import go_to, show_page
from conductor.pages.sign_in import signed_in
from conductor.pages.view import View, YardFilter
from conductor.protocol import MAX_NAME_CHARS
from conductor.serving.addresses import url
from conductor.serving.parts import OwnedSession, Owner, TheLauncher, TheSessions

router = APIRouter()


@router.get("/")
@router.get("/wall")
async def home(request: Request) -> Response:
    """A phone's home is the list."""
    focus = request.query_params.get("focus")
    on_phone = "Mobi" in request.headers.get("user-agent", "")
    path = "/sessions" if on_phone and not focus else "/yard"
    return RedirectResponse(url(request, path, focus=focus))


@router.get("/yard", dependencies=[signed_in])
async def yard(
    request: Request,
    regions: TheRegions,
    sessions: TheSessions,
    show: YardFilter = "all",
    focus: str = "",
) -> Response:
    if session := sessions.find(focus):
        view = View(page="focus", session=session.id, filter=show)
        return await show_page(request, regions, view, session=session)
    return await show_page(request, regions, View(page="yard", filter=show))


@router.get("/carousel")
async def carousel(request: Request) -> Response:
    return RedirectResponse(url(request, "/roundhouse"))


@router.get("/roundhouse", dependencies=[signed_in])
async def roundhouse(request: Request, regions: TheRegions) -> Response:
    return await show_page(request, regions, View(page="roundhouse"))


@router.get("/sessions", dependencies=[signed_in])
async def session_list(request: Request, regions: TheRegions) -> Response:
    return await show_page(request, regions, View(page="list"))


@router.get("/sessions/{session_id}", dependencies=[signed_in])
async def session_page(
    request: Request, session_id: str, regions: TheRegions, sessions: TheSessions
) -> Response:
    session = sessions.get(session_id)
    return await show_page(
        request, regions, View(page="session", session=session.id), session=session
    )


@router.get("/sessions/{session_id}/rename")
async def rename_dialog(request: Request, session: OwnedSession) -> Response:
    return page(request, "dialogs/rename.html", session=session, limit=MAX_NAME_CHARS)


@router.post("/sessions/{session_id}/rename", status_code=204)
async def rename(session: OwnedSession, name: Annotated[str, Form()] = "") -> None:
    await session.rename(name)


@router.post("/sessions/{session_id}/stop", status_code=204)
async def stop(
    session: OwnedSession, sessions: TheSessions, children: Annotated[bool, Form()] = False
) -> None:
    await sessions.stop(session, children=children)


@router.post("/sessions/{session_id}/resume")
async def resume(
    request: Request, session: OwnedSession, owner: Owner, launcher: TheLauncher
) -> Response:
    fresh = await launcher.resume(session, anywhere=owner.local)
    continued = fresh.state.knowledge.conversation.continued
    return go_to(request, f"/sessions/{fresh.id}", "Resumed" if continued else "Started anew")


@router.post("/sessions/resume-all")
async def resume_all(request: Request, owner: Owner, launcher: TheLauncher) -> Response:
    resumed, failed = await launcher.resume_all(anywhere=owner.local)
    if failed:
        causes = " ".join(f"{session.profile.name}: {error.message}" for session, error in failed)
        raise Conflict("not_all_resumed", f"Resumed {len(resumed)}, but not these. {causes}")
    return go_to(request, "/yard", f"Resumed {len(resumed)}")


@router.post("/sessions/{session_id}/remove")
async def remove(request: Request, session: OwnedSession, sessions: TheSessions) -> Response:
    await sessions.remove(session)
    return go_to(request, "/yard")
