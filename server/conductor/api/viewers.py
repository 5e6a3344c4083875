"""A viewer's connection to a session (docs/protocol.md)."""

from fastapi import APIRouter, WebSocket

from conductor.serving.parts import Presented, TheGate, TheSessions
from conductor.serving.sockets import channel_over

router = APIRouter()


@router.websocket("/ws/sessions/{session_id}")
async def view_session(
    socket: WebSocket, session_id: str, presented: Presented, gate: TheGate, sessions: TheSessions
) -> None:
    async with channel_over(socket) as channel:
        caller, hello = await channel.greet(presented, gate)
        caller.require_session(session_id)
        await sessions.get(session_id).serve(channel, caller.grant, hello)
