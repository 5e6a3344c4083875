"""Crews, their runs, worktrees, and links to a run."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, DateTime, ForeignKey, String

revision = "0004"
down_revision = "0003"

_KEPT = "id, session_id, token, role, label, quick, created_at, expires_at, revoked_at"


def upgrade() -> None:
    for name in ("crews", "runs", "worktrees"):
        op.create_table(
            name, Column("id", String, primary_key=True), Column("document", JSON, nullable=False)
        )

    # SQLite cannot make a column optional, so the table is made anew.
    op.drop_index("ix_links_session_id")
    op.rename_table("links", "old_links")
    op.create_table(
        "links",
        Column("id", String, primary_key=True),
        Column("session_id", String, ForeignKey("sessions.id", ondelete="CASCADE"), index=True),
        Column("run_id", String, ForeignKey("runs.id", ondelete="CASCADE"), index=True),
        Column("token", String, nullable=False),
        Column("role", String, nullable=False),
        Column("label", String, nullable=False),
        Column("quick", Boolean, nullable=False),
        Column("origin", String, nullable=False),
        Column("created_at", DateTime, nullable=False),
        Column("expires_at", DateTime),
        Column("revoked_at", DateTime),
    )
    op.execute(f"INSERT INTO links ({_KEPT}, origin) SELECT {_KEPT}, 'owner' FROM old_links")
    op.drop_table("old_links")
