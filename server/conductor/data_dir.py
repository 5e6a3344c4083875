"""Makes the data directory ready. Light to import, so that a wrong one is reported at once."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from conductor.errors import DiskFull, Invalid, is_disk_full
from conductor.paths import DataDir, write_private


def prepare(data: DataDir) -> None:
    """Create the data directory, or say why it cannot be used."""
    with as_problem(data):
        data.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        facts = data.root.stat()
        if not os.access(data.root, os.W_OK | os.X_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        # A directory that others use too, such as /tmp, is not ours to close.
        shared = facts.st_mode & stat.S_ISVTX or facts.st_uid != os.geteuid()
        if not shared and set(data.root.iterdir()) <= {data.config, data.log, data.start_lock}:
            data.root.chmod(0o700)
        data.sessions.mkdir(mode=0o700, exist_ok=True)


def jot(path: Path, content: bytes) -> None:
    """A note for the next server. It is no reason for this one not to start on a full disk."""
    try:
        write_private(path, content)
    except OSError as error:
        if not is_disk_full(error):
            raise


@contextmanager
def as_problem(data: DataDir) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_disk_full(error):
            raise DiskFull(data.root) from None
        cause = "It is a file" if isinstance(error, FileExistsError) else error.strerror
        raise Invalid(
            "data_dir_unusable",
            f"The data directory {data.root} is not usable: {cause}. "
            "Make it a directory that you can write, or name another with --data-dir.",
        ) from None
