"""The ledger of tokens and cost, beginning with what the stored sessions have used."""

import json
from collections.abc import Iterator
from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, Column, DateTime, Float, Integer, String

revision = "0009"
down_revision = "0008"

_FIGURES = ("inputTokens", "outputTokens", "costUsd")
_CHARGE = """
    INSERT INTO ledger (at, session_id, session_name, agent_id, agent_name, model,
        run_kind, run_id, run_name, input_tokens, output_tokens, cost_usd)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
"""
_TURNS = """
    SELECT turns.ended_at AS at, turns.status, turns.usage, sessions.id, name, agent_id, agent_name,
        coalesce(json_extract(turns.options, '$.model'), json_extract(headless.options, '$.model'),
            '') AS model
    FROM turns JOIN headless USING (session_id) JOIN sessions ON sessions.id = turns.session_id
    WHERE started_at IS NOT NULL AND turns.ended_at IS NOT NULL ORDER BY turns.ended_at
"""
_SESSIONS = """
    SELECT coalesce(ended_at, created_at) AS at, id, name, agent_id, agent_name, '' AS model, kind,
        knowledge
    FROM sessions ORDER BY created_at
"""


def upgrade() -> None:
    op.create_table(
        "ledger",
        Column("id", Integer, primary_key=True),
        Column("at", DateTime, nullable=False, index=True),
        *(Column(name, String, nullable=False) for name in ("session_id", "session_name")),
        *(Column(name, String, nullable=False) for name in ("agent_id", "agent_name", "model")),
        *(Column(name, String) for name in ("run_kind", "run_id", "run_name")),
        Column("input_tokens", Integer),
        Column("output_tokens", Integer),
        Column("cost_usd", Float),
    )
    op.create_table(
        "meters",
        Column("id", String, primary_key=True),
        Column("read_at", DateTime, nullable=False),
        Column("totals", JSON, nullable=False),
        Column("charge_id", Integer),
        Column("resting", Boolean, nullable=False),
    )
    runs = _runs_by_session()
    for row, spent in (*_headless_turns(), *_terminals()):
        who = row.at, row.id, row.name, row.agent_id, row.agent_name, row.model
        figures = (amount if (amount := spent.get(key, 0)) > 0 else None for key in _FIGURES)
        _sql(_CHARGE, *who, *runs.get(row.id, (None, None, None)), *figures)


def _sql(statement: str, *values: object) -> Any:
    return op.get_bind().exec_driver_sql(statement, values)


def _runs_by_session() -> dict[str, tuple[str, str, str]]:
    runs = {
        session_id: ("crew", run["id"], run["name"] or run["plan"]["name"])
        for run in map(json.loads, _sql("SELECT document FROM runs ORDER BY rowid").scalars())
        for member in run["members"]
        for session_id in member["session_ids"]
    }
    for child, parent in _sql("SELECT id, parent_id FROM sessions ORDER BY created_at").all():
        if parent in runs:
            runs.setdefault(child, runs[parent])
    return runs


def _headless_turns() -> Iterator[tuple[Any, dict[str, float]]]:
    for turn in _sql(_TURNS).all():
        spent = json.loads(turn.usage)
        if turn.status != "failed" or any(spent.values()):
            yield turn, spent


def _terminals() -> Iterator[tuple[Any, dict[str, float]]]:
    """Only their totals are known, so each becomes one turn. This sets every meter too."""
    meters: dict[str, dict[str, float]] = {}
    for session in _sql(_SESSIONS).all():
        knowledge = json.loads(session.knowledge)
        if not (totals := {k: v for k, v in knowledge.get("usage", {}).items() if k in _FIGURES}):
            continue
        conversation = knowledge.get("conversation", {}).get("id")
        key = f"{session.agent_id}:{conversation}" if conversation else session.id
        before = meters.get(key, {})
        meters[key] = before | totals
        spent = {name: total - before.get(name, 0) for name, total in totals.items()}
        if session.kind != "headless" and max(spent.values()) > 0:
            yield session, spent
    for key, totals in meters.items():
        _sql("INSERT INTO meters VALUES (?, datetime(), ?, NULL, 1)", key, json.dumps(totals))
