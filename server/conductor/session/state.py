"""What is known of a session, and the interface through which it is stored."""

from collections.abc import Awaitable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, Protocol

from conductor.protocol import Size
from conductor.session.attention import Attention, Reports, attention_of

Status = Literal["running", "exited", "stopped", "lost"]


def now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Profile:
    """Fixed at launch."""

    id: str
    name: str
    agent_id: str
    agent_name: str
    initials: str
    cwd: str
    args: list[str]
    created_at: datetime
    resumed_from: str | None = None


@dataclass
class State:
    size: Size
    status: Status = "running"
    exit_code: int | None = None
    pid: int | None = None
    ended_at: datetime | None = None
    reports: Reports = field(default_factory=dict)
    journal_read: int = 0  # the last entry of the keeper's journal that this state reflects

    @property
    def running(self) -> bool:
        return self.status == "running"

    @property
    def attention(self) -> Attention:
        return attention_of(self.reports if self.running else {})


@dataclass(frozen=True)
class Activity:
    type: str
    message: str
    at: datetime = field(default_factory=now)


class Recorder(Protocol):
    def record(self, session_id: str, state: State, activity: list[Activity]) -> Awaitable[bool]:
        """Store both or neither, in the order of the calls. The result says whether it worked."""
