"""The ledger's tables. Neither refers to a session's row, since both outlive it."""

from datetime import datetime
from typing import Literal, NamedTuple

from sqlmodel import JSON, Field, SQLModel, String

RunKind = Literal["crew", "council", "review", "plan"]

COLUMNS = {"inputTokens": "input_tokens", "outputTokens": "output_tokens", "costUsd": "cost_usd"}


class Account(NamedTuple):
    """The run that a session works for."""

    kind: RunKind
    id: str
    name: str


class Charge(SQLModel, table=True):
    """One turn. A figure that its agent did not tell is None."""

    __tablename__ = "ledger"

    id: int | None = Field(default=None, primary_key=True)
    at: datetime = Field(index=True)
    session_id: str
    session_name: str
    agent_id: str
    agent_name: str
    model: str = ""
    run_kind: RunKind | None = Field(default=None, sa_type=String)
    run_id: str | None = None
    run_name: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None

    def add(self, spent: dict[str, float]) -> None:
        for key, column in COLUMNS.items():
            if (amount := spent.get(key, 0)) > 0:
                setattr(self, column, (getattr(self, column) or 0) + amount)


class Meter(SQLModel, table=True):
    """A terminal's agent tells only its conversation's totals. These have been charged."""

    __tablename__ = "meters"

    id: str = Field(primary_key=True)  # the conversation's, or without one the session's
    read_at: datetime
    totals: dict[str, float] = Field(default_factory=dict, sa_type=JSON)
    charge_id: int | None = None  # the latest turn's, if that has told any figure
    resting: bool = True  # that turn is over, although its last figures may be still to come

    def follow(self, state: str) -> None:
        """Work that begins after a rest is another turn. Work after a question is not."""
        if state == "working" and self.resting:
            self.charge_id = None
        if state != "needs_input":
            self.resting = state != "working"

    def read(self, totals: dict[str, float]) -> dict[str, float]:
        """What has been spent since the last reading. A total that fell is counted on from."""
        told = {key: totals[key] for key in totals.keys() & COLUMNS}
        growth = {key: total - self.totals.get(key, 0) for key, total in told.items()}
        self.totals = self.totals | told
        return {key: amount for key, amount in growth.items() if amount > 0}
