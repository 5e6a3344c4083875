"""The ledger of tokens and cost."""

from datetime import date, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BeforeValidator, ConfigDict, Field

from conductor.api.bodies import Answer
from conductor.ledger.ledger import Ledger
from conductor.ledger.rows import RunKind
from conductor.ledger.statement import MAX_DAYS, MAX_TURNS, Period, charges, statement
from conductor.serving.parts import owner_only, part

router = APIRouter(prefix="/usage", tags=["usage"], dependencies=[owner_only])

TheLedger = Annotated[Ledger, part(Ledger)]
# An agent may have told a fraction, and the ledger keeps what it was told.
Tokens = Annotated[int | None, BeforeValidator(lambda told: told and round(told))]


class Figures(Answer):
    """A figure that no agent told is null."""

    model_config = ConfigDict(from_attributes=True)

    input_tokens: Tokens
    output_tokens: Tokens
    cost_usd: float | None


class Sum(Figures):
    turns: int
    turns_of_unknown_cost: int = Field(description="Those that `costUsd` leaves out.")


class Share(Sum):
    id: str
    name: str


class RunShare(Share):
    kind: RunKind


class Usage(Answer):
    since: date
    until: date
    total: Sum
    days: list[Share]
    agents: list[Share]
    runs: list[RunShare]
    sessions: list[Share]


class TurnUsage(Figures):
    at: datetime
    session_id: str
    session_name: str
    agent_id: str
    model: str
    run_kind: RunKind | None
    run_id: str | None
    run_name: str | None


class TurnList(Answer):
    turns: list[TurnUsage]


async def _period(
    days: Annotated[int | None, Query(ge=1, le=MAX_DAYS)] = None,
    since: date | None = None,
    until: date | None = None,
) -> Period:
    return Period.of(days, since, until)


ThePeriod = Annotated[Period, Depends(_period)]


@router.get("")
async def get_usage(period: ThePeriod, ledger: TheLedger) -> Usage:
    """Tokens and cost by day, agent, run and session: for `days` (30), or `since` and `until`."""
    sums = await ledger.database.run(lambda db: statement(db, period))
    return Usage.model_validate(vars(sums) | vars(period))


@router.get("/turns")
async def list_turns(
    period: ThePeriod,
    ledger: TheLedger,
    limit: Annotated[int, Query(ge=1, le=MAX_TURNS)] = MAX_TURNS,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> TurnList:
    """Each turn of that period, newest first."""
    found = await ledger.database.run(lambda db: charges(db, period, limit, offset))
    return TurnList.model_validate({"turns": found})
