"""Messages between sessions of any kind."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

from conductor.api.bodies import Answer, Key, Request
from conductor.hub.team import Team
from conductor.serving.parts import Director, VisibleSession, part
from conductor.session.session import Doing, Session
from conductor.session.state import Kind
from conductor.turns.queue import checked_message
from conductor.turns.session import HeadlessSession

router = APIRouter(tags=["inbox"])

TheTeam = Annotated[Team, part(Team)]


class Letter(Request):
    to: str = Field(description="A session's name or id, or `*` for every other one.")
    text: str
    summary: str = ""
    key: Key


class Mark(Request):
    through: int = Field(ge=0, lt=2**63, description="The id of the last message that was read.")


class Mate(Answer):
    id: str
    name: str
    kind: Kind
    engine: str
    status: Doing
    turns: int | None
    unread: int


class Mates(Answer):
    team: list[Mate]


class Receipt(Answer):
    id: str
    name: str
    outcome: Literal["delivered", "queued", "refused"]
    reason: str


class Receipts(Answer):
    receipts: list[Receipt]


class InboxMessage(Answer):
    id: int
    sender: str = Field(serialization_alias="from")
    summary: str
    text: str
    at: datetime
    read: bool


class Messages(Answer):
    messages: list[InboxMessage]


def _mate(session: Session, unread: dict[str, int]) -> Mate:
    return Mate(
        **vars(session.profile),
        engine=session.profile.agent_id,
        status=session.doing,
        turns=session.turns.last if isinstance(session, HeadlessSession) else None,
        unread=unread.get(session.id, 0),
    )


@router.get("/names")
async def find_session(name: str, caller: Director, team: TheTeam) -> Mate:
    """The session that has this name or id."""
    return _mate(team.find(caller, name), await team.inbox.unread())


@router.get("/sessions/{session_id}/team")
async def list_team(session: VisibleSession, caller: Director, team: TheTeam) -> Mates:
    """Every other running session that the caller may message."""
    unread = await team.inbox.unread()
    return Mates(team=[_mate(mate, unread) for mate in team.mates(caller, session)])


@router.post("/sessions/{session_id}/messages")
async def send_message(
    body: Letter, session: VisibleSession, caller: Director, team: TheTeam
) -> Receipts:
    """Send from this session. A recipient at rest gets it at once, and any other when it is."""
    text = checked_message(body.text)
    receipts = await team.send(caller, session, body.to, text, summary=body.summary, key=body.key)
    return Receipts(
        receipts=[
            Receipt(id=to.id, name=to.profile.name, outcome=outcome, reason=reason)
            for to, outcome, reason in receipts
        ]
    )


@router.get("/sessions/{session_id}/inbox")
async def read_inbox(
    session: VisibleSession, _: Director, team: TheTeam, read: bool = False
) -> Messages:
    """Its unread messages, oldest first; with `read`, the others too. They stay as they are."""
    rows = await team.inbox.messages(session.id, read_too=read)
    return Messages(messages=[InboxMessage(**row.model_dump()) for row in rows])


@router.post("/sessions/{session_id}/inbox/read", status_code=204)
async def mark_read(body: Mark, session: VisibleSession, _: Director, team: TheTeam) -> None:
    """Count messages as read, so that they are not given to the agent."""
    await team.inbox.mark_read(session.id, body.through)
