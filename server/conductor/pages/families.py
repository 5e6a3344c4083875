"""Running sessions as the sidebar nests them: each child under its parent, the idle ones folded."""

from collections import defaultdict
from typing import NamedTuple

from conductor.session.session import Session


class Family(NamedTuple):
    head: Session
    active: list["Family"]  # at work, or with a descendant that is
    idle: list["Family"]  # newest first

    @property
    def at_work(self) -> bool:
        return bool(self.active) or not self.head.dormant

    def holds(self, session_id: str) -> bool:
        below = (*self.active, *self.idle)
        return self.head.id == session_id or any(family.holds(session_id) for family in below)


class Families(NamedTuple):
    waiting: list[Family]
    running: list[Family]
    idle: list[Family]


def needs_you(session: Session) -> bool:
    return session.state.attention.state == "needs_input"


def shown_state(session: Session) -> str:
    """Its attention's, but of a program that reports nothing all we know is that it runs."""
    state = session.state.attention.state
    silent = session.has_terminal and not session.state.knowledge.attention.reports_itself
    return "running" if state == "idle" and silent else state


def arranged(running: list[Session]) -> Families:
    """A child stands alone if it needs a person, or if its parent has ended."""
    present = {session.id for session in running}
    children: dict[str | None, list[Session]] = defaultdict(list)
    for session in running:
        nested = session.state.parent_id in present and not needs_you(session)
        children[session.state.parent_id if nested else None].append(session)

    def split(sessions: list[Session]) -> tuple[list[Family], list[Family]]:
        families = [Family(session, *split(children[session.id])) for session in sessions]
        return [f for f in families if f.at_work], [f for f in families if not f.at_work][::-1]

    active, idle = split(children[None])
    waiting = [family for family in active if needs_you(family.head)]
    return Families(waiting, [family for family in active if not needs_you(family.head)], idle)
