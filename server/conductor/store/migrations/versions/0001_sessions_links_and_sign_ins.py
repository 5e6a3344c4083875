"""Sessions with their activity and links, and browser sign-ins."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, DateTime, ForeignKey, Integer, String

revision = "0001"
down_revision = None


def _of_a_session() -> Column[str]:
    session = ForeignKey("sessions.id", ondelete="CASCADE")
    return Column("session_id", String, session, nullable=False, index=True)


def upgrade() -> None:
    op.create_table(
        "sessions",
        Column("id", String, primary_key=True),
        Column("name", String, nullable=False),
        Column("agent_id", String, nullable=False),
        Column("agent_name", String, nullable=False),
        Column("initials", String, nullable=False),
        Column("cwd", String, nullable=False),
        Column("args", JSON, nullable=False),
        Column("created_at", DateTime, nullable=False),
        Column("resumed_from", String),
        Column("token_hash", String, nullable=False),
        Column("cols", Integer, nullable=False),
        Column("rows", Integer, nullable=False),
        Column("status", String, nullable=False),
        Column("exit_code", Integer),
        Column("pid", Integer),
        Column("ended_at", DateTime),
        Column("reports", JSON, nullable=False),
        Column("journal_read", Integer, nullable=False),
    )
    op.create_table(
        "activity",
        Column("id", Integer, primary_key=True),
        _of_a_session(),
        Column("at", DateTime, nullable=False),
        Column("type", String, nullable=False),
        Column("message", String, nullable=False),
    )
    op.create_table(
        "links",
        Column("id", String, primary_key=True),
        _of_a_session(),
        Column("token", String, nullable=False),
        Column("role", String, nullable=False),
        Column("label", String, nullable=False),
        Column("quick", Boolean, nullable=False),
        Column("created_at", DateTime, nullable=False),
        Column("expires_at", DateTime),
        Column("revoked_at", DateTime),
    )
    op.create_table(
        "sign_ins",
        Column("id", String, primary_key=True),
        Column("cookie_hash", String, nullable=False),
        Column("key_hash", String, nullable=False),
        Column("created_at", DateTime, nullable=False),
    )
