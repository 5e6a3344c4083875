"""Putting a backup's files in place of the present ones: all of them, or in the end none.

A record on disk names what is being replaced, so that even a killed restore can be undone.
These calls block, and need the data directory's lock.
"""

import json
import os
import shutil
from pathlib import Path

from conductor.paths import DataDir, write_private


def replace(data: DataDir, unpacked: Path, aside: Path) -> bool:
    """Returns whether there was anything to move `aside`, a new folder in `data.backups`."""
    present = [path.name for path in _replaceable(data) if os.path.lexists(path)]
    write_private(data.restoring, json.dumps({"aside": aside.name, "present": present}).encode())
    try:
        for name in present:
            _move(data.root / name, aside)
        for path in unpacked.iterdir():
            _move(path, data.root)
    except BaseException:
        undo(data)
        raise
    data.restoring.unlink()
    return bool(present)


def undo(data: DataDir) -> None:
    """An unfinished one, if there is any. It may be broken off and repeated."""
    if data.restoring.exists():
        record = json.loads(data.restoring.read_bytes())
        aside = data.backups / record["aside"]
        for path in _replaceable(data):
            was_moved = os.path.lexists(aside / path.name)
            if os.path.lexists(path) and (was_moved or path.name not in record["present"]):
                _move(path, aside.with_name(f"{aside.name}-undone"))  # it may have been edited
            if was_moved:
                _move(aside / path.name, data.root)
        data.restoring.unlink()
        if aside.is_dir() and not any(aside.iterdir()):
            aside.rmdir()
    shutil.rmtree(data.unpacked, ignore_errors=True)


def _replaceable(data: DataDir) -> list[Path]:
    databases = (Path(f"{each}{end}") for each in data.databases for end in ("", "-wal", "-shm"))
    return [*databases, *data.lasting]


def _move(path: Path, folder: Path) -> None:
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    path.rename(folder / path.name)
