"""A switchyard's routes, in place of the workbench's."""

import json
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import datetime
from typing import Literal

from fastapi import APIRouter, WebSocket
from starlette.responses import StreamingResponse

from conductor import __version__
from conductor.api import server
from conductor.api.bodies import Answer
from conductor.api.events import KEEP_ALIVE, KEEP_ALIVE_S, event_stream
from conductor.background import set_within
from conductor.errors import Forbidden, NotFound
from conductor.serving.parts import Presented, TheEvents, TheExchange, TheGate, owner_only
from conductor.serving.sockets import channel_over
from conductor.session.state import now
from conductor.switchyard.directory import Publication
from conductor.switchyard.exchange import Exchange
from conductor.transport.registration import challenge

MAX_UNSENT_EVENTS = 1000

router = APIRouter()
router.include_router(server.router, prefix="/api")


class Status(Answer):
    version: str = __version__
    started_at: datetime
    relay: bool
    hosts: int
    sessions: int
    viewers: int
    relayed_bytes: int  # in the last hour
    replicas: int
    problems: list[str]  # of the replica that answers, with its database or its broker


class Published(Answer):
    id: str
    kind: Literal["hosted"] = "hosted"
    name: str
    agent_id: str
    agent_name: str
    folder: str
    machine: str
    status: str
    attention: dict[str, str]
    viewers: int
    created_at: datetime


class PublishedList(Answer):
    sessions: list[Published]


def _answer(publication: Publication) -> Published:
    return Published(
        **publication.listing.model_dump(exclude={"kind"}),
        id=publication.id,
        machine=publication.host.machine,
        attention={"state": publication.listing.state},
        viewers=publication.viewers,
        created_at=publication.created_at,
    )


def _found(exchange: Exchange, session_id: str) -> Publication:
    if publication := next((each for each in exchange.directory if each.id == session_id), None):
        return publication
    raise NotFound("session_not_found", "No such session is published here.")


@router.websocket("/ws/host")
async def attend_host(
    socket: WebSocket, presented: Presented, gate: TheGate, exchange: TheExchange
) -> None:
    async with channel_over(socket) as channel:
        allowance = exchange.knock(presented.address)
        registration = await challenge(channel)
        is_open = exchange.settings.switchyard.open_hosts and not registration.token
        if not is_open:
            gate.require_host(
                replace(presented, token=registration.token), exchange.settings.host_tokens
            )
        await exchange.serve_host(channel, registration, allowance if is_open else None)


@router.websocket("/ws/relay/{address}")
async def relay(
    socket: WebSocket, address: str, presented: Presented, exchange: TheExchange, link: str = ""
) -> None:
    async with channel_over(socket) as channel:
        await exchange.relay(channel, address, link, exchange.knock(presented.address))


@router.get("/api/switchyard/status", dependencies=[owner_only])
async def status(exchange: TheExchange) -> Status:
    """Its hosts, sessions, viewers, and the bytes relayed in the last hour, over all replicas."""
    return Status(
        started_at=exchange.started_at,
        relay=exchange.settings.switchyard.relay,
        hosts=len(exchange.directory.hosts),
        sessions=exchange.directory.published,
        viewers=exchange.viewers + sum(peer.viewers for peer in exchange.peers),
        relayed_bytes=exchange.relayed.total + sum(peer.relayed_bytes for peer in exchange.peers),
        replicas=1 + len(exchange.peers),
        problems=[each.problem.message for each in exchange.services.values() if each.problem],
    )


@router.get("/api/sessions", dependencies=[owner_only])
async def list_published(exchange: TheExchange) -> PublishedList:
    """The sessions and runs that are published here."""
    return PublishedList(sessions=[*map(_answer, exchange.directory)])


@router.get("/api/sessions/{session_id}", dependencies=[owner_only])
async def get_published(session_id: str, exchange: TheExchange) -> Published:
    """One of them."""
    return _answer(_found(exchange, session_id))


@router.delete("/api/sessions/{session_id}", dependencies=[owner_only])
async def end_publication(session_id: str, exchange: TheExchange) -> Published:
    """End its publication. It runs on at its home, whose next Share publishes it again."""
    exchange.end(publication := _found(exchange, session_id))
    return _answer(publication)


@router.get(
    "/api/events",
    dependencies=[owner_only],
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def follow_listings(exchange: TheExchange, events: TheEvents) -> StreamingResponse:
    """Each change of a published session's state, from now on."""

    async def stream() -> AsyncIterator[str]:
        unsent: deque[Published] = deque(maxlen=MAX_UNSENT_EVENTS)
        with events.news.watch() as news:

            def listen(publication: Publication) -> None:
                unsent.append(_answer(publication))
                news.set()

            exchange.directory.listeners.append(listen)
            try:
                while not events.closed:
                    news.clear()
                    told = [unsent.popleft() for _ in range(len(unsent))]
                    yield "".join(map(_event, told)) or KEEP_ALIVE
                    await set_within(news, KEEP_ALIVE_S)
            finally:
                exchange.directory.listeners.remove(listen)

    return event_stream(stream())


def _event(told: Published) -> str:
    session = {"id": told.id, "name": told.name, "agentId": told.agent_id}
    entry = {"at": now().isoformat(), "type": "attention", "message": "", **told.attention}
    return f"data: {json.dumps({'sessionId': told.id, 'session': session, 'entry': entry})}\n\n"


@router.api_route(
    "/api/{_:path}", methods=["GET", "POST", "PUT", "PATCH", "DELETE"], include_in_schema=False
)
async def refuse() -> None:
    raise Forbidden(
        "switchyard", "This server is a switchyard: it runs, shows and shares nothing itself."
    )
