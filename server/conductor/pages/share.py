"""The Share dialog."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from starlette.responses import HTMLResponse

from conductor.auth.links import MAX_TTL_S
from conductor.pages.regions import TheRegions
from conductor.pages.rendering import qr_code, render
from conductor.protocol import MAX_NAME_CHARS, Role
from conductor.serving.parts import OwnedSession, TheAddresses, TheLinks, TheSessions, owner_only

router = APIRouter(prefix="/sessions/{session_id}/share", dependencies=[owner_only])

RoleField = Annotated[Role, Form()]


def _to_copy(html: str, link_url: str) -> Response:
    """The page puts the header's link on the clipboard."""
    return HTMLResponse(html, headers={"X-Conductor-Copy": link_url})


@router.post("")
async def dialog(
    request: Request,
    session_id: str,
    sessions: TheSessions,
    links: TheLinks,
    addresses: TheAddresses,
    regions: TheRegions,
    role: RoleField = "view",
) -> Response:
    session = sessions.get_running(session_id)
    link = await links.quick(session.id, role, replace=False)
    shown = {"share-links": regions.share_links(request, session.id)}
    html = render(request, "dialogs/share.html", session=session, regions=shown)
    return _to_copy(html, addresses.link_url(request, link))


@router.post("/role")
async def change_role(
    request: Request,
    session_id: str,
    role: RoleField,
    sessions: TheSessions,
    links: TheLinks,
    addresses: TheAddresses,
    regions: TheRegions,
) -> Response:
    link = await links.quick(sessions.get_running(session_id).id, role, replace=True)
    return _to_copy(regions.share_links(request, session_id), addresses.link_url(request, link))


@router.post("/links")
async def create(
    request: Request,
    session_id: str,
    role: RoleField,
    ttl: Annotated[int, Form(ge=0, le=MAX_TTL_S)],
    sessions: TheSessions,
    links: TheLinks,
    addresses: TheAddresses,
    regions: TheRegions,
    label: Annotated[str, Form(max_length=MAX_NAME_CHARS)] = "",
) -> Response:
    link = await links.create(sessions.get_running(session_id).id, role, label, ttl)
    return _to_copy(regions.share_links(request, session_id), addresses.link_url(request, link))


@router.post("/links/{link_id}/revoke")
async def revoke(
    request: Request, link_id: str, session: OwnedSession, links: TheLinks, regions: TheRegions
) -> Response:
    await links.revoke(session.id, link_id)
    return HTMLResponse(regions.share_links(request, session.id))


@router.post("/links/{link_id}/qr")
async def show_qr_code(
    request: Request, link_id: str, session: OwnedSession, links: TheLinks, addresses: TheAddresses
) -> Response:
    """A POST, so that the browser sends the Origin from which the link's address is made."""
    return HTMLResponse(qr_code(addresses.link_url(request, links.get(session.id, link_id))))
