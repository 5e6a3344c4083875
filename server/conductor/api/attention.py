"""Typing to an agent, answering its questions, and its own reports."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends
from pydantic import AliasChoices, ConfigDict, Field

from conductor import reports
from conductor.api.bodies import Answer, Request
from conductor.errors import Forbidden, Invalid
from conductor.serving.parts import AnyCaller, ControlledSession, TheVoice, VisibleSession
from conductor.session.session import Session
from conductor.session.typist.answers import question_gone
from conductor.session.typist.prompts import Verdict

router = APIRouter(prefix="/sessions/{session_id}", tags=["attention"])


class Submission(Request):
    text: str
    question_id: str | None = Field(None, description="If given, 409 unless that one is open.")


class Submitted(Answer):
    outcome: Verdict


class Pick(Request):
    question_id: str
    choice: int = Field(description="Counted from 0.")


class Accepted(Answer):
    status: Literal["ok"] = "ok"


class ReportRequest(Request):
    model_config = ConfigDict(extra="allow")  # what only hooks know

    state: str | None = Field(None, description=f"One of {', '.join(reports.STATES)}.")
    event: str | None = Field(
        None,
        validation_alias=AliasChoices("event", "type"),
        description=f"One of {', '.join(reports.EVENTS)}.",
    )
    message: str | None = None
    choices: list[str] | None = None
    url: str | None = None
    to: str | None = None
    op: str | None = Field(None, description=f"For a file: one of {', '.join(reports.OPS)}.")
    path: str | None = Field(None, description="Absolute, or from the session's directory.")


@router.post("/submit")
async def submit(body: Submission, session: ControlledSession, by: TheVoice) -> Submitted:
    """Type a prompt, once, when the agent is ready for it. 409 while a dialog shows."""
    if body.question_id and body.question_id != session.state.attention.question_id:
        raise question_gone()
    return Submitted(outcome=await session.submit(body.text, by))


@router.post("/answer")
async def answer(body: Pick, session: ControlledSession, by: TheVoice) -> Accepted:
    """Pick one of the open question's choices. 409 if that question is gone."""
    await session.answer(body.question_id, body.choice, by)
    return Accepted()


async def _reporting_session(session: VisibleSession, caller: AnyCaller) -> Session:
    if caller.link or session.id in caller.children:
        raise Forbidden("forbidden", "This token cannot report. Use the session's own.")
    return session


@router.post("/attention", description="Report a state, with the session's own token.")
@router.post("/events", description="Report an event, with the session's own token.")
async def report(
    body: ReportRequest, session: Annotated[Session, Depends(_reporting_session)]
) -> Accepted:
    checked = reports.checked(body.model_dump())
    if not checked.keys() & {"state", "event", "usage", "hook"}:
        raise Invalid("bad_report", 'A report needs a "state" or an "event".')
    await session.report(checked)
    return Accepted()
