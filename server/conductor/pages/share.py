"""The Share dialog, of a session or of a run."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response
from starlette.responses import HTMLResponse

from conductor.auth.links import MAX_TTL_S, Link
from conductor.errors import Forbidden
from conductor.host.pasting import Pasting
from conductor.pages.regions import TheRegions
from conductor.pages.rendering import page, qr_code, render
from conductor.protocol import MAX_NAME_CHARS, Role
from conductor.serving.parts import OwnedSession, TheAddresses, TheLinks, owner_only, part
from conductor.serving.sharing import SHAREABLE, Shared

router = APIRouter(dependencies=[owner_only])

RoleField = Annotated[Role, Form()]


class Replies:
    def __init__(self, request: Request, addresses: TheAddresses, regions: TheRegions) -> None:
        self._request = request
        self._addresses = addresses
        self._regions = regions

    def links(self, shared: Shared, made: Link | None = None) -> Response:
        html = self._regions.share_links(self._request, shared)
        return self._to_copy(html, made) if made else HTMLResponse(html)

    def dialog(self, shared: Shared, link: Link) -> Response:
        if self._addresses.rendezvous:
            self._addresses.rendezvous.share(shared.target.id)
        shown = {"share-links": self._regions.share_links(self._request, shared)}
        html = render(self._request, "dialogs/share.html", shared=shared, regions=shown)
        return self._to_copy(html, link)

    def qr_code(self, link: Link) -> Response:
        if link.told_once:
            raise Forbidden("forbidden", "That link cannot be shown again. Make another.")
        return HTMLResponse(qr_code(self._addresses.link_url(self._request, link)))

    def _to_copy(self, html: str, link: Link) -> Response:
        """The page puts the header's link on the clipboard."""
        address = self._addresses.link_url(self._request, link)
        return HTMLResponse(html, headers={"X-Conductor-Copy": address})


Reply = Annotated[Replies, Depends()]


def _add_routes(prefix: str, shareable: Any) -> None:
    @router.post(f"{prefix}/share")
    async def dialog(
        shared: Annotated[Shared, shareable],
        links: TheLinks,
        reply: Reply,
        role: RoleField = "view",
    ) -> Response:
        return reply.dialog(shared, await links.quick(shared.while_running(), role, replace=False))

    @router.post(f"{prefix}/share/role")
    async def change_role(
        shared: Annotated[Shared, shareable], role: RoleField, links: TheLinks, reply: Reply
    ) -> Response:
        return reply.links(shared, await links.quick(shared.while_running(), role, replace=True))

    @router.post(f"{prefix}/share/links")
    async def create(
        shared: Annotated[Shared, shareable],
        role: RoleField,
        ttl: Annotated[int, Form(ge=0, le=MAX_TTL_S)],
        links: TheLinks,
        reply: Reply,
        label: Annotated[str, Form(max_length=MAX_NAME_CHARS)] = "",
    ) -> Response:
        return reply.links(shared, await links.create(shared.while_running(), role, label, ttl))

    @router.post(f"{prefix}/share/links/{{link_id}}/revoke")
    async def revoke(
        link_id: str, shared: Annotated[Shared, shareable], links: TheLinks, reply: Reply
    ) -> Response:
        await links.revoke(shared.target.id, link_id)
        return reply.links(shared)

    @router.post(f"{prefix}/share/links/{{link_id}}/qr")
    async def show_qr_code(
        link_id: str, shared: Annotated[Shared, shareable], links: TheLinks, reply: Reply
    ) -> Response:
        """A POST, so that the browser sends the Origin from which the link's address is made."""
        return reply.qr_code(links.get(shared.target.id, link_id))


for each in SHAREABLE.items():
    _add_routes(*each)


@router.post("/sessions/{session_id}/share/paste")
async def answer_paste_invite(
    request: Request,
    session: OwnedSession,
    role: RoleField,
    pasting: Annotated[Pasting, part(Pasting)],
    offer: Annotated[str, Form()] = "",
) -> Response:
    Shared.of(session).while_running()
    return page(
        request, "dialogs/paste-answer.html", answer=await pasting.answer(session, offer, role)
    )
