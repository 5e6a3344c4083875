"""Plans and reviews."""

from alembic import op
from sqlalchemy import JSON, Column, String

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "studies", Column("id", String, primary_key=True), Column("document", JSON, nullable=False)
    )
