"""Launching, reading and ending sessions."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

from conductor.agents.catalog import MAX_ARGUMENTS, Argument
from conductor.api.bodies import Answer, Request
from conductor.hub.launcher import DEFAULT_SIZE, Order
from conductor.protocol import MAX_CELLS, MAX_NAME_CHARS, Size
from conductor.serving.parts import (
    AnyCaller,
    OwnedSession,
    Owner,
    TheLauncher,
    TheRecords,
    TheSessions,
    VisibleSession,
    owner_only,
)
from conductor.session.attention import AttentionState
from conductor.session.session import Session
from conductor.session.state import Status

router = APIRouter(prefix="/sessions", tags=["sessions"])

Cells = Annotated[int, Field(ge=0, le=MAX_CELLS)]


class LaunchRequest(Request):
    agent_id: str = Field(max_length=32)
    name: str | None = Field(None, max_length=MAX_NAME_CHARS)
    cwd: Argument | None = None
    args: list[Argument] | None = Field(None, max_length=MAX_ARGUMENTS)
    cols: Cells | None = None
    rows: Cells | None = None


class Choice(Answer):
    label: str


class AttentionAnswer(Answer):
    state: AttentionState
    message: str
    question_id: str | None = None
    choices: list[Choice] = Field([])


class SessionAnswer(Answer):
    id: str
    name: str
    agent_id: str
    agent_name: str
    kind: Literal["server", "hosted", "headless"] = "server"
    status: Status
    exit_code: int | None
    cols: int
    rows: int
    attention: AttentionAnswer
    viewers: int
    created_at: datetime
    ended_at: datetime | None
    resumed_from: str | None
    cwd: str | None = Field(description="Not shown to guests, nor are `args` and `pid`.")
    args: list[str] | None
    pid: int | None


class SessionList(Answer):
    sessions: list[SessionAnswer]


class Screen(Answer):
    text: str


class ActivityEntry(Answer):
    at: datetime
    type: str
    message: str


class ActivityList(Answer):
    activity: list[ActivityEntry]


def _answer(session: Session, *, to_guest: bool = False) -> SessionAnswer:
    state = session.state
    facts = asdict(session.profile) | asdict(state) | state.size._asdict()
    if to_guest:
        facts |= {"cwd": None, "args": None, "pid": None}
    attention = AttentionAnswer(**state.attention._asdict())
    return SessionAnswer(**facts, attention=attention, viewers=len(session.audience))


@router.post("", status_code=201)
async def launch_session(body: LaunchRequest, owner: Owner, launcher: TheLauncher) -> SessionAnswer:
    """Start an agent in a new terminal. The answer comes once its program runs."""
    order = Order(
        agent_id=body.agent_id,
        name=body.name or "",
        cwd=body.cwd or "",
        args=body.args or [],
        size=Size(body.cols or DEFAULT_SIZE.cols, body.rows or DEFAULT_SIZE.rows),
        anywhere=owner.local,
    )
    return _answer(await launcher.launch(order))


@router.get("", dependencies=[owner_only])
async def list_sessions(sessions: TheSessions) -> SessionList:
    """Running and ended sessions, oldest first."""
    return SessionList(sessions=[_answer(session) for session in sessions])


@router.get("/{session_id}")
async def get_session(session: VisibleSession, caller: AnyCaller) -> SessionAnswer:
    """One session. Its links and its own agent may ask too."""
    return _answer(session, to_guest=caller.kind == "link")


@router.delete("/{session_id}")
async def end_session(session: OwnedSession, sessions: TheSessions) -> SessionAnswer:
    """Stop a running session with its whole process tree, or remove one that has ended."""
    await (sessions.stop if session.state.running else sessions.remove)(session)
    return _answer(session)


@router.get("/{session_id}/screen")
async def get_screen(session: VisibleSession) -> Screen:
    """The visible screen as text; of an ended session, the last one."""
    return Screen(text=await session.screen_text())


@router.get("/{session_id}/activity")
async def get_activity(session: OwnedSession, records: TheRecords) -> ActivityList:
    """Joins, signals and link changes, newest first."""
    await session.stored()
    entries = await records.activity(session.id)
    return ActivityList(activity=[ActivityEntry(**asdict(entry)) for entry in entries])


@router.post("/{session_id}/resume", status_code=201)
async def resume_session(
    session: OwnedSession, owner: Owner, launcher: TheLauncher
) -> SessionAnswer:
    """Start an ended session anew, with the same agent, name, directory and arguments."""
    return _answer(await launcher.relaunch(session, anywhere=owner.local))
