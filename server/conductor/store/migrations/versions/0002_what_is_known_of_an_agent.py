"""What is known of a session's agent, and activity that can be followed as a stream."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("sessions", Column("yolo", Boolean, nullable=False, server_default="0"))
    op.execute("ALTER TABLE sessions RENAME COLUMN reports TO knowledge")
    op.execute(
        "UPDATE sessions SET knowledge = "
        "json_object('attention', json_object('statuses', json(knowledge)))"
    )
    # With AUTOINCREMENT an id is never used twice, so a client can ask for all after one.
    numbering = {"sqlite_autoincrement": True}
    with op.batch_alter_table("activity", recreate="always", table_kwargs=numbering) as activity:
        activity.add_column(Column("details", JSON, nullable=False, server_default="{}"))
