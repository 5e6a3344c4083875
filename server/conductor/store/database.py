"""One SQLite database, used from one thread so that the event loop never waits for the disk."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import DatabaseError, IntegrityError
from sqlmodel import Session as Transaction
from sqlmodel import create_engine

from conductor.errors import Unavailable

__all__ = ["Database", "Transaction"]

T = TypeVar("T")


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="database")
        self.engine = create_engine(URL.create("sqlite", database=str(path)), hide_parameters=True)
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)

    async def open(self) -> None:
        """Create the database, or bring it up to this release, in one transaction."""
        await self.run(self._migrate)

    async def close(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self.engine.dispose)
        self._thread.shutdown()

    def run(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        """Queue `work` as one transaction. Transactions run in the order of these calls."""
        return asyncio.get_running_loop().run_in_executor(self._thread, self._transact, work)

    def _transact(self, work: Callable[[Transaction], T]) -> T:
        try:
            with Transaction(self.engine, expire_on_commit=False) as transaction:
                result = work(transaction)
                transaction.commit()
                return result
        except IntegrityError:
            raise
        except DatabaseError as error:
            raise Unavailable(
                "database_failed",
                f"Cannot use {self._path}: {error.orig}. "
                "Check that the disk has room and that the file is a Conductor database.",
            ) from None

    def _migrate(self, transaction: Transaction) -> None:
        with suppress(OSError):  # then connecting fails too, and says why
            self._path.touch(mode=0o600)
        config = Config(attributes={"connection": transaction.connection()})
        config.set_main_option("script_location", "conductor.store:migrations")
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise Unavailable(
                "database_newer",
                f"{self._path} was written by a newer Conductor ({error}). Upgrade this one.",
            ) from None


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # left to itself, sqlite3 keeps DDL out of transactions
    for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    connection.exec_driver_sql("BEGIN")
