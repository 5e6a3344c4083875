"""The switchyard's tables, on SQLite and on a real PostgreSQL."""

import shutil
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from pydantic import SecretStr
from sqlalchemy import func, inspect, select, text, update

from conductor.errors import Unavailable
from conductor.switchyard import storage
from conductor.switchyard.register import LINKS, RETENTION, Register
from conductor.transport.registration import MAX_LINKS, LinkNotice
from tests.support.replicas import Postgres
from tests.support.waiting import finished

NEXT_RELEASE = """
from alembic import op
revision, down_revision = "next", "0001"
def upgrade():
    op.execute("DELETE FROM switchyard_links")
"""


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.full)])
def using(request, tmp_path):
    """Runs a scenario with a register that is newly opened, always on the same database."""
    with ExitStack() as ending:
        is_file = request.param == "sqlite"
        url = None if is_file else SecretStr(ending.enter_context(Postgres()).url)

        async def using(scenario):
            register = Register(storage.Storage(url, tmp_path / "switchyard.db"))
            try:
                await register.storage.open()
                return await scenario(register)
            finally:
                await register.storage.close()

        yield lambda scenario: finished(using(scenario))


async def store(register, *secrets, revoked=False):
    for secret in secrets:
        register.note("address", LinkNotice.of(secret, None, revoked=revoked))
    await register.flush()


def count(register, table=LINKS.name):
    return register.storage.run(lambda db: db.scalar(select(func.count()).select_from(text(table))))


def test_a_revocation_stands_and_the_table_stays_small(using):
    def differences(db):
        context = MigrationContext.configure(db, opts={"version_table": storage.VERSION_TABLE})
        return compare_metadata(context, LINKS.metadata)

    async def scenario(register):
        assert await register.storage.run(differences) == []
        await store(register, "a", revoked=True)
        await store(register, "a")
        refusal = await register.refusal("address", LinkNotice.of("a", None).tag)
        assert refusal.code == "link_revoked"
        assert await register.refusal("address", "\0") is None
        await store(register, *map(str, range(MAX_LINKS + 5)))
        assert await count(register) == MAX_LINKS
        long_ago = update(LINKS).values(told_at=datetime.now(UTC) - RETENTION)
        await register.storage.run(lambda db: db.execute(long_ago))
        await store(register, "b")
        assert await count(register) == 1

    using(scenario)


def test_a_migration_keeps_a_copy_and_an_older_release_then_refuses(using, tmp_path, monkeypatch):
    async def counts(register):
        tables = await register.storage.run(lambda db: inspect(db).get_table_names())
        return {name: await count(register, name) for name in tables if name.endswith("links")}

    using(lambda register: store(register, "a", "b"))
    newer = shutil.copytree(Path(storage.__file__).with_name("migrations"), tmp_path / "newer")
    (newer / "versions" / "next.py").write_text(NEXT_RELEASE)
    with monkeypatch.context() as upgraded:
        upgraded.setattr(storage, "MIGRATIONS", str(newer))
        assert using(counts) == {"switchyard_links": 0, "backup_0001_switchyard_links": 2}
    with pytest.raises(Unavailable, match="written by a newer Conductor"):
        using(counts)
