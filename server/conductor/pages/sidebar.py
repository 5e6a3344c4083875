"""The sidebar's sections. A run or a panel is one block, in that of its most urgent member."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime

from conductor.crews.run import Run
from conductor.crews.runs import Seat
from conductor.host.hosted import HostedSession
from conductor.pages.families import Family, gathered, needs_you, shown_state
from conductor.pages.panels import Panel
from conductor.pages.view import View
from conductor.session.session import Session


@dataclass
class Entry:
    """A run or a panel with its members, or else one family."""

    families: list[Family]
    run: Run | None = None
    panel: Panel | None = None

    @property
    def id(self) -> str:
        return (self.run or self.panel or self.families[0].head).id

    @property
    def name(self) -> str:
        if self.run:
            return self.run.title
        return self.panel.title if self.panel else self.families[0].head.profile.name

    @property
    def sessions(self) -> list[Session]:
        return [session for family in self.families for session in family.sessions]

    @property
    def running_count(self) -> int:
        """A panel's members count between their turns too."""
        return sum(s.state.running and (bool(self.panel) or not s.dormant) for s in self.sessions)

    @property
    def asking(self) -> bool:
        return any(needs_you(family.head) for family in self.families)

    @property
    def began_at(self) -> datetime:
        return (self.run or self.panel or self.families[0].head.profile).created_at

    @property
    def ended_at(self) -> datetime:
        return max(family.head.state.ended_at or self.began_at for family in self.families)

    @property
    def looks(self) -> object:
        """All that its rows show and that can change, but for ages and a run's chat."""
        run = self.run and (self.run.id, self.name, self.run.status, self.run.resumed_as)
        return run, self.panel, [looks(session) for session in self.sessions]

    def holds(self, view: View) -> bool:
        block = self.run or self.panel
        is_block = block is not None and block.id in (view.run, view.council, view.study)
        return is_block or any(family.holds(view.session) for family in self.families)


@dataclass
class Sections:
    needs_you: list[Entry] = field(default_factory=list)  # oldest first
    running: list[Entry] = field(default_factory=list)
    idle: list[Entry] = field(default_factory=list)  # newest first
    exited: list[Entry] = field(default_factory=list)

    def of(self, entry: Entry) -> list[Entry]:
        if entry.asking:
            return self.needs_you
        if entry.run:
            return self.running if entry.run.live else self.exited
        if entry.panel:  # a council that awaits its verdict stays in sight
            return self.running if entry.running_count else self.exited
        if not (family := entry.families[0]).head.state.running:
            return self.exited
        return self.running if family.at_work else self.idle


def arranged(
    sessions: list[Session],
    seat_of: Callable[[str], Seat | None],
    panel_of: Callable[[str], Panel | None],
) -> Sections:
    seats = {s.id: seat for s in sessions if (seat := seat_of(s.id)) and _is_held(seat, s)}
    latest = (s for s in sessions if not s.state.knowledge.superseded)
    panels = {s.id: panel for s in latest if (panel := panel_of(s.id))}
    families, sections = gathered(sessions, {*seats, *panels}), Sections()
    for entry in sorted(_entries(families, seats, panels), key=lambda e: e.began_at):
        sections.of(entry).append(entry)
    sections.idle.reverse()
    sections.exited.sort(key=lambda entry: entry.ended_at, reverse=True)
    return sections


def looks(session: Session) -> object:
    state = session.state
    if not state.running:
        return session.id, session.profile.name
    return (
        (session.id, session.profile.name, state.parent_id, state.attention, shown_state(session)),
        (session.doing, session.dormant, session.resumable, session.said, session.yolo),
        isinstance(session, HostedSession) and (session.machine, session.away),
    )


def _is_held(seat: Seat, session: Session) -> bool:
    """Not by a member's earlier session, nor by one that has outlived the run that adopted it."""
    return seat.member.session_id == session.id and (seat.run.live or not session.state.running)


def _entries(
    families: list[Family], seats: dict[str, Seat], panels: dict[str, Panel]
) -> Iterable[Entry]:
    seated: dict[Panel, list[Family]] = defaultdict(list)
    members: dict[str, list[Family]] = defaultdict(list)
    for family in families:
        if seat := seats.get(family.head.id):
            members[seat.run.id].append(family)
        elif panel := panels.get(family.head.id):
            seated[panel].append(family)
        else:
            yield Entry([family])
    for panel, agents in seated.items():
        yield Entry(sorted(agents, key=lambda each: not needs_you(each.head)), panel=panel)

    def place(family: Family) -> tuple[bool, bool, int]:
        run, member = seats[family.head.id]
        return not needs_you(family.head), not family.head.state.running, run.members.index(member)

    for crew in members.values():
        yield Entry(sorted(crew, key=place), seats[crew[0].head.id].run)
