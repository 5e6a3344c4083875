"""`conductor backup` and `conductor restore`."""

import gzip
import os
import sqlite3
import stat
import tarfile
import time
import zlib
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath
from shutil import copyfileobj, rmtree
from tempfile import TemporaryDirectory

from conductor import data_dir, settings
from conductor.cli import lock
from conductor.errors import Conflict, Invalid
from conductor.paths import DataDir, abbreviate, absolute, open_private
from conductor.store import restoring, snapshots
from conductor.terminal.folder import KeeperFolder
from conductor.terminal.wire import SOCKET_FILE

_DAMAGE = (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error, sqlite3.DatabaseError)
_CHUNK_BYTES = 1024 * 1024


def run(options: Namespace) -> int:
    config = absolute(options.config) if options.config else None
    data = DataDir(settings.data_dir_of(config, options.data_dir, os.environ))
    if options.restoring:
        aside = restore(absolute(options.file), data)
        print(f"Restored {abbreviate(data.root)}.")
        if aside:
            print(f"What it held before is in {abbreviate(aside)}.")
    else:
        target = absolute(options.file or _usual_name())
        back_up(data, target)
        print(f"Backed {abbreviate(data.root)} up in {abbreviate(target)}.")
        print("It holds tokens and keys, so keep it private, and out of any project.")
    return 0


def _now() -> str:
    return time.strftime("%Y%m%d-%H%M%S")


def _usual_name() -> str:
    """No session serves a file whose name begins with one of these."""
    return f"conductor-{_now()}.tar.gz"


def back_up(data: DataDir, target: Path) -> None:
    """A server may be running. The file has its name only once it is whole."""
    if data.restoring.exists():
        words = "Start the server, which undoes it, or restore again."
        raise Conflict("restoring", f"A restore into {data.root} has not finished. {words}")
    if not data.database.is_file():
        raise Invalid("no_data", f"{data.root} has no database. Try --data-dir or --config.")
    if os.path.lexists(target):
        raise Conflict("exists", f"{target} exists, and was left as it is. Name another file.")
    try:
        with TemporaryDirectory(prefix=".conductor-", dir=target.parent) as scratch:
            draft = Path(scratch, _usual_name())
            with (
                open(draft, "wb", opener=open_private) as file,
                tarfile.open(
                    fileobj=file, mode="w:gz", compresslevel=6, dereference=True
                ) as archive,
            ):
                for database in filter(Path.exists, data.databases):
                    snapshots.copy(database, copy := Path(f"{draft}.{database.name}"))
                    archive.add(copy, database.name)
                for path in _files(data):
                    _add(archive, path, str(path.relative_to(data.root)))
            draft.rename(target)
    except (OSError, sqlite3.Error) as error:
        raise Invalid("backup_failed", f"Cannot write {target}: {error}.") from None


def _files(data: DataDir) -> Iterator[Path]:
    for kept in data.lasting:
        yield from sorted(kept.rglob("*")) if kept.is_dir() else [kept]


def _add(archive: tarfile.TarFile, path: Path, name: str) -> None:
    """A session may be removed meanwhile. A link into someone's dotfiles is followed."""
    with suppress(FileNotFoundError):
        if stat.S_ISREG(path.stat().st_mode):
            with path.open("rb") as file:
                archive.addfile(archive.gettarinfo(arcname=name, fileobj=file), file)


def restore(source: Path, data: DataDir) -> Path | None:
    """Returns where the present data was moved, if there was any."""
    data_dir.prepare(data)
    held = lock.acquire(data, 0)
    try:
        if held is None or any(map(_is_kept, data.sessions.rglob(SOCKET_FILE))):
            words = "Stop them first with `conductor shutdown --sessions`."
            raise Conflict("in_use", f"A server or sessions of {data.root} are running. {words}")
        with data_dir.as_problem(data):
            return _replace_data(source, data)
    finally:
        if held is not None:
            os.close(held)


def _replace_data(source: Path, data: DataDir) -> Path | None:
    restoring.undo(data)
    data.unpacked.mkdir(mode=0o700)
    try:
        _unpack(source, DataDir(data.unpacked))
        with suppress(OSError):
            data.sessions.rmdir()  # if it is empty
        while (aside := data.backups / f"{_now()}-before-restore").exists():
            time.sleep(lock.POLL_S)  # another restore came in this very second
        return aside if restoring.replace(data, data.unpacked, aside) else None
    finally:
        rmtree(data.unpacked, ignore_errors=True)


def _is_kept(socket: Path) -> bool:
    if connection := KeeperFolder(socket.parent).connect():
        connection.close()
    return connection is not None


def _unpack(source: Path, into: DataDir) -> None:
    """And check it, before anything is replaced."""
    try:
        with gzip.open(source) as content, tarfile.open(fileobj=content, mode="r:") as archive:
            for member in archive:
                path = _place(member, into)
                with open(path, "wb", opener=open_private) as file:
                    copyfileobj(archive.extractfile(member), file)  # type: ignore[arg-type]
            while content.read(_CHUNK_BYTES):  # tar stops short of the checksum
                pass
        if not (revision := snapshots.revision_of(into.database)):
            raise tarfile.TarError("it has no database")
        with closing(sqlite3.connect(into.database)) as db:
            if (verdict := db.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
    except _DAMAGE as error:
        cause = str(error).partition(":\n")[0]
        raise Invalid("bad_backup", f"{source} is not a whole backup: {cause}.") from None
    except OSError as error:
        raise Invalid("bad_backup", f"Cannot unpack {source}: {error.strerror or error}.") from None
    if revision not in snapshots.known_revisions():
        raise Invalid("database_newer", f"{source} is from a newer Conductor. Upgrade this one.")


def _place(member: tarfile.TarInfo, into: DataDir) -> Path:
    top, *rest = PurePosixPath(member.name).parts or [""]
    if not member.isfile() or ".." in rest or into.root / top not in into.databases + into.lasting:
        raise tarfile.TarError(f"it holds {member.name!r}")
    path = into.root / top
    for name in rest:
        path.mkdir(mode=0o700, exist_ok=True)
        path /= name
    return path
