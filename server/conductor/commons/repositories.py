"""The repositories that have a commons, each with its own settings."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from conductor.errors import NotFound
from conductor.store import documents
from conductor.store.database import Database

Setting = Literal["session_ttl_seconds", "claim_ttl_seconds", "recent_activity_seconds"]

DEFAULTS: dict[Setting, int] = {
    "session_ttl_seconds": 900,
    "claim_ttl_seconds": 1800,
    "recent_activity_seconds": 1200,
}
MAX_SETTING_S = 24 * 3600

REPOSITORIES = documents.table("commons_repositories")


@dataclass
class Repository:
    id: str
    name: str
    root: str  # of the main checkout of the first clone that was seen
    later_ids: list[str] = field(default_factory=list)
    homes: dict[str, str] = field(default_factory=dict)  # each git directory, and a commit in it
    chosen: dict[Setting, int] = field(default_factory=dict)
    disabled: bool = False

    @property
    def settings(self) -> dict[Setting, int]:
        return DEFAULTS | self.chosen

    def span(self, setting: Setting) -> timedelta:
        return timedelta(seconds=self.settings[setting])


class Repositories:
    def __init__(self, database: Database) -> None:
        self._documents = documents.Documents(database, REPOSITORIES, Repository)
        self._by_id: dict[str, Repository] = {}

    def __iter__(self) -> Iterator[Repository]:
        return iter(self._by_id.values())

    async def load(self) -> None:
        self._by_id = {repository.id: repository for repository in await self._documents.load()}

    def find(self, repo: str) -> Repository | None:
        return self._by_id.get(repo) or next((r for r in self if repo in r.later_ids), None)

    def get(self, repo: str) -> Repository:
        if repository := self.find(repo):
            return repository
        raise NotFound("no_repository", "There is no such commons. It may have been purged.")

    async def put(self, repository: Repository) -> None:
        await self._documents.put(repository.id, repository)
        self._by_id[repository.id] = repository

    async def remove(self, repo: str) -> None:
        """With every row that refers to it."""
        await self._documents.delete(repo)
        self._by_id.pop(repo, None)
