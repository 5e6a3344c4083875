"""Opening a database even when its disk is full."""

import sqlite3
from pathlib import Path

_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)


class Cramped(sqlite3.Connection):
    """Keeps the WAL's index in memory, and so locks everyone else out. Close it soon."""


def lacks_room(error: BaseException | None) -> bool:
    return isinstance(error, sqlite3.Error) and getattr(error, "sqlite_errorcode", 0) in _NO_ROOM


def connect(database: Path) -> sqlite3.Connection:
    """Blocks. Even a reader needs room for the file that holds the WAL's index."""
    connection = sqlite3.connect(database, check_same_thread=False)
    try:
        connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        connection.close()
        if not lacks_room(error):
            raise
        connection = sqlite3.connect(database, check_same_thread=False, factory=Cramped)
        connection.execute("PRAGMA locking_mode=EXCLUSIVE")
    return connection
