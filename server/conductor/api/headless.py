"""Headless sessions: starting a named one, its turns, its transcript, and taking it over."""

import asyncio
import re
import secrets
from collections.abc import AsyncGenerator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from fastapi import Path as PathParameter
from pydantic import Field

from conductor.agents.engines.options import OPTIONS, changed
from conductor.agents.engines.reader import Kind
from conductor.api.bodies import Answer, CallersEnvironment, Key, Request, Text, Umask
from conductor.auth.gate import Caller
from conductor.conclave.results import Results
from conductor.errors import Conflict, Invalid, NotFound
from conductor.protocol import MAX_NAME_CHARS, Message
from conductor.serving.lines import Lines
from conductor.serving.parts import Director, TheHeadless, TheRoots, TheSessions, TheVoice, part
from conductor.session.session import Doing, Session
from conductor.turns.headless import Commission
from conductor.turns.rows import Custody, Origin, Setup, Turn, TurnStatus
from conductor.turns.session import HeadlessSession
from conductor.workspace.roots import Roots

router = APIRouter(prefix="/headless", tags=["headless"])

Changes = Annotated[dict[str, Any], Field(description=f"Any of {', '.join(OPTIONS)}.")]
TheResults = Annotated[Results, part(Results)]


class Start(Request):
    name: str | None = None
    engine: str = "claude"
    cwd: Text = ""
    options: Changes = Field(default_factory=dict)
    env: CallersEnvironment = None
    umask: Umask = None
    key: Key


class Switch(Request):
    options: Changes


class Send(Request):
    message: str
    options: Changes = Field(default_factory=dict)
    key: Key


class Compact(Request):
    summary: str = ""
    key: Key


class Queued(Answer):
    turn: int


class Cancelled(Answer):
    turns: int


class TurnResult(Answer):
    turn: int
    status: TurnStatus
    text: str
    usage: dict[str, int | float]


class Status(Answer):
    id: str
    name: str
    origin: Origin
    engine: str
    status: Doing
    custody: Custody
    cwd: str
    options: dict[str, Any]
    turns: int
    pending: int
    usage: dict[str, int | float]
    conversation_id: str | None
    created_at: datetime


class Started(Status):
    stopped_namesake: str | None = Field(description="The id of the last that had this name.")


class FullStatus(Status):
    last: TurnResult | None


class StatusList(Answer):
    sessions: list[Status]


class Hit(Answer):
    time: datetime
    turn: int
    type: Kind
    content: str


class Hits(Answer):
    hits: list[Hit]


def directory(text: str, caller: Caller, own: Session | None, roots: Roots) -> Path:
    """An agent on this machine is bound only by roots that somebody has set. Blocks."""
    path = roots.resolved(text or (own.profile.cwd if own else ""))
    at_home = own and path.is_relative_to(own.profile.cwd)
    if not (at_home or (caller.local and (caller.kind == "owner" or not roots.configured))):
        roots.require_inside(path)
    return path


def status(session: HeadlessSession) -> Status:
    knowledge = session.state.knowledge
    return Status(
        **vars(session.profile),
        origin=session.setup.origin,
        engine=session.profile.agent_id,
        status=session.doing,
        custody=session.setup.custody,
        options=session.setup.options,
        turns=session.turns.last,
        pending=len(session.turns.pending),
        usage=knowledge.usage,
        conversation_id=knowledge.conversation.id or None,
    )


def _result(turn: Turn) -> TurnResult:
    return TurnResult(turn=turn.number, status=turn.status, text=turn.result, usage=turn.usage)


async def _directed(session_id: str, caller: Director, headless: TheHeadless) -> HeadlessSession:
    caller.require_child(session_id)
    return headless.get(session_id)


Directed = Annotated[HeadlessSession, Depends(_directed)]


@router.post("", status_code=201)
async def start(
    body: Start, caller: Director, headless: TheHeadless, sessions: TheSessions, roots: TheRoots
) -> Started:
    """Make a named session. Nothing runs until it is sent a message."""
    name = f"session-{secrets.token_hex(2)}" if body.name is None else body.name
    if not re.fullmatch(rf"\w[\w.-]{{0,{MAX_NAME_CHARS - 1}}}", name):
        words = f"A name takes letters, digits, '_', '.' and '-', at most {MAX_NAME_CHARS} of them."
        raise Invalid("bad_name", words)
    parent = sessions.find(caller.session_id or "")
    cwd = await asyncio.to_thread(directory, body.cwd, caller, parent, roots)
    await asyncio.to_thread(roots.directory, str(cwd), anywhere=True)
    given = body.options | ({"worktree": name} if body.options.get("worktree") is True else {})
    setup = Setup(origin="named", key=body.key, options=changed({}, given))
    commission = Commission(body.engine, name, cwd, setup, parent, env=body.env, umask=body.umask)
    session = await headless.create(commission)
    earlier = [s.id for s in headless.all if s.profile.name == name and not s.state.running]
    return Started(**dict(status(session)), stopped_namesake=earlier[-1] if earlier else None)


@router.get("")
async def list_headless(caller: Director, headless: TheHeadless) -> StatusList:
    """Named sessions and children that have not been stopped, oldest first."""
    covered = (s for s in headless.all if caller.kind == "owner" or s.id in caller.children)
    return StatusList(sessions=[status(session) for session in covered if session.state.running])


@router.get("/{session_id}")
async def get_status(
    session: Directed,
    headless: TheHeadless,
    turn: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
) -> FullStatus:
    """Its options and figures, and its latest result or else that of `turn`."""
    log = headless.facilities.log
    last = await (log.get(session.id, turn) if turn else log.last_ended(session.id))
    if turn and not last:
        raise NotFound("turn_not_found", f"{session.profile.name} has no turn {turn}.")
    return FullStatus(**dict(status(session)), last=_result(last) if last else None)


@router.patch("/{session_id}")
async def switch(body: Switch, session: Directed, by: TheVoice) -> Status:
    """Change the model, the tools or another option for later turns. Null takes one away."""
    await session.switch(body.options, by)
    return status(session)


@router.post("/{session_id}/turns", status_code=201)
async def send(body: Send, session: Directed, headless: TheHeadless, by: TheVoice) -> Queued:
    """Queue a turn, with `options` for it alone."""
    turn = Turn(key=body.key, by=by, message=body.message, options=body.options)
    turn.delivery = session.delivery
    return Queued(turn=await headless.send(session, turn))


@router.post("/{session_id}/compact", status_code=201)
async def compact(body: Compact, session: Directed, headless: TheHeadless, by: TheVoice) -> Queued:
    """Queue a turn in which the agent shortens its conversation."""
    if not (command := session.turns.engine.compact_command):
        raise Conflict("cannot_compact", f"{session.profile.agent_id} cannot be told to compact.")
    if not (session.resumable or session.turns.pending):
        raise Conflict("cannot_compact", f"{session.profile.name} has no conversation yet.")
    message = f"{command} {body.summary}".strip()
    turn = Turn(key=body.key, by=by, message=message, is_command=True, delivery="none")
    return Queued(turn=await headless.send(session, turn))


@router.get("/{session_id}/turns/{number}", response_class=Lines)
async def follow_turn(
    session: Directed,
    results: TheResults,
    number: Annotated[int, PathParameter(ge=1, lt=2**31)],
    stream: bool = False,
    skip: Annotated[int, Query(ge=0, description="Characters that were streamed before.")] = 0,
) -> Lines:
    """Lines of JSON: with `stream`, `{"piece"}` as the agent writes; then `{"result", "unread"}`.

    An unread result is held until you hang up. Acknowledge it, or it goes to the parent too.
    """

    async def lines() -> AsyncGenerator[Message]:
        with results.reserve(session, number):
            if stream:
                async for piece in session.words(number, skip):
                    yield {"piece": piece}
            turn = await session.result(number)
            unread = turn.delivery == "unread"
            yield {"result": _result(turn).model_dump(by_alias=True), "unread": unread}
            await session.turns.until(lambda: not unread)

    return Lines(lines())


@router.post("/{session_id}/cancel")
async def cancel(session: Directed) -> Cancelled:
    """Stop its running and queued turns. The session goes on."""
    return Cancelled(turns=await session.turns.cancel())


@router.get("/{session_id}/grep")
async def grep(
    session: Directed, pattern: str, limit: Annotated[int, Query(ge=1, le=10_000)] = 50
) -> Hits:
    """The newest entries of its transcript that match an RE2 pattern, in any case."""
    return Hits(
        hits=[
            Hit(time=datetime.fromtimestamp(e.at, UTC), turn=e.turn, type=e.kind, content=content)
            for e, content in await session.transcript.grep(pattern, limit)
        ]
    )


@router.post("/{session_id}/take-over")
async def take_over(session: Directed, caller: Director, by: TheVoice) -> Status:
    """Resume its conversation in the agent's own terminal, once the running turn has ended."""
    caller.require_owner()
    await session.takeover.ask(by)
    return status(session)


@router.post("/{session_id}/hand-back")
async def hand_back(session: Directed, caller: Director) -> Status:
    """End that terminal, and let the queued turns run."""
    caller.require_owner()
    await session.takeover.hand_back()
    return status(session)
