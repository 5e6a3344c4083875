"""A session as a row of the database."""

from dataclasses import asdict, fields
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlmodel import JSON, Field, SQLModel, String

from conductor.protocol import Size
from conductor.session.state import Kind, Knowledge, Profile, State, Status
from conductor.session.touches import Touches

_KNOWLEDGE = TypeAdapter(Knowledge)


class SessionRow(SQLModel, table=True):
    __tablename__ = "sessions"

    id: str = Field(primary_key=True)
    name: str
    agent_id: str
    agent_name: str
    initials: str
    cwd: str
    args: list[str] = Field(sa_type=JSON)
    created_at: datetime
    resumed_from: str | None
    yolo: bool
    token_hash: str
    cols: int
    rows: int
    status: Status = Field(sa_type=String)
    exit_code: int | None
    pid: int | None
    ended_at: datetime | None
    knowledge: dict[str, Any] = Field(sa_type=JSON)
    journal_read: int
    kind: Kind = Field(sa_type=String)
    parent_id: str | None


class Stored(NamedTuple):
    profile: Profile
    state: State
    token_hash: str

    def row(self) -> SessionRow:
        return SessionRow(**asdict(self.profile), **columns(self.state), token_hash=self.token_hash)

    @classmethod
    def of(cls, row: SessionRow, touches: Touches) -> "Stored":
        values: dict[str, Any] = row.model_dump() | {"touches": touches}
        values["size"] = Size(row.cols, row.rows)
        values["knowledge"] = _KNOWLEDGE.validate_python(row.knowledge)
        profile = Profile(**{field.name: values[field.name] for field in fields(Profile)})
        state = State(**{field.name: values[field.name] for field in fields(State)})
        return cls(profile, state, row.token_hash)


def columns(state: State) -> dict[str, Any]:
    """A copy, so the state may go on changing while another thread writes it."""
    values = vars(state) | state.size._asdict()
    del values["size"], values["touches"]
    return values | {"knowledge": _KNOWLEDGE.dump_python(state.knowledge, mode="json")}
