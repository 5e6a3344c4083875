"""A run's state and the steps between its states. Nothing here does any I/O.

A member is pending, then starting, then running, then ended; a resume makes it starting again.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from conductor.auth.tokens import new_id
from conductor.crews.plan import Plan, Role
from conductor.errors import NotFound
from conductor.protocol import plain
from conductor.session.state import now
from conductor.workspace.worktrees import Place

MAX_LOG = 200
MAX_LOG_CHARS = 600
MAX_WAITS = 200  # of one member, for the timeline
COUNTED = ("inputTokens", "outputTokens", "costUsd")

MemberStatus = Literal["pending", "starting", "running", "ended"]
Ending = Literal["exited", "failed", "stopped", "lost", "not_started"]
RunStatus = Literal["running", "stopping", "finished", "stopped", "failed"]


@dataclass
class Wait:
    """A time in which a member needed a person."""

    began_at: datetime
    ended_at: datetime | None = None


@dataclass
class Member:
    role: Role
    args: list[str]
    worktree_id: str = ""  # empty if it works in the run's own directory
    status: MemberStatus = "pending"
    session_ids: list[str] = field(default_factory=list)  # the last is the current one
    resumes: str | None = None  # the session that the current one follows
    conversation: str = ""  # the agent's own, once there is one to go on with
    set_up: bool = False
    adopted_at: float = 0  # if its session is older than the run
    started_at: datetime | None = None
    done_at: datetime | None = None  # the first time
    ended_at: datetime | None = None
    ending: Ending | None = None
    error: str = ""
    handoffs_read: int = 0  # up to this entry of its session's journal
    waits: list[Wait] = field(default_factory=list)
    usage: dict[str, float] = field(default_factory=dict)  # in this run
    reading: dict[str, float] = field(default_factory=dict)  # the agent's own totals, as last seen

    @property
    def name(self) -> str:
        return self.role.name

    @property
    def session_id(self) -> str:
        return self.session_ids[-1] if self.session_ids else ""

    @property
    def live(self) -> bool:
        return self.status in ("starting", "running")

    def begin(self) -> None:
        """Its session's id is stored before that is launched, so it can never start twice."""
        self.resumes = self.session_id or self.resumes
        self.session_ids.append(new_id())
        self.status, self.ending, self.ended_at, self.error = "starting", None, None, ""
        self.handoffs_read = 0
        self.reading = self.reading if self.conversation else {}

    def end(self, ending: Ending, at: datetime, error: str = "") -> None:
        self.status, self.ending, self.ended_at, self.error = "ended", ending, at, error
        self.set_waiting(False, at)

    def give_up(self, ending: Ending, error: str = "") -> None:
        """It was starting, and has no new session."""
        self.session_ids.pop()
        never = ending == "stopped" and not self.session_ids
        self.end("not_started" if never else ending, now(), error)

    def set_waiting(self, waiting: bool, at: datetime) -> None:
        is_open = bool(self.waits) and not self.waits[-1].ended_at
        if waiting and not is_open:
            self.waits = [*self.waits, Wait(at)][-MAX_WAITS:]
        elif is_open and not waiting:
            self.waits[-1].ended_at = at

    def count(self, totals: dict[str, float]) -> None:
        """An agent's totals go on across a resume, and start again with a new conversation."""
        for key in totals.keys() & COUNTED:
            last = self.reading.get(key, 0)
            grown = totals[key] - last if totals[key] >= last else totals[key]
            self.usage[key], self.reading[key] = self.usage.get(key, 0) + grown, totals[key]


@dataclass
class Handoff:
    key: str
    sender: str
    to: str
    message: str
    at: datetime
    delivered_at: datetime | None = None


@dataclass(frozen=True)
class Entry:
    at: datetime
    member: str
    message: str


@dataclass
class Run:
    id: str
    crew_id: str
    name: str  # if it was given one
    plan: Plan  # as it was launched
    cwd: str
    place: Place | None  # if its members have worktrees
    yolo: bool
    members: list[Member] = field(default_factory=list)
    created_at: datetime = field(default_factory=now)
    launching: bool = True  # until its first members run. If one of them cannot, all are stopped
    error: str = ""  # why the launch failed
    stopped_at: datetime | None = None
    ended_at: datetime | None = None
    resumed_from: str | None = None
    resumed_as: str | None = None
    formed_by: str | None = None  # the session whose agent launched it
    offered: bool = False  # that agent wants it opened, and nobody has answered
    handoffs: list[Handoff] = field(default_factory=list)
    log: list[Entry] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.name or self.plan.name

    @property
    def live(self) -> bool:
        return not self.ended_at

    @property
    def stopping(self) -> bool:
        return self.live and bool(self.stopped_at)

    @property
    def status(self) -> RunStatus:
        if self.live:
            return "stopping" if self.stopped_at else "running"
        endings = {member.ending for member in self.members} - {None}
        if "failed" in endings:
            return "failed"
        cut_off = self.stopped_at or "lost" in endings or "exited" not in endings
        return "stopped" if cut_off else "finished"

    @property
    def seconds(self) -> float:
        return ((self.ended_at or now()) - self.created_at).total_seconds()

    @property
    def needed_an_answer(self) -> bool:
        return any(member.waits for member in self.members)

    @property
    def usage(self) -> dict[str, float]:
        known = [key for key in COUNTED if any(key in member.usage for member in self.members)]
        return {key: sum(member.usage.get(key, 0) for member in self.members) for key in known}

    @property
    def worktree_ids(self) -> list[str]:
        return [member.worktree_id for member in self.members]

    def find(self, name: str) -> Member | None:
        return next((m for m in self.members if m.name.casefold() == name.casefold()), None)

    def member(self, name: str) -> Member:
        if member := self.find(name):
            return member
        names = ", ".join(member.name for member in self.members)
        raise NotFound("member_not_found", f'No member is called "{plain(name)}". It has {names}.')

    def join(self, role: Role) -> Member:
        self.members.append(member := Member(role, role.args, new_id() if self.place else ""))
        return member

    def note(self, message: str, member: str = "", at: datetime | None = None) -> None:
        self.log = [*self.log, Entry(at or now(), member, plain(message, MAX_LOG_CHARS))][-MAX_LOG:]

    def is_due(self, role: Role) -> bool:
        leader = self.find(role.leader)
        by_rule = role.start.when == "immediately" or bool(leader and leader.done_at)
        return by_rule and self.live and not self.stopping

    def due(self) -> list[Member]:
        """The pending members whose rule says to start."""
        return [m for m in self.members if m.status == "pending" and self.is_due(m.role)]

    def stop(self) -> None:
        if self.live and not self.stopping:
            self.stopped_at = now()
            for member in self.members:
                if member.status == "pending":
                    member.end("not_started", self.stopped_at)

    def reopen(self) -> None:
        if not self.live:
            self.stopped_at = self.ended_at = None
            self.error = ""
            self.note("Reopened")

    def settle(self) -> None:
        """It ends when no member runs, and none waits for Start now. A done member still runs."""
        self.launching &= any(member.status == "starting" for member in self.members)
        pending = (member for member in self.members if member.status == "pending")
        goes_on = self.due() or any(member.role.start.when == "manual" for member in pending)
        if self.live and not (goes_on or any(member.live for member in self.members)):
            times = (member.ended_at for member in self.members if member.ended_at)
            self.ended_at = max(self.stopped_at or self.created_at, *times, self.created_at)
            self.note(f"The run has {self.status}", at=self.ended_at)
