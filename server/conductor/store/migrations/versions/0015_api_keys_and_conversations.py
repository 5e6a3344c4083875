"""API keys, the conversations that are held through /v1, and sessions that are confined."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, String, false

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    for name in ("api_keys", "gateway_conversations"):
        op.create_table(
            name, Column("id", String, primary_key=True), Column("document", JSON, nullable=False)
        )
    op.add_column("headless", Column("confined", Boolean, nullable=False, server_default=false()))
