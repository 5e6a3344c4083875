"""What is known of a signed-in browser, and its Web Push subscription."""

from alembic import op
from sqlalchemy import JSON, Column, DateTime, ForeignKey, String

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("sign_ins", Column("token_mark", String))
    op.add_column("sign_ins", Column("device", String))
    op.add_column("sign_ins", Column("seen_at", DateTime))
    sign_in = ForeignKey("sign_ins.id", ondelete="CASCADE")
    op.create_table(
        "push_subscriptions",
        Column("sign_in_id", String, sign_in, primary_key=True),
        Column("endpoint", String, nullable=False),
        Column("p256dh", String, nullable=False),
        Column("auth", String, nullable=False),
        Column("events", JSON, nullable=False),
    )
