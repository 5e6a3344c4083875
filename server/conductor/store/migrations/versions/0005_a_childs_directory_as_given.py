"""A child's directory as its parent wrote it."""

from alembic import op
from sqlalchemy import Column, String

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("headless", Column("given_cwd", String, nullable=False, server_default=""))
