"""Each repository's conflicts, and who has been told of them."""

from alembic import op
from sqlalchemy import JSON, Column, String

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "commons_conflicts",
        Column("id", String, primary_key=True),
        Column("document", JSON, nullable=False),
    )
