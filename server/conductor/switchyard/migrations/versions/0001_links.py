"""What hosts have told of their links."""

from alembic import op
from sqlalchemy import Boolean, Column, DateTime, String

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "switchyard_links",
        Column("address", String, primary_key=True),
        Column("tag", String, primary_key=True),
        Column("expires_at", DateTime(timezone=True)),
        Column("revoked", Boolean, nullable=False),
        Column("told_at", DateTime(timezone=True), nullable=False, index=True),
    )
