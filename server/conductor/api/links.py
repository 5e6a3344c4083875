"""Making, listing and revoking share links, and what a link's holder may ask about it."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field
from starlette.requests import HTTPConnection

from conductor.api.bodies import Answer, Request
from conductor.auth.links import DEFAULT_TTL_S, MAX_TTL_S, Link
from conductor.errors import Forbidden
from conductor.protocol import MAX_NAME_CHARS, Role
from conductor.serving.addresses import Addresses
from conductor.serving.parts import (
    Presented,
    TheAddresses,
    TheGate,
    TheLinks,
    TheRuns,
    TheSessions,
)
from conductor.serving.sharing import SHAREABLE, Shared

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


def link_answer(link: Link, addresses: Addresses, connection: HTTPConnection) -> LinkAnswer:
    facts = link.row.model_dump() | {"url": addresses.link_url(connection, link)}
    return LinkAnswer.model_validate(
        facts | ({"token": None, "url": None} if link.told_once else {})
    )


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
    link_id: str, presented: Presented, gate: TheGate, sessions: TheSessions, runs: TheRuns
) -> Invitation:
    """What a link leads to, for whoever holds its token. Nothing of the terminal is in it."""
    caller = gate.link_holder(presented.token)
    if not caller.link or caller.link.row.id != link_id:
        raise Forbidden("forbidden", "This token is not that link's. Is the link complete?")
    row = caller.link.row
    if row.run_id:
        run = runs.get(row.run_id)
        members = ", ".join(member.name for member in run.members)
        return Invitation(**row.model_dump(), name=Shared.of(run).name, agent_name=members)
    profile = sessions.get(caller.link.target.id).profile
    return Invitation(**row.model_dump(), name=profile.name, agent_name=profile.agent_name)
