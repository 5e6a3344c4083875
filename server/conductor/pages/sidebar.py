"""The sidebar's sections. A run is one block, in the section of its most urgent member."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime

from conductor.crews.run import Run
from conductor.crews.runs import Seat
from conductor.host.hosted import HostedSession
from conductor.pages.families import Family, gathered, needs_you, shown_state
from conductor.pages.view import View
from conductor.session.session import Session


@dataclass
class Entry:
    """A run with its members, or else one family."""

    families: list[Family]
    run: Run | None = None

    @property
    def name(self) -> str:
        if self.run:
            return self.run.name or self.run.plan.name
        return self.families[0].head.profile.name

    @property
    def sessions(self) -> list[Session]:
        return [session for family in self.families for session in family.sessions]

    @property
    def asking(self) -> bool:
        return any(needs_you(family.head) for family in self.families)

    @property
    def began_at(self) -> datetime:
        return (self.run or self.families[0].head.profile).created_at

    @property
    def ended_at(self) -> datetime:
        return max(family.head.state.ended_at or self.began_at for family in self.families)

    @property
    def looks(self) -> object:
        """All that its rows show and that can change, but for ages and a run's chat."""
        run = self.run and (self.run.id, self.name, self.run.status, self.run.resumed_as)
        return run, [_looks(session) for session in self.sessions]

    def holds(self, view: View) -> bool:
        is_run = self.run is not None and self.run.id == view.run
        return is_run or any(family.holds(view.session) for family in self.families)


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
        if not (family := entry.families[0]).head.state.running:
            return self.exited
        return self.running if family.at_work else self.idle


def arranged(sessions: list[Session], seat_of: Callable[[str], Seat | None]) -> Sections:
    seats = {s.id: seat for s in sessions if (seat := seat_of(s.id)) and _is_held(seat, s)}
    sections = Sections()
    for entry in sorted(_entries(gathered(sessions, seats), seats), key=lambda e: e.began_at):
        sections.of(entry).append(entry)
    sections.idle.reverse()
    sections.exited.sort(key=lambda entry: entry.ended_at, reverse=True)
    return sections


def _looks(session: Session) -> object:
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


def _entries(families: list[Family], seats: dict[str, Seat]) -> Iterable[Entry]:
    members: dict[str, list[Family]] = defaultdict(list)
    for family in families:
        if seat := seats.get(family.head.id):
            members[seat.run.id].append(family)
        else:
            yield Entry([family])

    def place(family: Family) -> tuple[bool, bool, int]:
        run, member = seats[family.head.id]
        return not needs_you(family.head), not family.head.state.running, run.members.index(member)

    for crew in members.values():
        yield Entry(sorted(crew, key=place), seats[crew[0].head.id].run)
