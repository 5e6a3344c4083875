"""`conductor backup` and `restore`."""

import io
import sqlite3
import tarfile
from contextlib import closing

import pytest

from tests.support.crews import save


def crews(server):
    return [crew["id"] for crew in server.api.get("/api/crews").json()["crews"]]


def test_a_backup_of_a_running_server_is_restored_and_what_it_replaces_is_kept(new_server):
    server = new_server().start()
    token, member = server.token, {"name": "one", "agentId": "shell"}
    ended, running = server.sh("echo last words"), server.shell()
    server.ended(ended)
    save(server, member, name="before")
    assert server.run("backup", "saved.tar.gz").returncode == 0
    assert (server.project / "saved.tar.gz").stat().st_mode & 0o777 == 0o600
    assert "exists" in server.run("backup", "saved.tar.gz").stderr
    save(server, member, name="after")

    server.stop()
    assert "shutdown --sessions" in server.run("restore", "saved.tar.gz").stderr
    server.start().run("shutdown", "--sessions")
    server.wait()
    (server.data / "workbench-token").unlink()
    assert server.run("restore", "saved.tar.gz").returncode == 0

    assert (server.start().token, crews(server)) == (token, ["before"])
    assert "last words" in server.screen(ended)
    assert server.ended(running)["status"] == "lost"
    (aside,) = server.data.glob("backups/*-before-restore/conductor.db")
    with closing(sqlite3.connect(aside)) as database:
        assert sorted(database.execute("SELECT id FROM crews")) == [("after",), ("before",)]


def archive(members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return content.getvalue()


def database_of(revision):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE alembic_version AS SELECT ? AS version_num", [revision])
        return database.serialize()


@pytest.mark.full
@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"my notes", "is not a whole backup"),
        (archive({"conductor.db": database_of("0001")})[:-40], "is not a whole backup"),
        (archive({"catalog.json": b"{}"}), "it has no database"),
        (archive({"conductor.db": b"my notes" * 99}), "not a database"),
        (archive({"conductor.db": database_of("9999")}), "from a newer Conductor"),
        (archive({"sessions/../../escaped": b""}), "it holds 'sessions/../../escaped'"),
        (archive({"hooks/conductor": b""}), "it holds 'hooks/conductor'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_backup_changes_nothing(new_server, content, words):
    server = new_server()
    server.data.mkdir()
    (server.data / "conductor.db").write_text("mine")
    (server.project / "bad").write_bytes(content)
    refusal = server.run("restore", "bad")
    assert (refusal.returncode, refusal.stderr.count("\n")) == (1, 1), refusal
    assert words in refusal.stderr
    assert (server.data / "conductor.db").read_text() == "mine"
    assert {path.name for path in server.data.iterdir()} == {
        "conductor.db",
        "server.lock",
        "sessions",
    }
