"""How the internet gets to this server, and the proofs that a certificate authority fetches."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter
from pydantic import Field
from starlette.responses import PlainTextResponse

from conductor.api.bodies import Answer
from conductor.edge.edge import Edge
from conductor.edge.proofs import HTTP_PATH
from conductor.errors import NotFound
from conductor.serving.parts import TheAddresses, owner_only

router = APIRouter(tags=["server"])


class MappingAnswer(Answer):
    router: str
    public_port: int
    to: str


class TlsAnswer(Answer):
    listen: str
    source: Literal["files", "acme"]
    ready: bool
    identifiers: list[str] = Field(description="Those of the certificate that is served.")
    not_after: datetime | None
    renew_at: datetime | None = Field(description="When the next order is due.")
    last_error: str | None


class ReachAnswer(Answer):
    mode: Literal["off", "manual", "auto"]
    address: str | None
    previous_address: str | None
    changed_at: datetime | None
    checked_at: datetime | None
    mapping: MappingAnswer | None
    last_error: str | None
    url: str | None = Field(description="Where HTTPS works now.")
    tls: TlsAnswer | None


def _tls(edge: Edge) -> TlsAnswer | None:
    if not (supply := edge.supply):
        return None
    held = supply.certificate
    return TlsAnswer(
        listen=str(edge.listening),
        source=supply.source,
        ready=supply.ready,
        identifiers=list(held.names) if held else [],
        not_after=held.not_after if held else None,
        renew_at=supply.renew_at,
        last_error=supply.error,
    )


@router.get("/api/reach", dependencies=[owner_only])
async def describe_reach(addresses: TheAddresses) -> ReachAnswer:
    """The public address, the router's mapping and the certificate, each with its last error."""
    reach = addresses.edge.reach
    last, mapping, mapped = reach.whereabouts, reach.mapping, None
    if mapping:
        to = str(mapping.to)
        mapped = MappingAnswer(router=mapping.router.host, public_port=mapping.port, to=to)
    return ReachAnswer(
        mode=reach.settings.mode,
        address=reach.address,
        previous_address=last.previous if last else None,
        changed_at=last.changed_at if last else None,
        checked_at=reach.checked_at,
        mapping=mapped,
        last_error=reach.error,
        url=addresses.secure,
        tls=_tls(addresses.edge),
    )


@router.get(HTTP_PATH, include_in_schema=False)
async def show_proof(token: str, addresses: TheAddresses) -> PlainTextResponse:
    if proof := addresses.edge.proofs.by_token.get(token):
        return PlainTextResponse(proof)
    raise NotFound("not_found", "No order is waiting for that challenge.")
