"""One SQLite database, used from one thread so that the event loop never waits for the disk."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import DatabaseError, IntegrityError
from sqlmodel import Session as Transaction
from sqlmodel import create_engine

from conductor.errors import DiskFull, Unavailable
from conductor.paths import DataDir
from conductor.store import connecting, snapshots

__all__ = ["Database", "Transaction"]

MAX_IDLE_WAL_BYTES = 8 * 1024 * 1024  # a burst may make it longer, but not for good

T = TypeVar("T")
log = logging.getLogger(__name__)


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="database")
        self._cramped = False
        url = URL.create("sqlite", database=str(path))
        self.engine = create_engine(url, creator=self._connect, hide_parameters=True)
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)

    async def open(self) -> None:
        """Create the database, or bring it up to this release, in one transaction."""
        if await asyncio.get_running_loop().run_in_executor(self._thread, self._prepare):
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
            if connecting.lacks_room(error.orig):
                raise DiskFull(self._path) from None
            raise Unavailable(
                "database_failed",
                f"Cannot use {self._path}: {error.orig}. "
                "Check that the disk has room and that the file is a Conductor database.",
            ) from None
        finally:
            if self._cramped:  # the next may find room
                self.engine.dispose()

    def _connect(self) -> sqlite3.Connection:
        connection = connecting.connect(self._path)
        self._cramped = isinstance(connection, connecting.Cramped)
        return connection

    def _prepare(self) -> bool:
        """Whether it needs migrating. If so, and it holds anything, it is backed up."""
        try:
            revision, known = snapshots.revision_of(self._path), snapshots.known_revisions()
        except sqlite3.Error:
            return True  # migrating fails too, and says why
        if revision and revision not in known:
            words = f"was written by a newer Conductor (format {revision}). Upgrade this one."
            raise Unavailable("database_newer", f"{self._path} {words}")
        if revision and revision != known[-1]:
            kept = snapshots.before_migrating(
                self._path, revision, DataDir(self._path.parent).backups
            )
            log.info("Upgrading the database. It is kept as it was in %s", kept)
        return revision != known[-1]

    def _migrate(self, transaction: Transaction) -> None:
        from alembic import command, config  # slow, and most starts do without it

        with suppress(OSError):  # then connecting fails too, and says why
            self._path.touch(mode=0o600)
        chosen = config.Config(attributes={"connection": transaction.connection()})
        chosen.set_main_option("script_location", "conductor.store:migrations")
        command.upgrade(chosen, "head")


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # left to itself, sqlite3 keeps DDL out of transactions
    for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
    connection.execute(f"PRAGMA journal_size_limit={MAX_IDLE_WAL_BYTES}")


def _begin(connection: Connection) -> None:
    connection.exec_driver_sql("BEGIN")
