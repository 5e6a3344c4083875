"""What is known of a session, and the interface through which it is stored."""

from collections.abc import Awaitable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Protocol

from conductor.protocol import Size
from conductor.session.attention.tracker import Attention, Memory
from conductor.session.progress import Progress
from conductor.session.touches import Touches
from conductor.session.typist.draft import Draft
from conductor.session.typist.prompts import Prompt
from conductor.workspace.repository.history import Start

Status = Literal["running", "exited", "stopped", "lost"]
Kind = Literal["server", "hosted", "headless"]

_SHUTDOWN_EXIT_CODES = (129, 137, 143)  # SIGHUP, SIGKILL, SIGTERM


def now() -> datetime:
    return datetime.now(UTC)


@dataclass
class Profile:
    """Fixed at launch, but for the name."""

    id: str
    name: str
    agent_id: str
    agent_name: str
    initials: str
    cwd: str
    args: list[str]
    created_at: datetime
    resumed_from: str | None = None
    yolo: bool = False  # the agent's recipe was applied
    kind: Kind = "server"


@dataclass
class Conversation:
    """The agent's own record of the session, which a resume goes back to."""

    id: str = ""
    has_turns: bool = False  # an agent keeps nothing of one that has none
    continued: bool = False  # it came from an earlier session
    transcript: str = ""
    chosen: list[str] = field(default_factory=list)  # options and modes that a headless turn had
    usual_model: str = ""  # the agent's own choice, before any turn made one


@dataclass
class Knowledge:
    """What we know of the agent inside the terminal."""

    attention: Memory = field(default_factory=Memory)
    draft: Draft = field(default_factory=Draft)
    prompts: list[Prompt] = field(default_factory=list)
    delivered: list[str] = field(default_factory=list)  # the latest offered prompts, once typed
    conversation: Conversation = field(default_factory=Conversation)
    usage: dict[str, float] = field(default_factory=dict)  # with the keys of reports.Usage
    progress: Progress = field(default_factory=Progress)
    calls_heard: tuple[str, int] = ("", 0)  # a headless turn's key, and how many are in `touches`
    superseded: bool = False  # it was resumed, whatever became of that session
    start: Start | None = None  # None if an earlier release stored it
    machine: str = ""  # of a hosted session


@dataclass
class State:
    size: Size
    status: Status = "running"
    exit_code: int | None = None
    pid: int | None = None
    ended_at: datetime | None = None
    knowledge: Knowledge = field(default_factory=Knowledge)
    journal_read: int = 0  # the last entry of the keeper's journal that this state reflects
    parent_id: str | None = None  # the session whose agent started this one
    touches: Touches = field(default_factory=Touches)

    @property
    def running(self) -> bool:
        return self.status == "running"

    @property
    def attention(self) -> Attention:
        return self.knowledge.attention.shown if self.running else Attention()

    @property
    def interrupted(self) -> bool:
        """Ended by something other than its user, as at a reboot."""
        killed = self.status == "exited" and self.exit_code in _SHUTDOWN_EXIT_CODES
        return killed or self.status == "lost"


def start_of(profile: Profile, state: State) -> Start:
    return state.knowledge.start or Start(profile.created_at.timestamp())


@dataclass(frozen=True)
class Activity:
    type: str
    message: str
    at: datetime = field(default_factory=now)
    details: dict[str, Any] = field(default_factory=dict)  # such as state, url, to, by, exitCode

    @property
    def event(self) -> str:
        """Its name on the Events page, or failing that its type."""
        if self.type == "attention":
            return str(self.details.get("state", self.type))
        return "exit_nonzero" if self.details.get("exitCode") else self.type


class Recorder(Protocol):
    def record(self, profile: Profile, state: State, activity: list[Activity]) -> Awaitable[None]:
        """Store both, in the order of the calls, or neither and raise Unavailable."""
