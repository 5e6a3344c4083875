import sqlite3
from contextlib import closing

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import create_engine
from sqlmodel import Session, SQLModel

import conductor.app  # noqa: F401 (declares every table)
from conductor.hub import touch_rows
from conductor.session.touches import Change, Touch, Touches
from conductor.workspace.repository.moves import Look


def test_the_migrations_make_the_tables_that_the_code_declares(server):
    engine = create_engine(f"sqlite:///{server.data}/conductor.db")
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
    engine.dispose()


def upgrade(connection, revision):
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "conductor.store:migrations")
    command.upgrade(config, revision)


def test_the_first_format_opens_whole(new_server):
    server = new_server()
    server.data.mkdir()
    engine = create_engine(f"sqlite:///{server.data}/conductor.db")
    with engine.begin() as connection:
        upgrade(connection, "0001")
        connection.exec_driver_sql(
            "INSERT INTO sessions VALUES ('s1', 'api', 'sh', 'Stub', 'ST', ?, '[\"exit\"]', "
            "datetime(), NULL, 'hash', 80, 24, 'exited', 3, 1, datetime(), ?, 9)",
            (str(server.project), '{"": {"state": "done", "message": ""}}'),
        )
        connection.exec_driver_sql(
            "INSERT INTO activity VALUES (1, 's1', datetime(), 'status', 'Stub started')"
        )
    engine.dispose()
    session = server.start().session("s1")
    assert (session["name"], session["args"], session["exitCode"]) == ("api", ["exit"], 3)
    assert server.activity("s1") == ["Stub started"]
    assert server.api.post("/api/sessions/s1/resume").status_code == 201
    (backup,) = server.data.glob("backups/*-format-0001.db")
    with closing(sqlite3.connect(backup)) as database:
        assert database.execute(
            "SELECT id, version_num FROM sessions, alembic_version"
        ).fetchall() == [("s1", "0001")]


@pytest.mark.full
def test_there_is_no_migration_without_a_backup(new_server):
    server = new_server()
    server.data.mkdir()
    engine = create_engine(f"sqlite:///{server.data}/conductor.db")
    with engine.begin() as connection:
        upgrade(connection, "0001")
    engine.dispose()
    (server.data / "backups").write_text("a file")
    before = (server.data / "conductor.db").read_bytes()
    assert "It was not upgraded" in server.run("serve", "--listen", "127.0.0.1:0").stderr
    assert (server.data / "conductor.db").read_bytes() == before


def test_links_from_before_there_were_runs_stay_whole(tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path}/conductor.db")
    with engine.begin() as connection:
        sql = connection.exec_driver_sql
        sql("PRAGMA foreign_keys=ON")
        upgrade(connection, "0001")
        sql(
            "INSERT INTO sessions VALUES ('s1', 'api', 'sh', 'Stub', 'ST', '/', '[]', "
            "datetime(), NULL, 'hash', 80, 24, 'running', NULL, 1, NULL, '{}', 9)"
        )
        upgrade(connection, "0003")
        sql(
            "INSERT INTO links (id, session_id, token, role, label, quick, created_at, expires_at, "
            "revoked_at) VALUES ('l1', 's1', 't1', 'view', 'Zoë', 1, '2026-01-01', NULL, NULL), "
            "('l2', 's1', 't2', 'control', '', 0, '2026-01-02', '2026-01-04', '2026-01-03')"
        )
        before = sql("SELECT * FROM links").mappings().all()
        upgrade(connection, "0004")
        after = sql("SELECT * FROM links").mappings().all()
        assert after == [{**row, "run_id": None, "origin": "owner"} for row in before]
        sql("DELETE FROM sessions")
        assert sql("SELECT * FROM links").all() == []
    engine.dispose()


def test_a_session_from_before_there_was_a_touched_list_gets_an_empty_one(tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path}/conductor.db")
    with engine.begin() as connection:
        upgrade(connection, "0001")
        connection.exec_driver_sql(
            "INSERT INTO sessions VALUES ('s1', 'api', 'sh', 'Stub', 'ST', '/', '[]', "
            "datetime(), NULL, 'hash', 80, 24, 'running', NULL, 1, NULL, '{}', 9)"
        )
        upgrade(connection, "0006")
        upgrade(connection, "0007")
    with Session(engine) as db:
        touches = touch_rows.load(db)["s1"]
        assert touches == Touches()
        touches.put(Touch("odd\udcff", "read", "Read", "Stub", 2.0, 2, Change("Zoë", 1.0)))
        touches.put_look(Look("abc", {"odd\udcff": 2**62}))
        touch_rows.store(db, "s1", touches.take_unstored())
        assert touch_rows.load(db) == {"s1": touches}
    engine.dispose()


def test_activity_keeps_its_rows_its_count_and_its_tie_to_a_session(tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path}/conductor.db")
    with engine.begin() as connection:
        sql = connection.exec_driver_sql
        sql("PRAGMA foreign_keys=ON")
        upgrade(connection, "0001")
        sql(
            "INSERT INTO sessions VALUES ('s1', 'api', 'sh', 'Stub', 'ST', '/', '[]', "
            "datetime(), NULL, 'hash', 80, 24, 'running', NULL, 1, NULL, '{}', 9)"
        )
        upgrade(connection, "0015")
        adding = "INSERT INTO activity VALUES (NULL, ?, datetime(), 'note', 'Zoë', '[1]')"
        sql(adding, [("s1",)] * 3)
        sql("DELETE FROM activity WHERE id = 3")
        before = sql("SELECT * FROM activity").all()
        upgrade(connection, "0016")
        assert sql("SELECT * FROM activity").all() == before
        sql(adding, (None,))
        sql("DELETE FROM sessions")
        assert sql("SELECT id FROM activity").all() == [(4,)]
    engine.dispose()


def test_a_newer_releases_database_is_left_alone(new_server):
    server = new_server().start()
    server.stop()
    with closing(sqlite3.connect(server.data / "conductor.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    before = (server.data / "conductor.db").read_bytes()
    result = server.run("serve", "--listen", "127.0.0.1:0")
    assert (result.returncode, (server.data / "conductor.db").read_bytes()) == (1, before)
    assert "was written by a newer Conductor" in result.stderr


def test_a_file_that_is_no_database_is_named_and_kept(new_server):
    server = new_server()
    server.data.mkdir()
    (server.data / "conductor.db").write_text("my notes\n" * 200)
    result = server.run("serve", "--listen", "127.0.0.1:0")
    assert result.stderr.startswith(f"conductor: Cannot use {server.data}/conductor.db")
    assert (server.data / "conductor.db").read_text() == "my notes\n" * 200
