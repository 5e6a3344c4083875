"""Whole copies of the database, which may be in use. These calls block."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from conductor.errors import Unavailable
from conductor.store.connecting import connect

KEPT_BEFORE_MIGRATIONS = 3


def known_revisions() -> list[str]:
    """Oldest first. Their files are named by them, so this needs no Alembic."""
    files = Path(__file__).with_name("migrations").glob("versions/[0-9]*.py")
    return sorted(file.name.partition("_")[0] for file in files)


def revision_of(database: Path) -> str | None:
    """None for one that is missing or empty. Raises sqlite3.Error."""
    if not database.exists():
        return None
    with closing(connect(database)) as db:
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone():
            return None
        return next((row[0] for row in db.execute("SELECT version_num FROM alembic_version")), None)


def copy(database: Path, target: Path) -> None:
    """As of one moment, and as one file. Raises OSError or sqlite3.Error."""
    target.touch(mode=0o600, exist_ok=False)
    try:
        with closing(connect(database)) as db:
            db.execute("VACUUM INTO ?", (str(target),))
    except BaseException:
        target.unlink()
        raise


def before_migrating(database: Path, revision: str, folder: Path) -> Path:
    target = folder / f"{time.strftime('%Y%m%d-%H%M%S')}-format-{revision}.db"
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        target.unlink(missing_ok=True)
        copy(database, target)
    except (OSError, sqlite3.Error) as error:
        words = f"Cannot back {database} up in {folder}: {error}. It was not upgraded."
        raise Unavailable("backup_failed", f"{words} Free some room there.") from None
    earlier = set(folder.glob("*-format-*.db")) - {target}  # the clock may have gone back
    for old in sorted(earlier, reverse=True)[KEPT_BEFORE_MIGRATIONS - 1 :]:
        old.unlink()
    return target
