"""Sessions as one another's teammates: finding one by its name, and whom each may message."""

import asyncio
from dataclasses import dataclass
from typing import Literal, NamedTuple

from conductor.auth.gate import Caller
from conductor.errors import ConductorError, Conflict, Forbidden, NotFound
from conductor.hub.inbox import Inbox, Outcome
from conductor.hub.sessions import Sessions
from conductor.protocol import plain
from conductor.session.session import Session
from conductor.settings import Settings

EVERYONE = "*"


class Receipt(NamedTuple):
    to: Session
    outcome: Outcome | Literal["refused"]
    reason: str = ""


@dataclass
class Team:
    settings: Settings
    sessions: Sessions
    inbox: Inbox

    def knows(self, caller: Caller, session: Session) -> bool:
        if caller.reaches(session.id) or self.settings.agents.inbox_reach == "all":
            return True
        return session.id == self.sessions.get(caller.session_id or "").state.parent_id

    def mates(self, caller: Caller, of: Session) -> list[Session]:
        return [s for s in self.sessions.running if s is not of and self.knows(caller, s)]

    def find(self, caller: Caller, name: str) -> Session:
        """By its id, or its name: the running session that has it, or else the last that did."""
        named = [s for s in self.sessions if name in (s.id, s.profile.name)]
        found = [session for session in named if session.state.running] or named[-1:]
        if not found:
            raise NotFound("session_not_found", f'No session is called "{plain(name)}".')
        if not (found := [session for session in found if self.knows(caller, session)]):
            raise Forbidden(
                "forbidden",
                "A session's token reaches only its parent and children (agents.inboxReach).",
            )
        if len(found) > 1:
            ids = ", ".join(session.id for session in found)
            raise Conflict(
                "ambiguous_name", f'Several are called "{plain(name)}". Use an id: {ids}.'
            )
        return found[0]

    async def send(
        self, caller: Caller, sender: Session, to: str, text: str, *, summary: str, key: str
    ) -> list[Receipt]:
        """One recipient's refusal is raised. In a broadcast it is reported, and stops no other."""

        async def send_to(recipient: Session) -> Receipt:
            try:
                outcome = await self.inbox.send(
                    recipient, text, sender=sender.profile.name, summary=summary, key=key
                )
            except ConductorError as error:
                if to != EVERYONE:
                    raise
                return Receipt(recipient, "refused", error.message)
            return Receipt(recipient, outcome)

        recipients = self.mates(caller, sender) if to == EVERYONE else [self.find(caller, to)]
        return await asyncio.gather(*map(send_to, recipients))
