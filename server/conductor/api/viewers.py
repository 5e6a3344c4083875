"""A viewer's connection to a session or a run (docs/protocol.md)."""

from fastapi import APIRouter, WebSocket

from conductor.auth.gate import Caller
from conductor.errors import Unavailable
from conductor.host.visits import INVITATION_PATH
from conductor.protocol import Hello
from conductor.serving.door import Door
from conductor.serving.parts import Presented, TheDoor, TheGate
from conductor.serving.sockets import channel_over
from conductor.transport.channel import Channel, greeting

router = APIRouter()


async def _enter(door: Door, caller: Caller, path: str, channel: Channel, hello: Hello) -> None:
    serve, ours = door.admit(caller, path)
    if hello.dial and ours:
        raise Unavailable("no_direct_path", "This connection is as direct as can be.")
    await serve(channel, hello)


@router.websocket("/ws/sessions/{target}")
async def view_session(
    socket: WebSocket, target: str, presented: Presented, gate: TheGate, door: TheDoor
) -> None:
    async with channel_over(socket) as channel:
        caller, hello = await channel.greet(presented, gate)
        await _enter(door, caller, f"/ws/sessions/{target}", channel, hello)


@router.websocket("/ws/runs/{target}")
async def view_run(
    socket: WebSocket, target: str, presented: Presented, gate: TheGate, door: TheDoor
) -> None:
    async with channel_over(socket) as channel:
        caller, hello = await channel.greet(presented, gate)
        await _enter(door, caller, f"/ws/runs/{target}", channel, hello)


@router.websocket(INVITATION_PATH)
async def join(socket: WebSocket, gate: TheGate, door: TheDoor) -> None:
    """For a link's holder alone, who may be on a page of their own Conductor."""
    async with channel_over(socket) as channel:
        hello = await greeting(channel)
        await _enter(door, gate.link_holder(hello.token), hello.path, channel, hello)
