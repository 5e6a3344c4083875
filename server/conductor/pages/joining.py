"""The pages on which someone joins another's session: by a link, or by a paste invite."""

from fastapi import APIRouter, Request, Response

from conductor.pages.regions import TheRegions
from conductor.pages.rendering import page
from conductor.pages.replies import show_page
from conductor.pages.sign_in import signed_in
from conductor.pages.view import View
from conductor.serving.parts import Presented, TheSettings, TheSignIns
from conductor.transport import endpoints, ice

router = APIRouter()
for_guests = APIRouter()  # all that a switchyard has of these


def _context(link_id: str, server: str) -> dict[str, object]:
    """The same for every id: only the fragment, which never reaches us here, opens anything."""
    names = {"name": '"server"', "switch": "an https:// proxy in front of it"}
    return {
        "link_id": link_id,
        "server": server and endpoints.checked(server, insecure=False, **names),
    }


@for_guests.get("/join/{link_id}")
async def guest_page(request: Request, link_id: str, server: str = "") -> Response:
    return page(request, "guest.html", **_context(link_id, server))


@router.get("/join/{link_id}")
async def join_page(
    request: Request,
    link_id: str,
    presented: Presented,
    sign_ins: TheSignIns,
    regions: TheRegions,
    server: str = "",
) -> Response:
    """For this server's owner it opens beside their own sessions."""
    if not sign_ins.find(presented.cookie):
        return await guest_page(request, link_id, server)
    return await show_page(request, regions, View(page="join"), **_context(link_id, server))


@router.get("/join", dependencies=[signed_in])
async def invite_dialog(request: Request) -> Response:
    return page(request, "dialogs/join.html")


@router.get("/paste")
@for_guests.get("/paste")
async def paste_page(request: Request, settings: TheSettings) -> Response:
    return page(request, "paste.html", has_stun=bool(ice.open_servers(settings)))
