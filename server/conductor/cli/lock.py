"""The lock that lets one server at a time use a data directory."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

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


def is_free(data: DataDir) -> bool:
    return wait_until_free(data, 0)


def wait_until_free(data: DataDir, within_s: float) -> bool:
    """Returns whether it has become so in time."""
    try:
        fd = acquire(data, within_s)
    except OSError:  # no such directory, or not ours: then no server of ours holds it
        return True
    if fd is not None:
        os.close(fd)
    return fd is not None


@contextmanager
def starting(data: DataDir) -> Iterator[None]:
    """One command at a time starts a server. If the directory is unusable, that will say so."""
    with ExitStack() as held:
        with suppress(OSError):
            data.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            file = held.enter_context(open(data.start_lock, "a", opener=open_private))
            fcntl.flock(file, fcntl.LOCK_EX)
        yield
