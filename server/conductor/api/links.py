"""Making, listing and revoking share links, and what a link's holder may ask about it."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import Field
from starlette.requests import HTTPConnection

from conductor.api.bodies import Answer, Request
from conductor.auth.links import DEFAULT_TTL_S, MAX_TTL_S, Link
from conductor.errors import Forbidden
from conductor.protocol import MAX_NAME_CHARS, Role
from conductor.serving.addresses import Addresses
from conductor.serving.parts import (
    OwnedSession,
    Presented,
    TheAddresses,
    TheGate,
    TheLinks,
    TheSessions,
)

router = APIRouter(tags=["links"])


class LinkRequest(Request):
    role: Role
    label: str | None = Field(None, max_length=MAX_NAME_CHARS)
    ttl_seconds: int | None = Field(
        None, ge=0, le=MAX_TTL_S, description="Two hours if left out; 0 lasts as the session does."
    )


class LinkAnswer(Answer):
    id: str
    token: str
    url: str
    role: Role
    label: str
    created_at: datetime
    expires_at: datetime | None


class LinkList(Answer):
    links: list[LinkAnswer]


class Invitation(Answer):
    session_id: str
    name: str
    agent_name: str
    role: Role
    expires_at: datetime | None


def _answer(link: Link, addresses: Addresses, connection: HTTPConnection) -> LinkAnswer:
    return LinkAnswer(**link.row.model_dump(), url=addresses.link_url(connection, link))


@router.post("/sessions/{session_id}/links", status_code=201)
async def create_link(
    body: LinkRequest,
    session: OwnedSession,
    sessions: TheSessions,
    links: TheLinks,
    addresses: TheAddresses,
    connection: HTTPConnection,
) -> LinkAnswer:
    """A link to a running session. A control link can run anything as the server's user."""
    ttl_s = DEFAULT_TTL_S if body.ttl_seconds is None else body.ttl_seconds
    link = await links.create(
        sessions.get_running(session.id).id, body.role, body.label or "", ttl_s
    )
    return _answer(link, addresses, connection)


@router.get("/sessions/{session_id}/links")
async def list_links(
    session: OwnedSession, links: TheLinks, addresses: TheAddresses, connection: HTTPConnection
) -> LinkList:
    """The links that work now."""
    live = links.live(session.id) if session.state.running else []
    return LinkList(links=[_answer(link, addresses, connection) for link in live])


@router.delete("/sessions/{session_id}/links/{link_id}", status_code=204)
async def revoke_link(link_id: str, session: OwnedSession, links: TheLinks) -> None:
    """Revoke a link, and disconnect everyone who came by it."""
    await links.revoke(session.id, link_id)


@router.get("/join/{link_id}")
async def describe_link(
    link_id: str, presented: Presented, gate: TheGate, sessions: TheSessions
) -> Invitation:
    """What a link leads to, for whoever holds its token. Nothing of the terminal is in it."""
    caller = gate.link_holder(presented.token)
    if not caller.link or caller.link.row.id != link_id:
        raise Forbidden("forbidden", "This token is not that link's. Is the link complete?")
    row = caller.link.row
    profile = sessions.get(row.session_id).profile
    return Invitation(**row.model_dump(), name=profile.name, agent_name=profile.agent_name)
