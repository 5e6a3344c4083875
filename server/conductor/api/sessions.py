"""Launching, reading and ending sessions."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import ConfigDict, Field

from conductor.agents.agent import MAX_ARGUMENTS
from conductor.agents.recipes import Argument
from conductor.api.bodies import Answer, Request
from conductor.hub.preparation import DEFAULT_SIZE, Order
from conductor.protocol import MAX_CELLS, MAX_NAME_CHARS, Size
from conductor.serving.parts import (
    AnyCaller,
    OwnedSession,
    Owner,
    TheEvents,
    TheLauncher,
    TheSessions,
    TheVoice,
    TheWorktrees,
    VisibleSession,
    owner_only,
)
from conductor.serving.problems import Problem
from conductor.session.attention.statuses import AttentionState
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
    yolo: bool | None = Field(None, description="Left out, the server's setting decides.")
    prompt: str | None = Field(None, description="Typed once the agent is ready.")
    worktree: bool = Field(False, description="Start in a new worktree of the repository.")


class RenameRequest(Request):
    name: str = Field(max_length=MAX_NAME_CHARS)


class Choice(Answer):
    label: str


class AttentionAnswer(Answer):
    state: AttentionState
    message: str
    subject: str = Field(description="The command or file that a question is about.")
    question_id: str | None
    choices: list[Choice]
    dialog: bool = Field(description="While it is true, `submit` is refused.")


class WaitingPrompt(Answer):
    id: str
    obstacle: str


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
    yolo: bool
    resumable: bool = Field(description="Whether `resume` would bring its conversation back.")
    usage: dict[str, int | float] = Field(
        description="Any of `inputTokens`, `cachedTokens` (among those), `outputTokens`, "
        "`costUsd` and `contextPercent`."
    )
    prompts: list[WaitingPrompt]
    terminal: bool = Field(description="A headless session has one only while it is taken over.")
    cwd: str | None = Field(description="Not shown to guests, nor are the fields below.")
    conversation_id: str | None
    args: list[str] | None
    pid: int | None
    parent_id: str | None = Field(description="The session whose agent started this one.")


class SessionList(Answer):
    sessions: list[SessionAnswer]


class Screen(Answer):
    text: str


class NotResumed(Answer):
    session_id: str
    error: Problem


class Resumed(SessionList):
    failed: list[NotResumed]


class ActivityEntry(Answer):
    model_config = ConfigDict(extra="allow")  # such as state, url, to and by

    at: datetime
    type: str
    message: str


class ActivityList(Answer):
    activity: list[ActivityEntry]


def _answer(session: Session, *, to_guest: bool = False) -> SessionAnswer:
    state, knowledge, attention = session.state, session.state.knowledge, session.state.attention
    facts = vars(session.profile) | vars(state) | state.size._asdict()
    facts |= {"conversation_id": knowledge.conversation.id or None, "yolo": session.yolo}
    if to_guest:
        facts |= dict.fromkeys(("cwd", "args", "pid", "conversation_id", "parent_id"))
    told = vars(attention) | {"choices": [{"label": label} for label in attention.choices]}
    return SessionAnswer(
        **facts,
        attention=AttentionAnswer.model_validate(told | {"message": attention.message}),
        viewers=session.viewers,
        terminal=session.has_terminal,
        resumable=session.resumable,
        usage=knowledge.usage,
        prompts=[WaitingPrompt(**prompt._asdict()) for prompt in session.waiting],
    )


@router.post("", status_code=201)
async def launch_session(
    body: LaunchRequest, owner: Owner, by: TheVoice, launcher: TheLauncher, worktrees: TheWorktrees
) -> SessionAnswer:
    """Start an agent in a new terminal. The answer comes once its program runs."""
    order = Order(
        agent_id=body.agent_id,
        name=body.name or "",
        cwd=body.cwd or "",
        args=body.args or [],
        size=Size(body.cols or DEFAULT_SIZE.cols, body.rows or DEFAULT_SIZE.rows),
        yolo=body.yolo,
        prompt=body.prompt or "",
        by=by,
        anywhere=owner.local,
    )
    return _answer(await (worktrees if body.worktree else launcher).launch(order))


@router.get("", dependencies=[owner_only])
async def list_sessions(sessions: TheSessions) -> SessionList:
    """Running and ended sessions, oldest first."""
    return SessionList(sessions=[_answer(session) for session in sessions])


@router.get("/{session_id}")
async def get_session(session: VisibleSession, caller: AnyCaller) -> SessionAnswer:
    """One session. Its links and its own agent may ask too."""
    answer = _answer(session, to_guest=caller.kind == "link")
    await session.stored()  # so that a question's id, once told, outlasts the server
    return answer


@router.patch("/{session_id}")
async def rename_session(session: OwnedSession, body: RenameRequest) -> SessionAnswer:
    """Give it another name. A headless session keeps its own, which is its address."""
    await session.rename(body.name)
    return _answer(session)


@router.delete("/{session_id}")
async def end_session(
    session: VisibleSession,
    caller: AnyCaller,
    sessions: TheSessions,
    children: bool = False,
    keep: bool = False,
) -> SessionAnswer:
    """Stop a running session with its whole process tree, or remove one that has ended.

    With `children`, the sessions that its agent started are stopped too, and theirs.
    With `keep`, one that has ended stays, so the request is safe to repeat.
    """
    caller.require_child(session.id)
    if session.state.running:
        await sessions.stop(session, children=children)
    elif not keep:
        await sessions.remove(session)
    return _answer(session)


@router.get("/{session_id}/screen")
async def get_screen(session: VisibleSession) -> Screen:
    """The visible screen as text; of an ended session, the last one."""
    return Screen(text=await session.screen_text())


@router.get("/{session_id}/activity")
async def get_activity(session: OwnedSession, events: TheEvents) -> ActivityList:
    """States, reports, prompts, answers, joins and link changes, newest first."""
    await session.stored()
    entries = [event.as_json()["entry"] for event in await events.of_session(session.id)]
    return ActivityList(activity=entries)


@router.post("/{session_id}/resume", status_code=201)
async def resume_session(
    session: OwnedSession, owner: Owner, launcher: TheLauncher
) -> SessionAnswer:
    """Start an ended session again: with its conversation if it is `resumable`, or else anew."""
    return _answer(await launcher.resume(session, anywhere=owner.local))


@router.post("/resume-all")
async def resume_all(owner: Owner, launcher: TheLauncher) -> Resumed:
    """Resume every session that a reboot or a signal ended, and that was not resumed since."""
    resumed, failed = await launcher.resume_all(anywhere=owner.local)
    return Resumed(
        sessions=[_answer(session) for session in resumed],
        failed=[
            NotResumed(session_id=session.id, error=Problem(code=error.code, message=error.message))
            for session, error in failed
        ],
    )
