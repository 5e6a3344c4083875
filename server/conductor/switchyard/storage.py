"""A switchyard's own database: a SQLite file, or the PostgreSQL that replicas share."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from pydantic import SecretStr
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    create_engine,
    event,
    func,
    inspect,
    make_url,
    select,
)
from sqlalchemy.exc import DBAPIError

from conductor.errors import Unavailable
from conductor.switchyard.services import Service, extra_missing, place_of

MIGRATIONS = "conductor.switchyard:migrations"
PREFIX = "switchyard_"  # of every table of ours: the database may hold other programs' too
VERSION_TABLE = f"{PREFIX}version"
MIGRATION_LOCK = 0x636F6E64  # any number that every release agrees on
_TIMEOUTS = {"connect_timeout": "5", "tcp_user_timeout": "10000", "keepalives_idle": "5"}

T = TypeVar("T")


class Storage:
    def __init__(self, url: SecretStr | None, file: Path) -> None:
        self.service = Service("database", place_of(url) if url else str(file))
        self._file = None if url else file
        self._engine = _postgresql(url) if url else _sqlite(file)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="switchyard-database")

    async def open(self) -> None:
        """Create the tables, or bring them up to this release, in one transaction."""
        if self._file:
            with suppress(OSError):  # then connecting fails too, and says why
                await asyncio.to_thread(self._file.touch, 0o600)
        await self.run(self._migrate)

    async def close(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self._engine.dispose)
        self._thread.shutdown()

    def run(self, work: Callable[[Connection], T]) -> asyncio.Future[T]:
        """Queue `work` as one transaction."""
        return asyncio.get_running_loop().run_in_executor(self._thread, self._transact, work)

    def _transact(self, work: Callable[[Connection], T]) -> T:
        try:
            with self._engine.begin() as db:
                return work(db)
        except DBAPIError as error:
            raise self.service.failure(error.orig) from None

    def _migrate(self, db: Connection) -> None:
        if not self._file:  # replicas start together
            db.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        config = Config(attributes={"connection": db, "version_table": VERSION_TABLE})
        config.set_main_option("script_location", MIGRATIONS)
        known = [each.revision for each in ScriptDirectory.from_config(config).walk_revisions()]
        context = MigrationContext.configure(db, opts={"version_table": VERSION_TABLE})
        if (found := context.get_current_revision()) and found not in known:
            raise Unavailable(
                "database_newer",
                f"The database at {self.service.place} was written by a newer Conductor "
                f"(its version is {found}, and this one knows {known[0]}). Upgrade this one.",
            )
        if found and found != known[0]:
            _back_up(db, found)
        command.upgrade(config, "head")


def _back_up(db: Connection, revision: str) -> None:
    """Beside the tables themselves, since a replica's disk may not last."""
    for name in inspect(db).get_table_names():
        if name.startswith(PREFIX):
            db.exec_driver_sql(f'DROP TABLE IF EXISTS "backup_{revision}_{name}"')
            db.exec_driver_sql(f'CREATE TABLE "backup_{revision}_{name}" AS SELECT * FROM "{name}"')


def _postgresql(secret: SecretStr) -> Engine:
    url = make_url(secret.get_secret_value()).set(drivername="postgresql+psycopg")
    timeouts = {name: value for name, value in _TIMEOUTS.items() if name not in url.query}
    try:
        return create_engine(url, connect_args=timeouts, pool_pre_ping=True, hide_parameters=True)
    except ImportError as error:
        raise extra_missing("databaseUrl", error) from None


def _sqlite(file: Path) -> Engine:
    url = URL.create("sqlite", database=str(file))
    # Left to itself, sqlite3 keeps DDL out of transactions.
    engine = create_engine(url, connect_args={"isolation_level": None}, hide_parameters=True)
    event.listen(engine, "begin", lambda db: db.exec_driver_sql("BEGIN"))
    return engine
