"""Tables whose rows are an id and one JSON document, for things that are always read whole."""

import asyncio
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import JSON, Column, String, Table, delete, literal_column, select
from sqlalchemy.dialects.sqlite import insert
from sqlmodel import SQLModel

from conductor.store.database import Database

T = TypeVar("T")


def table(name: str) -> Table:
    columns: list[Column[Any]] = [
        Column("id", String, primary_key=True),
        Column("document", JSON, nullable=False),
    ]
    return Table(name, SQLModel.metadata, *columns)


class Documents(Generic[T]):
    def __init__(self, database: Database, rows: Table, kind: type[T]) -> None:
        self._database = database
        self._rows = rows
        self._adapter = TypeAdapter(kind)

    def dump(self, value: T) -> Any:
        return self._adapter.dump_python(value, mode="json", by_alias=True)

    async def load(self) -> list[T]:
        """Oldest first."""
        query = select(self._rows.c.document).order_by(literal_column("rowid"))
        validate = self._adapter.validate_python
        return await self._database.run(lambda db: [*map(validate, db.scalars(query))])

    def put(self, key: str, value: T) -> asyncio.Future[Any]:
        """As it is at this call, and in the order of these calls."""
        document = {"document": self.dump(value)}
        statement = insert(self._rows).values(id=key, **document)
        upsert = statement.on_conflict_do_update(index_elements=["id"], set_=document)
        return self._database.run(lambda db: db.exec(upsert))

    def delete(self, key: str) -> asyncio.Future[Any]:
        statement = delete(self._rows).where(self._rows.c.id == key)
        return self._database.run(lambda db: db.exec(statement))
