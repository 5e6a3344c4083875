"""`conductor backup` and `restore`."""

import gzip
import io
import json
import sqlite3
import subprocess
import sys
import tarfile
from argparse import Namespace
from contextlib import closing
from itertools import count
from pathlib import Path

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
    backup.run(Namespace(data_dir=data.root, config=None, file=None, restoring=False))
    (file,) = tmp_path.glob("*.tar.gz")
    assert "its own data" in verdict(Policy(tmp_path, Fence([]), view_only=False), file.name)


def test_the_data_directory_may_be_named_by_a_config_that_has_mistakes(data, tmp_path, monkeypatch):
    monkeypatch.delenv("CONDUCTOR_DATA_DIR", raising=False)
    (config := tmp_path / "mine.json").write_text(json.dumps({"dataDir": str(data.root), "x": 1}))
    data.token.write_text("of that directory")
    backup.run(Namespace(data_dir=None, config=config, file=tmp_path / "saved", restoring=False))
    with tarfile.open(tmp_path / "saved") as saved:
        assert saved.extractfile("workbench-token").read() == b"of that directory"


def contents(data):
    files = (path for each in (*data.databases, *data.lasting) for path in (each, *each.glob("*")))
    return {path: path.read_bytes() for path in files if path.is_file()}


def test_a_restore_that_is_interrupted_at_any_step_changes_nothing(data, tmp_path, monkeypatch):
    members = {"conductor.db": database_of("0002"), "messages/a": b"new", "catalog.json": b"{}"}
    (saved := tmp_path / "saved").write_bytes(archive(members))
    (data.messages / "a").write_text("old")
    data.token.write_text("old")
    before, rename = contents(data), Path.rename

    def rename_or_interrupt(path, target):
        if next(steps) == fatal:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", rename_or_interrupt)
    for fatal in range(6):  # three files go, and three come
        steps = count()
        monkeypatch.setattr(backup, "_now", fatal.__str__)
        with pytest.raises(KeyboardInterrupt):
            backup.restore(saved, data)
        assert contents(data) == before
    backup.restore(saved, data)
    assert {str(p.relative_to(data.root)): text for p, text in contents(data).items()} == members


KILLED_RESTORE = """
import os, pathlib, sys
from conductor.cli import main
rename = pathlib.Path.rename
def rename_and_die(path, target):
    rename(path, target)
    if path.parent.name == ".restore":
        os.kill(os.getpid(), 9)
pathlib.Path.rename = rename_and_die
sys.argv[1:] = ["restore", "saved"]
main()
"""


@pytest.mark.full
def test_a_restore_that_was_killed_is_undone_by_the_next_start(new_server):
    server = new_server().start()
    server.run("backup", "saved")
    token = server.token
    save(server, {"name": "one", "agentId": "shell"}, name="since")
    server.stop()
    server.config.rename(server.data / "conductor.json")
    del server.env["CONDUCTOR_CONFIG"]
    command = [sys.executable, "-c", KILLED_RESTORE]
    assert subprocess.run(command, cwd=server.project, env=server.env, check=False).returncode == -9
    assert "has not finished" in server.run("backup", "mixed").stderr

    assert (server.start().token, crews(server)) == (token, ["since"])
    assert "A restore was cut short" in server.log.read_text()
    server.shell()  # an agent of the config file, which the restore had moved away
