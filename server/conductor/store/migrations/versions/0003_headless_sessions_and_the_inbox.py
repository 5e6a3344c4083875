"""Headless sessions with their turns, who started whom, and messages between sessions."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, DateTime, ForeignKey, Integer, String

revision = "0003"
down_revision = "0002"


def _of_a_session(*, primary_key: bool) -> Column[str]:
    session = ForeignKey("sessions.id", ondelete="CASCADE")
    return Column(
        "session_id",
        String,
        session,
        nullable=False,
        primary_key=primary_key,
        index=not primary_key,
    )


def upgrade() -> None:
    op.add_column("sessions", Column("kind", String, nullable=False, server_default="server"))
    op.add_column("sessions", Column("parent_id", String))
    op.create_table(
        "headless",
        _of_a_session(primary_key=True),
        Column("origin", String, nullable=False),
        Column("key", String, nullable=False),
        Column("options", JSON, nullable=False),
        Column("parent_address", String, nullable=False),
        Column("reports_outside", Boolean, nullable=False),
        Column("custody", String, nullable=False),
    )
    op.create_table(
        "turns",
        _of_a_session(primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("key", String, nullable=False),
        Column("by", String, nullable=False),
        Column("status", String, nullable=False),
        Column("delivery", String, nullable=False),
        Column("is_command", Boolean, nullable=False),
        Column("anew", Boolean, nullable=False),
        Column("options", JSON, nullable=False),
        Column("usage_before", JSON, nullable=False),
        Column("usage", JSON, nullable=False),
        Column("created_at", DateTime, nullable=False),
        Column("started_at", DateTime),
        Column("ended_at", DateTime),
        Column("message", String, nullable=False),  # last, so that SQLite need not read past them
        Column("result", String, nullable=False),
    )
    op.create_table(
        "messages",
        Column("id", Integer, primary_key=True),
        _of_a_session(primary_key=False),
        Column("key", String, nullable=False),
        Column("sender", String, nullable=False),
        Column("summary", String, nullable=False),
        Column("at", DateTime, nullable=False),
        Column("batch", String, nullable=False),
        Column("read", Boolean, nullable=False),
        Column("text", String, nullable=False),
    )
