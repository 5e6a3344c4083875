"""Each repository's commons: its participants, activity and facts."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, Column, DateTime, ForeignKey, Integer, String

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    for name in ("commons_repositories", "commons_participants"):
        op.create_table(
            name, Column("id", String, primary_key=True), Column("document", JSON, nullable=False)
        )
    op.create_table(
        "commons_activity",
        Column("id", Integer, primary_key=True),
        Column("repo", String, _repository(), nullable=False, index=True),
        Column("at", DateTime, nullable=False),
        *_required(String, "key", "name", "checkout", "kind", "path", "summary"),
        *_required(Boolean, "is_glob", "guessed"),
        Column("pad", Integer),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "commons_facts",
        Column("repo", String, _repository(), primary_key=True),
        Column("id", Integer, primary_key=True),
        Column("at", DateTime, nullable=False),
        *_required(String, "by", "text", "path", "forgotten_by", "forgotten_reason"),
        Column("pinned", Boolean, nullable=False),
        Column("tags", JSON, nullable=False),
        Column("supersedes", Integer),
        Column("superseded_by", Integer),
        Column("forgotten_at", DateTime),
    )


def _repository() -> ForeignKey:
    return ForeignKey("commons_repositories.id", ondelete="CASCADE")


def _required(kind: type[Any], *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]
