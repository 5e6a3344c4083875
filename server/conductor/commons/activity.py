"""What has been done in each repository."""

import asyncio
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from sqlmodel import Field, SQLModel, col, delete, select

from conductor.commons.areas import Area
from conductor.store.database import Database, Transaction

MAX_ENTRIES = 5000  # of one repository
KEPT = timedelta(days=30)
PRUNE_EVERY = 50  # entries

WORK = ("edit", "create", "delete", "run", "test")  # such work on a path is a soft overlap
LOGGED = (*WORK, "read", "note")  # what `log` takes
KINDS = (*LOGGED, "task", "claim", "release", "done", "fact", "forget", "pad")


class Entry(SQLModel, table=True):
    __tablename__ = "commons_activity"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int | None = Field(default=None, primary_key=True)
    repo: str = Field(foreign_key="commons_repositories.id", ondelete="CASCADE", index=True)
    at: datetime
    key: str  # its participant's
    name: str
    checkout: str
    kind: str
    path: str = ""
    is_glob: bool = False
    summary: str = ""
    pad: int | None = None  # the one that its participant was attached to, or that it is about
    guessed: bool = False

    @property
    def area(self) -> Area:
        return Area(self.path, is_glob=self.is_glob)


def has_words(words: str, *texts: str) -> bool:
    """Whether each of the words is somewhere in the texts, in any case."""
    whole = " ".join(texts).casefold()
    return all(word in whole for word in words.casefold().split())


class ActivityLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, entries: Sequence[Entry]) -> asyncio.Future[None]:
        def store(db: Transaction) -> None:
            db.add_all(entries)
            db.flush()
            for entry in entries:
                if (entry.id or 0) % PRUNE_EVERY == 0:
                    _prune(db, entry.repo, entry.at)

        return self._database.run(store)

    async def work_since(self, since: datetime) -> list[Entry]:
        """In every repository, oldest first."""
        work = select(Entry).where(Entry.at > since, col(Entry.kind).in_(WORK), Entry.path != "")
        return await self._database.run(lambda db: list(db.exec(work.order_by(col(Entry.id)))))

    async def find(
        self,
        repo: str,
        limit: int,
        *,
        words: str = "",
        kind: str = "",
        area: Area | None = None,
        since: datetime | None = None,
        pad: int | None = None,
        by: str | None = None,
        other_than: str | None = None,
    ) -> list[Entry]:
        """Newest first. `by` and `other_than` are participants' keys."""
        conditions: list[Any] = [Entry.repo == repo]
        conditions += [Entry.kind == kind] if kind else []
        conditions += [Entry.at >= since] if since else []
        conditions += [Entry.pad == pad] if pad else []
        conditions += [Entry.key == by] if by else []
        conditions += [Entry.key != other_than] if other_than else []
        query = select(Entry).where(*conditions).order_by(col(Entry.id).desc())

        def fits(entry: Entry) -> bool:
            within = not area or (bool(entry.path) and entry.area.overlaps(area))
            return within and has_words(words, entry.name, entry.path, entry.summary)

        def read(db: Transaction) -> list[Entry]:
            rows = db.exec(query if words or area else query.limit(limit)).all()
            return list(islice(filter(fits, rows), limit))

        return await self._database.run(read)


def _prune(db: Transaction, repo: str, now: datetime) -> None:
    its_own = col(Entry.repo) == repo
    newest = select(Entry.id).where(its_own).order_by(col(Entry.id).desc())
    oldest_kept = newest.offset(MAX_ENTRIES - 1).limit(1).scalar_subquery()
    db.exec(delete(Entry).where(its_own, col(Entry.id) < oldest_kept))
    db.exec(delete(Entry).where(col(Entry.at) < now - KEPT))
