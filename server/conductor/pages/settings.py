"""The Settings page: this browser's choices, the other browsers, and the server."""

from fastapi import APIRouter, Request, Response

from conductor import __version__
from conductor.pages.regions import TheRegions
from conductor.pages.rendering import page
from conductor.pages.replies import say, show_page
from conductor.pages.sign_in import signed_in
from conductor.pages.view import View
from conductor.serving.addresses import reach
from conductor.serving.parts import Owner, TheAddresses, TheRoots, TheSettings, TheSignIns

router = APIRouter(prefix="/settings")


@router.get("", dependencies=[signed_in])
async def settings_page(
    request: Request,
    regions: TheRegions,
    settings: TheSettings,
    addresses: TheAddresses,
    roots: TheRoots,
) -> Response:
    server = {"settings": settings, "addresses": addresses, "roots": roots, "version": __version__}
    return await show_page(request, regions, View(page="settings"), **server)


@router.post("/pair")
async def pair(
    request: Request, owner: Owner, sign_ins: TheSignIns, addresses: TheAddresses
) -> Response:
    text, code = sign_ins.codes.issue(owner.grant)
    base = addresses.link_base(request)
    shown = {"text": text, "code": code, "base": base, "reach": reach(base)}
    return page(request, "dialogs/pair.html", addresses=addresses, **shown)


@router.post("/browsers/revoke-others")
async def revoke_others(owner: Owner, sign_ins: TheSignIns) -> Response:
    await sign_ins.end(*(each for each in sign_ins if each is not owner.sign_in))
    return say("Signed out everywhere else")


@router.post("/browsers/{sign_in_id}/revoke")
async def revoke(sign_in_id: str, _: Owner, sign_ins: TheSignIns) -> Response:
    await sign_ins.end(*(each for each in sign_ins if each.id == sign_in_id))
    return say("Signed out")
