"""Scratchpads, their revisions and their texts."""

from alembic import op
from sqlalchemy import Column, DateTime, ForeignKey, ForeignKeyConstraint, Integer, String

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    repository = ForeignKey("commons_repositories.id", ondelete="CASCADE")
    op.create_table(
        "commons_pads",
        Column("repo", String, repository, primary_key=True),
        Column("id", Integer, primary_key=True),
        *(Column(name, String, nullable=False) for name in ("title", "state", "updated_by")),
        *(Column(name, Integer, nullable=False) for name in ("revision", "size", "lines")),
        *(Column(name, DateTime, nullable=False) for name in ("created_at", "updated_at")),
    )
    words = ("action", "title", "state", "actor_key", "actor", "reason")
    op.create_table(
        "commons_pad_revisions",
        *_of_a_pad(),
        Column("number", Integer, primary_key=True),
        *(Column(name, String, nullable=False) for name in words),
        Column("size", Integer, nullable=False),
        Column("at", DateTime, nullable=False),
    )
    op.create_table(
        "commons_pad_bodies",
        *_of_a_pad(),
        Column("revision", Integer, primary_key=True),
        Column("text", String, nullable=False),
    )


def _of_a_pad() -> tuple[Column[str], Column[int], ForeignKeyConstraint]:
    pad = ["commons_pads.repo", "commons_pads.id"]
    return (
        Column("repo", String, primary_key=True),
        Column("pad", Integer, primary_key=True),
        ForeignKeyConstraint(["repo", "pad"], pad, ondelete="CASCADE"),
    )
