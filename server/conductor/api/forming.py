"""The four routes on which a session's own token acts for that session."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends
from pydantic import Field
from starlette.requests import HTTPConnection

from conductor.api.bodies import Request
from conductor.api.links import LinkAnswer, link_answer
from conductor.api.run_answers import RunAnswer, TheAnswers
from conductor.api.runs import GivenMember
from conductor.auth.links import DEFAULT_TTL_S
from conductor.crews.forming import MAX_LINK_S, Forming
from conductor.protocol import MAX_NAME_CHARS
from conductor.serving.parts import AnyCaller, TheAddresses, TheControl, TheSessions, part
from conductor.session.session import Session

router = APIRouter(prefix="/sessions/{session_id}", tags=["crews"])

TheForming = Annotated[Forming, part(Forming)]


class AgentLinkRequest(Request):
    label: str = Field("", max_length=MAX_NAME_CHARS)
    ttl_seconds: int = Field(DEFAULT_TTL_S, ge=1, le=MAX_LINK_S)


async def _own(
    session_id: str, caller: AnyCaller, sessions: TheSessions, forming: TheForming
) -> Session:
    if caller.kind == "agent" and caller.session_id == session_id:
        forming.require_allowed()
    else:
        caller.require_owner()
    return sessions.get_running(session_id)


OwnSession = Annotated[Session, Depends(_own)]


@router.post("/crew", status_code=201)
async def form_crew(
    given: Annotated[dict[str, Any], Body()],
    session: OwnSession,
    forming: TheForming,
    answers: TheAnswers,
) -> RunAnswer:
    """Save and launch a crew here. `self` names the member that this session becomes, and `open`
    offers the run in the workbench.
    """
    return answers.run((await forming.form(session, given)).run)


@router.get("/run")
async def get_own_run(session: OwnSession, forming: TheForming, answers: TheAnswers) -> RunAnswer:
    """The run that this session is in, or has formed."""
    return answers.run(forming.run_of(session))


@router.post("/run/members", status_code=201)
async def add_to_own_run(
    given: GivenMember,
    session: OwnSession,
    forming: TheForming,
    control: TheControl,
    answers: TheAnswers,
) -> RunAnswer:
    """Add a member to that run."""
    await control.add(run := forming.run_of(session), given)
    return answers.run(run)


@router.post("/links/agent", status_code=201)
async def make_own_link(
    body: AgentLinkRequest,
    session: OwnSession,
    forming: TheForming,
    addresses: TheAddresses,
    connection: HTTPConnection,
) -> LinkAnswer:
    """A view link to this session, for a day at most."""
    link = await forming.link(session, body.label, body.ttl_seconds)
    return link_answer(link, addresses, connection)
