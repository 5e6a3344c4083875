"""Who is calling `conclave`, and so where its children's results are to go."""

from typing import NamedTuple

from conductor.agents.inboxes import Address
from conductor.hub.sessions import Sessions
from conductor.session.session import Session
from conductor.turns.session import HeadlessSession

OURS = "conductor:"  # the address of a session whose agent gives itself none


class Parent(NamedTuple):
    session: Session | None  # ours, in which the command runs
    address: str  # empty for a plain shell
    outside: bool = False  # it is reached by its agent's own inbox, not through our session

    @property
    def name(self) -> str:
        return self.session.profile.name if self.session else self.address or "conclave"

    def has(self, child: HeadlessSession) -> bool:
        setup = child.setup
        if self.outside:
            return setup.parent_address == self.address
        parent_id = self.session.id if self.session else None
        return child.state.parent_id == parent_id and not setup.reports_outside


def identify(sessions: Sessions, session_id: str | None, claimed: str) -> Parent:
    """`claimed` is the address of the nearest agent above the command, if there is one."""
    address = Address.parse(claimed)
    session = sessions.get(session_id) if session_id else terminal_at(sessions, claimed)
    if isinstance(session, HeadlessSession):
        return Parent(session, session.profile.name)
    if address:  # in our terminal it may still be an agent that somebody started there by hand
        return Parent(session, claimed, not session or session.agent.adapter != address.agent)
    return Parent(session, f"{OURS}{session.id}" if session else "")


def terminal_at(sessions: Sessions, text: str) -> Session | None:
    """Our running terminal that has this address."""
    address = Address.parse(text)
    for session in sessions.running:
        holds = session.agent.adapter, session.state.knowledge.conversation.id
        if session.has_terminal and (
            text == OURS + session.id or (address and address[:2] == holds)
        ):
            return session
    return None
