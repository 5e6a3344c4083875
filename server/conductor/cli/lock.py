"""The lock that lets one server at a time use a data directory."""

import fcntl
import os
import time

from conductor.paths import DataDir, open_private

POLL_S = 0.02


def acquire(data: DataDir, within_s: float) -> int | None:
    """The descriptor that holds the lock until it is closed or this process ends."""
    fd = open_private(data.lock, os.O_RDWR | os.O_CREAT)
    deadline = time.monotonic() + within_s
    while True:
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return fd
        except BlockingIOError:
            if time.monotonic() >= deadline:
                os.close(fd)
                return None
            time.sleep(POLL_S)


def is_free(data: DataDir, within_s: float = 0) -> bool:
    try:
        fd = acquire(data, within_s)
    except OSError:  # no such directory, or not ours: then no server of ours holds it
        return True
    if fd is not None:
        os.close(fd)
    return fd is not None
