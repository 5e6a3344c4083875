"""The saved crews, and their way in and out as JSON."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count
from typing import Any

from conductor.agents.catalog import Catalog
from conductor.crews.plan import MAX_FILE_BYTES, Plan, Role, flaw
from conductor.errors import Conflict, Invalid, NotFound, TooLarge
from conductor.hub.changes import Changes
from conductor.hub.worktrees import slug
from conductor.json_files import parse_json, read_json
from conductor.paths import shipped
from conductor.protocol import MAX_NAME_CHARS
from conductor.session.state import now
from conductor.store import documents
from conductor.store.database import Database

_TABLE = documents.table("crews")
_ROUTES = ("new", "draft", "examples", "import")  # which no crew's id may hide


@dataclass(frozen=True)
class Crew:
    id: str
    plan: Plan
    created_at: datetime
    updated_at: datetime

    @property
    def version(self) -> str:
        return self.updated_at.isoformat()

    def exported(self) -> dict[str, Any]:
        return {"id": self.id, **self.plan.as_json()}


class ChangedElsewhere(Conflict):
    def __init__(self, crew: Crew) -> None:
        super().__init__(
            "crew_changed",
            "This crew was changed elsewhere since you opened it, so nothing was saved. "
            "Discard shows that version; saving or launching again replaces it with yours.",
        )
        self.crew = crew


def check_agent(catalog: Catalog, role: Role) -> None:
    try:
        agent = catalog.get(role.agent_id)
    except Invalid as error:
        raise flaw(f'"agentId": {error.message}', role.name, key="agentId") from None
    if role.args and not agent.allow_args:
        raise flaw(f'"args": {agent.title} takes no extra arguments.', role.name, key="args")


class Crews:
    def __init__(self, database: Database, catalog: Catalog, changes: Changes) -> None:
        self._documents = documents.Documents(database, _TABLE, Crew)
        self._catalog = catalog
        self._changes = changes
        self._all: dict[str, Crew] = {}
        self._writing = asyncio.Lock()

    async def load(self) -> None:
        self._all = {crew.id: crew for crew in await self._documents.load()}

    def __iter__(self) -> Iterator[Crew]:
        """By name."""
        return iter(sorted(self._all.values(), key=lambda c: (c.plan.name.casefold(), c.id)))

    def find(self, crew_id: str) -> Crew | None:
        return self._all.get(crew_id)

    def get(self, crew_id: str) -> Crew:
        if crew := self.find(crew_id):
            return crew
        raise NotFound("crew_not_found", "There is no such crew. `conductor crews` lists them.")

    async def add(self, plan: Plan, wanted_id: str = "") -> Crew:
        self._check(plan)
        return await self._add(plan, wanted_id)

    async def update(self, crew_id: str, plan: Plan, seen_version: str = "") -> Crew:
        self._check(plan)
        async with self._writing:
            crew = self.get(crew_id)
            if seen_version not in ("", crew.version) and plan != crew.plan:
                raise ChangedElsewhere(crew)
            return await self._keep(replace(crew, plan=plan, updated_at=now()))

    async def duplicate(self, crew_id: str) -> Crew:
        plan, suffix = self.get(crew_id).plan, " copy"
        return await self._add(
            plan.changed(name=plan.name[: MAX_NAME_CHARS - len(suffix)] + suffix)
        )

    async def delete(self, crew_id: str) -> None:
        """Its runs go on, and their worktrees stay."""
        async with self._writing:
            await self._documents.delete(self.get(crew_id).id)
            del self._all[crew_id]
        self._changes.announce()

    async def add_examples(self) -> list[Crew]:
        """Those that are missing. One that is there keeps its edits."""
        files = sorted((shipped("catalog") / "crews").glob("*.json"))
        examples = await asyncio.to_thread(lambda: {file.stem: read_json(file) for file in files})
        async with self._writing:
            return [
                await self._keep(Crew(crew_id, Plan.model_validate(example), now(), now()))
                for crew_id, example in examples.items()
                if crew_id not in self._all
            ]

    async def import_file(self, content: bytes, name: str) -> Crew:
        if len(content) > MAX_FILE_BYTES:
            raise TooLarge("invalid_crew", f"{name} is over {MAX_FILE_BYTES} bytes.")
        try:
            values = parse_json(content, name)
        except Invalid as error:
            raise flaw(error.message) from None
        return await self.import_json(values)

    async def import_json(self, values: dict[str, Any]) -> Crew:
        """Always as a new crew, which keeps its id if that is free."""
        return await self.add(Plan.model_validate(values), str(values.get("id") or ""))

    def _check(self, plan: Plan) -> None:
        for role in plan.members:
            check_agent(self._catalog, role)

    async def _add(self, plan: Plan, wanted_id: str = "") -> Crew:
        base = slug(wanted_id or plan.name, "crew")
        ids = (base if number == 1 else f"{base}-{number}" for number in count(1))
        async with self._writing:
            free = next(each for each in ids if each not in self._all and each not in _ROUTES)
            return await self._keep(Crew(free, plan, now(), now()))

    async def _keep(self, crew: Crew) -> Crew:
        await self._documents.put(crew.id, crew)
        self._all[crew.id] = crew
        self._changes.announce()
        return crew
