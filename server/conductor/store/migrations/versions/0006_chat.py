"""The lines of sessions' and runs' chats."""

from alembic import op
from sqlalchemy import JSON, Column, Integer, String

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "chat",
        Column("thread", String, primary_key=True),
        Column("id", Integer, primary_key=True),
        Column("line", JSON, nullable=False),
    )
