"""Events that are no session's, such as the end of a council."""

from alembic import op
from sqlalchemy import String, text

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    # A copy of the table would count on from its highest row, and so give out some ids again.
    database = op.get_bind()
    last = database.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = 'activity'"))
    with op.batch_alter_table("activity", table_kwargs={"sqlite_autoincrement": True}) as activity:
        activity.alter_column("session_id", existing_type=String, nullable=True)
    database.execute(text("DELETE FROM sqlite_sequence WHERE name = 'activity'"))
    counter = text("INSERT INTO sqlite_sequence VALUES ('activity', :last)")
    database.execute(counter, {"last": last or 0})
