"""`conductor backup` and `restore`."""

import gzip
import io
import sqlite3
import tarfile
from argparse import Namespace
from contextlib import closing

import pytest

from conductor.cli import backup
from conductor.errors import Invalid
from conductor.paths import DataDir
from conductor.store import snapshots
from conductor.workspace.files.fence import Fence
from conductor.workspace.files.policy import Policy
from tests.support.crews import save
from tests.support.trees import verdict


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


@pytest.fixture
def data(tmp_path):
    made = DataDir(tmp_path / "data")
    made.messages.mkdir(parents=True)
    made.database.write_bytes(database_of("0001"))
    return made


@pytest.mark.parametrize("damaged", [b"my token", b"workbench-token"])
def test_one_changed_byte_in_a_file_or_its_header_is_noticed(data, tmp_path, damaged):
    members = {"conductor.db": database_of("0001"), "workbench-token": b"my token"}
    whole = gzip.compress(gzip.decompress(archive(members)), compresslevel=0)
    (file := tmp_path / "saved").write_bytes(whole.replace(damaged, damaged.capitalize()))
    with pytest.raises(Invalid, match="is not a whole backup"):
        backup.restore(file, data)
    assert not data.backups.exists()


def test_files_that_a_deduplicator_has_linked_are_restored(data, tmp_path):
    (data.messages / "one").write_text("the same")
    (data.messages / "two").hardlink_to(data.messages / "one")
    backup.back_up(data, tmp_path / "saved")
    backup.restore(tmp_path / "saved", other := DataDir(tmp_path / "other"))
    assert (other.messages / "two").read_text() == "the same"


def test_the_copy_before_a_migration_outlasts_those_of_a_clock_that_was_ahead(data):
    data.backups.mkdir()
    ahead = [data.backups / f"2999010{day}-000000-format-0001.db" for day in (1, 2, 3)]
    for file in ahead:
        file.touch()
    kept = snapshots.before_migrating(data.database, "0001", data.backups)
    assert set(data.backups.iterdir()) == {kept, *ahead[1:]}


def test_a_backup_that_is_made_in_a_project_is_served_to_nobody(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    backup.run(Namespace(data_dir=data.root, file=None, restoring=False))
    (file,) = tmp_path.glob("*.tar.gz")
    assert "its own data" in verdict(Policy(tmp_path, Fence([]), view_only=False), file.name)
