"""Sessions as the sidebar nests them: each child under its parent, the idle ones folded."""

from collections import defaultdict
from collections.abc import Container
from typing import NamedTuple

from conductor.session.session import Session


class Family(NamedTuple):
    head: Session
    active: list["Family"]  # at work, or with a descendant that is
    idle: list["Family"]  # newest first

    @property
    def at_work(self) -> bool:
        return bool(self.active) or not self.head.dormant

    @property
    def sessions(self) -> list[Session]:
        return [self.head, *(s for family in (*self.active, *self.idle) for s in family.sessions)]

    def holds(self, session_id: str) -> bool:
        return any(session.id == session_id for session in self.sessions)


def needs_you(session: Session) -> bool:
    return session.state.attention.state == "needs_input"


def shown_state(session: Session) -> str:
    """Its attention's, but of a program that reports nothing all we know is that it runs."""
    state = session.state.attention.state
    silent = session.has_terminal and not session.state.knowledge.attention.reports_itself
    return "running" if state == "idle" and silent else state


def gathered(sessions: list[Session], apart: Container[str]) -> list[Family]:
    """A child stands alone if it is `apart` or needs a person, or if it or its parent has ended."""
    running = {session.id for session in sessions if session.state.running}
    children: dict[str | None, list[Session]] = defaultdict(list)
    for session in sessions:
        alone = session.id in apart or needs_you(session)
        nested = not alone and {session.id, session.state.parent_id} <= running
        children[session.state.parent_id if nested else None].append(session)

    def family(head: Session) -> Family:
        below = [family(child) for child in children[head.id]]
        idle = [each for each in reversed(below) if not each.at_work]
        return Family(head, [each for each in below if each.at_work], idle)

    return [family(session) for session in children[None]]
