"""Making, listing and revoking share links, and what a link's holder may ask about it."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field
from starlette.requests import HTTPConnection

from conductor.api.bodies import Answer, Request
from conductor.auth.links import DEFAULT_TTL_S, MAX_TTL_S, Link
from conductor.errors import Forbidden
from conductor.host.pasting import Pasting
from conductor.protocol import MAX_NAME_CHARS, Role
from conductor.serving.addresses import Addresses
from conductor.serving.parts import (
    OwnedSession,
    Presented,
    TheAddresses,
    TheDoor,
    TheGate,
    TheLinks,
    part,
)
from conductor.serving.sharing import SHAREABLE, Shared
from conductor.transport.endpoints import invite

router = APIRouter(tags=["links"])


class LinkRequest(Request):
    role: Role
    label: str | None = Field(None, max_length=MAX_NAME_CHARS)
    ttl_seconds: int | None = Field(
        None,
        ge=0,
        le=MAX_TTL_S,
        description="Two hours if left out; 0 lasts as the session or run does.",
    )


class LinkAnswer(Answer):
    id: str
    token: str | None = Field(description="Not told again for the link of a launch; nor is `url`.")
    url: str | None
    invite: str | None = Field(description="The same link, for a guest's own Conductor.")
    role: Role
    label: str
    created_at: datetime
    expires_at: datetime | None


class LinkList(Answer):
    links: list[LinkAnswer]


class Invitation(Answer):
    session_id: str | None
    run_id: str | None
    name: str
    agent_name: str = Field(description="Of a run, its members' names.")
    role: Role
    expires_at: datetime | None


class PasteRequest(Request):
    offer: str = Field(description="The viewer's invite, from any Conductor's /paste page.")
    role: Role = "view"


class PasteAnswer(Answer):
    answer: str


def link_answer(link: Link, addresses: Addresses, connection: HTTPConnection) -> LinkAnswer:
    url = addresses.link_url(connection, link)
    secrets = {"token": link.row.token, "url": url, "invite": invite(url)}
    told = dict.fromkeys(secrets) if link.told_once else secrets
    return LinkAnswer.model_validate(link.row.model_dump() | told)


def _add_routes(prefix: str, shareable: Any) -> None:
    @router.post(f"{prefix}/links", status_code=201)
    async def create_link(
        body: LinkRequest,
        shared: Annotated[Shared, shareable],
        links: TheLinks,
        addresses: TheAddresses,
        connection: HTTPConnection,
    ) -> LinkAnswer:
        """A link to it, while it runs. A control link can run anything as the server's user."""
        ttl_s = DEFAULT_TTL_S if body.ttl_seconds is None else body.ttl_seconds
        link = await links.create(shared.while_running(), body.role, body.label or "", ttl_s)
        return link_answer(link, addresses, connection)

    @router.get(f"{prefix}/links")
    async def list_links(
        shared: Annotated[Shared, shareable],
        links: TheLinks,
        addresses: TheAddresses,
        connection: HTTPConnection,
    ) -> LinkList:
        """The links that work now."""
        live = links.live(shared.target.id) if shared.running else []
        return LinkList(links=[link_answer(link, addresses, connection) for link in live])

    @router.delete(f"{prefix}/links/{{link_id}}", status_code=204)
    async def revoke_link(
        link_id: str, shared: Annotated[Shared, shareable], links: TheLinks
    ) -> None:
        """Revoke a link, and disconnect everyone who came by it."""
        await links.revoke(shared.target.id, link_id)


for each in SHAREABLE.items():
    _add_routes(*each)


@router.get("/join/{link_id}")
async def describe_link(
    link_id: str, presented: Presented, gate: TheGate, door: TheDoor
) -> Invitation:
    """What a link leads to, for whoever holds its token. Nothing of the terminal is in it."""
    caller = gate.link_holder(presented.token)
    if not caller.link or caller.link.row.id != link_id:
        raise Forbidden("forbidden", "This token is not that link's. Is the link complete?")
    return Invitation.model_validate(door.invitation(caller.link))


@router.post("/sessions/{session_id}/paste")
async def answer_paste_invite(
    body: PasteRequest, session: OwnedSession, pasting: Annotated[Pasting, part(Pasting)]
) -> PasteAnswer:
    """Let one viewer in over WebRTC, with no server between. Send the answer back to them."""
    Shared.of(session).while_running()
    return PasteAnswer(answer=await pasting.answer(session, body.offer, body.role))
