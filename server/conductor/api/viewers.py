"""A viewer's connection to a session, and to a run's list of members (docs/protocol.md)."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, WebSocket

from conductor import protocol
from conductor.crews.run import Run
from conductor.errors import ConductorError
from conductor.hub.changes import Changes
from conductor.hub.sessions import Sessions
from conductor.protocol import Message
from conductor.serving.parts import Presented, TheGate, TheRuns, TheSessions, part
from conductor.serving.sockets import channel_over
from conductor.session.viewer import Channel, until_one_ends

ROSTER_EVERY_S = 0.1  # at most

router = APIRouter()


@router.websocket("/ws/sessions/{session_id}")
async def view_session(
    socket: WebSocket, session_id: str, presented: Presented, gate: TheGate, sessions: TheSessions
) -> None:
    async with channel_over(socket) as channel:
        caller, hello = await channel.greet(presented, gate)
        caller.require_session(session_id)
        await sessions.get(session_id).serve(channel, caller.grant, hello)


@router.websocket("/ws/runs/{run_id}")
async def view_run(
    socket: WebSocket,
    run_id: str,
    presented: Presented,
    gate: TheGate,
    runs: TheRuns,
    sessions: TheSessions,
    changes: Annotated[Changes, part(Changes)],
) -> None:
    async with channel_over(socket) as channel:
        caller, _ = await channel.greet(presented, gate)
        caller.require_run(run_id)
        run = runs.get(run_id)

        async def tell_changes() -> None:
            told = None
            while True:
                changed.clear()
                if (roster := _roster(run, sessions)) != told:
                    await channel.send(protocol.control("members", members=(told := roster)))
                runs.open_sessions(run_id)  # raises once it has ended
                await changed.wait()
                await asyncio.sleep(ROSTER_EVERY_S)

        evicted: asyncio.Future[ConductorError] = asyncio.get_running_loop().create_future()
        with caller.grant.held(evicted.set_result), changes.watch() as changed:
            await until_one_ends(evicted, _answer_pings(channel), tell_changes())


def _roster(run: Run, sessions: Sessions) -> list[Message]:
    return [
        {
            "name": member.name,
            "status": member.status,
            "sessionId": session and session.id,
            "attention": session and session.state.attention.state,
        }
        for member in run.members
        for session in [sessions.find(member.session_id)]
    ]


async def _answer_pings(channel: Channel) -> None:
    while True:
        if protocol.parse_control(await channel.receive())["t"] == "ping":
            await channel.send(protocol.control("pong"))
