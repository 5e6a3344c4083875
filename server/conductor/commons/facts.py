"""Lasting knowledge of a repository. A fact is superseded or retired, and never deleted."""

from collections.abc import Callable
from datetime import datetime

from sqlmodel import JSON, Field, SQLModel, col, func, select

from conductor.commons.activity import has_words
from conductor.commons.areas import Area
from conductor.errors import Conflict, NotFound
from conductor.store.database import Database, Transaction


class Fact(SQLModel, table=True):
    __tablename__ = "commons_facts"

    repo: str = Field(primary_key=True, foreign_key="commons_repositories.id", ondelete="CASCADE")
    id: int = Field(default=0, primary_key=True)
    at: datetime
    by: str
    text: str
    pinned: bool = False
    path: str = ""  # a glob
    tags: list[str] = Field(default_factory=list, sa_type=JSON)
    supersedes: int | None = None
    superseded_by: int | None = None
    forgotten_at: datetime | None = None
    forgotten_by: str = ""
    forgotten_reason: str = ""

    @property
    def stands(self) -> bool:
        return not (self.superseded_by or self.forgotten_at)


class Facts:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, fact: Fact, *, keeps_pin: bool) -> Fact:
        """One that supersedes another has that one's path and tags, unless it names its own."""

        def store(db: Transaction) -> Fact:
            highest = db.exec(select(func.max(Fact.id)).where(Fact.repo == fact.repo)).one()
            fact.id = (highest or 0) + 1
            if fact.supersedes is not None:
                old = _standing(db, fact.repo, fact.supersedes)
                old.superseded_by = fact.id
                fact.path, fact.tags = fact.path or old.path, fact.tags or old.tags
                fact.pinned = old.pinned if keeps_pin else fact.pinned
            db.add(fact)
            return fact

        return await self._database.run(store)

    async def pin(self, repo: str, number: int, *, pinned: bool) -> Fact:
        return await self._change(lambda db: _standing(db, repo, number), pinned=pinned)

    async def forget(self, repo: str, number: int, by: str, reason: str, now: datetime) -> Fact:
        values = {"forgotten_at": now, "forgotten_by": by, "forgotten_reason": reason}
        return await self._change(lambda db: _standing(db, repo, number), **values)

    async def recall(self, repo: str, number: int) -> Fact:
        def forgotten(db: Transaction) -> Fact:
            if not (fact := _one(db, repo, number)).forgotten_at:
                raise Conflict("not_forgotten", f"Fact {number} has not been forgotten.")
            return fact

        return await self._change(
            forgotten, forgotten_at=None, forgotten_by="", forgotten_reason=""
        )

    async def find(
        self,
        repo: str,
        *,
        words: str = "",
        area: Area | None = None,
        tag: str = "",
        retired: bool = False,
    ) -> list[Fact]:
        """Pinned first, then the newest. With `retired`, also those that no longer stand."""
        order = col(Fact.pinned).desc(), col(Fact.id).desc()
        query = select(Fact).where(Fact.repo == repo).order_by(*order)

        def fits(fact: Fact) -> bool:
            return (
                (retired or fact.stands)
                and (not tag or tag.casefold() in map(str.casefold, fact.tags))
                and (not area or (bool(fact.path) and Area(fact.path, is_glob=True).overlaps(area)))
                and has_words(words, fact.text, fact.path, *fact.tags)
            )

        return await self._database.run(lambda db: list(filter(fits, db.exec(query))))

    async def _change(self, which: Callable[[Transaction], Fact], **values: object) -> Fact:
        return await self._database.run(lambda db: which(db).sqlmodel_update(values))


def _one(db: Transaction, repo: str, number: int) -> Fact:
    if fact := db.get(Fact, (repo, number)):
        return fact
    raise NotFound("fact_not_found", f"There is no fact {number}. `facts --all` lists them.")


def _standing(db: Transaction, repo: str, number: int) -> Fact:
    if newer := (fact := _one(db, repo, number)).superseded_by:
        raise Conflict("fact_superseded", f"Fact {number} was superseded by fact {newer}.")
    if fact.forgotten_at:
        words = f"`forget --undo {number}` brings it back."
        raise Conflict("fact_forgotten", f"Fact {number} has been forgotten. {words}")
    return fact
