"""A host's connection to this server's workbench."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, WebSocket

from conductor.auth.links import DEFAULT_TTL_S
from conductor.host.hosts import Hosts
from conductor.protocol import Role
from conductor.serving.parts import Presented, TheAddresses, TheGate, TheLinks, TheSettings, part
from conductor.serving.sharing import Shared
from conductor.serving.sockets import channel_over
from conductor.session.session import Session
from conductor.transport.registration import challenge

router = APIRouter()


@router.websocket("/ws/host")
async def attend_host(
    socket: WebSocket,
    presented: Presented,
    gate: TheGate,
    settings: TheSettings,
    links: TheLinks,
    addresses: TheAddresses,
    hosts: Annotated[Hosts, part(Hosts)],
) -> None:
    async def make_link(session: Session, role: Role) -> str:
        link = await links.create(Shared.of(session).while_running(), role, "host", DEFAULT_TTL_S)
        return addresses.link_url(socket, link)

    async with channel_over(socket) as channel:
        registration = await challenge(channel)
        gate.require_host(replace(presented, token=registration.token), settings.host_tokens)
        await hosts.serve(channel, registration, make_link)
