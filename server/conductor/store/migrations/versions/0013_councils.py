"""Councils."""

from alembic import op
from sqlalchemy import JSON, Column, String

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "councils", Column("id", String, primary_key=True), Column("document", JSON, nullable=False)
    )
