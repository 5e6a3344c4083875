"""Each repository's picture, stored whole, so that a restart finds who had been told of what."""

import asyncio
from collections.abc import Iterator

from conductor.commons.radar.conflicts import Conflict, Picture
from conductor.store import documents
from conductor.store.database import Database

PICTURES = documents.table("commons_conflicts")


class Pictures:
    def __init__(self, database: Database) -> None:
        self._documents = documents.Documents(database, PICTURES, Picture)
        self._by_repo: dict[str, Picture] = {}
        self._stored: dict[str, object] = {}
        self._saving = asyncio.Lock()

    def __iter__(self) -> Iterator[Picture]:
        return iter(self._by_repo.values())

    async def load(self) -> None:
        self._by_repo = {picture.repo: picture for picture in await self._documents.load()}
        self._stored = {picture.repo: self._documents.dump(picture) for picture in self}

    def find(self, repo: str) -> Picture | None:
        return self._by_repo.get(repo)

    def of(self, repo: str) -> Picture:
        return self._by_repo.setdefault(repo, Picture(repo))

    def concerning(self, *keys: str) -> list[Conflict]:
        """The open conflicts of these participants, as which our sessions go by their ids."""
        return [c for picture in self for c in picture.conflicts if any(map(c.concerns, keys))]

    async def save(self, picture: Picture) -> None:
        """Most sweeps change nothing, and write nothing."""
        repo, rows = picture.repo, self._documents
        async with self._saving:
            document = rows.dump(picture) if picture.conflicts else None
            if document != self._stored.get(repo):
                await (rows.put(repo, picture) if document else rows.delete(repo))
                self._stored[repo] = document
