"""A pad as rows of the database. Only its own row is ever changed."""

from datetime import datetime
from typing import Literal

from sqlmodel import Field, ForeignKeyConstraint, SQLModel, String

MAX_NUMBER = 2**31  # of a pad or a revision that is asked for

State = Literal["active", "archived", "trash"]
Action = Literal[
    "create", "append", "replace", "edit-section", "rename",
    "archive", "restore", "trash", "recover",
]  # fmt: skip


def _of_a_pad() -> tuple[ForeignKeyConstraint]:
    pad = ["commons_pads.repo", "commons_pads.id"]
    return (ForeignKeyConstraint(["repo", "pad"], pad, ondelete="CASCADE"),)


class Pad(SQLModel, table=True):
    __tablename__ = "commons_pads"

    repo: str = Field(primary_key=True, foreign_key="commons_repositories.id", ondelete="CASCADE")
    id: int = Field(primary_key=True)  # from 1 in each repository
    title: str = ""
    state: State = Field(default="active", sa_type=String)
    revision: int = 0
    size: int = 0  # in bytes
    lines: int = 0
    created_at: datetime
    updated_at: datetime
    updated_by: str = ""


class Revision(SQLModel, table=True):
    """With the title and the state that it left the pad in."""

    __tablename__ = "commons_pad_revisions"
    __table_args__ = _of_a_pad()

    repo: str = Field(primary_key=True)
    pad: int = Field(primary_key=True)
    number: int = Field(primary_key=True)
    action: Action = Field(sa_type=String)
    title: str
    state: State = Field(sa_type=String)
    size: int
    actor_key: str
    actor: str
    reason: str
    at: datetime


class Body(SQLModel, table=True):
    """The text from this revision on, until a later one has another."""

    __tablename__ = "commons_pad_bodies"
    __table_args__ = _of_a_pad()

    repo: str = Field(primary_key=True)
    pad: int = Field(primary_key=True)
    revision: int = Field(primary_key=True)
    text: str
