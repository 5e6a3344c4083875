"""The server itself: health, who is calling, signing a browser in, shutting down."""

import asyncio
import os
from typing import Literal

from fastapi import APIRouter

from conductor import __version__
from conductor.api.bodies import Answer, Request
from conductor.protocol import Role
from conductor.serving.parts import (
    AnyCaller,
    Owner,
    TheAddresses,
    TheInstance,
    TheSessions,
    TheSettings,
    TheSignIns,
    TheWebhooks,
    owner_only,
)
from conductor.transport import ice

router = APIRouter(tags=["server"])


class Health(Answer):
    status: Literal["ok"] = "ok"
    version: str = __version__


class IceServers(Answer):
    ice_servers: list[dict[str, list[str]]]


class Identity(Answer):
    kind: Literal["owner", "link", "agent"]
    role: Role
    session_id: str | None


class Server(Answer):
    version: str = __version__
    pid: int
    url: str
    on_demand: bool
    running: int


class SignInCode(Answer):
    url: str


class Shutdown(Request):
    sessions: bool = False


class ShutdownAnswer(Answer):
    stopped: int
    running: int


@router.get("/health")
async def health() -> Health:
    """Whether the server is up, and its version. Takes no token."""
    return Health()


@router.get("/ice")
async def list_ice_servers(settings: TheSettings) -> IceServers:
    """The STUN servers for a paste invite. Takes no token, and so tells no TURN credentials."""
    return IceServers(ice_servers=ice.open_servers(settings))


@router.get("/whoami")
async def whoami(caller: AnyCaller) -> Identity:
    """What the token is, and the one session that it reaches if it is not the owner's."""
    return Identity(kind=caller.kind, role=caller.grant.role, session_id=caller.session_id)


@router.get("/server", dependencies=[owner_only])
async def describe_server(
    instance: TheInstance, addresses: TheAddresses, sessions: TheSessions
) -> Server:
    """The server's process and address, and how many sessions run."""
    running = len(sessions.at_work)
    return Server(pid=os.getpid(), url=addresses.own, on_demand=instance.on_demand, running=running)


@router.post("/sign-in-codes", status_code=201)
async def create_sign_in_code(
    owner: Owner, sign_ins: TheSignIns, addresses: TheAddresses
) -> SignInCode:
    """An address that signs one browser in, once, within five minutes."""
    text, _ = sign_ins.codes.issue(owner.grant)
    return SignInCode(url=addresses.sign_in_url(text))


@router.post("/shutdown", dependencies=[owner_only])
async def shut_down(
    body: Shutdown, instance: TheInstance, sessions: TheSessions, webhooks: TheWebhooks
) -> ShutdownAnswer:
    """Stop the server. Sessions run on, unless `sessions` is true. Hosted ones always do."""
    webhooks.stop()
    stopping = [s for s in sessions.running if body.sessions and s.profile.kind != "hosted"]
    await asyncio.gather(*map(sessions.stop, stopping))
    instance.shut_down()
    left = sum(session.profile.kind != "hosted" for session in sessions.at_work)
    return ShutdownAnswer(stopped=len(stopping), running=left)
