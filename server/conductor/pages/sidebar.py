"""The sidebar's sections. A run is one block, in the section of its most urgent member."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime

from conductor.crews.run import Run
from conductor.crews.runs import Seat
from conductor.pages.families import Family, gathered, needs_you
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


@dataclass
class Sections:
    needs_you: list[Entry] = field(default_factory=list)  # oldest first
    running: list[Entry] = field(default_factory=list)
    idle: list[Entry] = field(default_factory=list)  # newest first
    exited: list[Entry] = field(default_factory=list)

    @property
    def exited_facts(self) -> list[object]:
        """What can still change about the ended sessions, but for their age."""
        return [
            (entry.run and (entry.run.id, entry.run.resumed_as), session.id, session.profile.name)
            for entry in self.exited
            for session in entry.sessions
        ]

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
    for crew in members.values():
        crew.sort(key=lambda family: (not needs_you(family.head), not family.head.state.running))
        yield Entry(crew, seats[crew[0].head.id].run)
