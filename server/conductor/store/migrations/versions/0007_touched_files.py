"""The files that were touched in each session, and what git last showed there."""

from alembic import op
from sqlalchemy import JSON, Column, Float, ForeignKey, Integer, LargeBinary, String

revision = "0007"
down_revision = "0006"


def _session_id() -> Column[str]:
    session = ForeignKey("sessions.id", ondelete="CASCADE")
    return Column("session_id", String, session, primary_key=True)


def upgrade() -> None:
    op.create_table(
        "touches",
        _session_id(),
        Column("path", LargeBinary, primary_key=True),
        Column("op", String, nullable=False),
        Column("tool", String, nullable=False),
        Column("by", String, nullable=False),
        Column("at", Float, nullable=False),
        Column("count", Integer, nullable=False),
        Column("changed_by", String),
        Column("changed_at", Float),
    )
    op.create_table(
        "looks",
        _session_id(),
        Column("head", String, nullable=False),
        Column("stamps", JSON, nullable=False),
    )
