"""A small filesystem of our own, to fill and to free. Linux only; needs no root."""

import errno
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

INSIDE = "SOAK_NAMESPACE"


def enter_namespace() -> None:
    """Begin this command again where it may mount, and where nobody else sees what it mounts."""
    if os.environ.get(INSIDE):
        return
    if not shutil.which("unshare"):
        sys.exit("The soak's disk needs a mount namespace, which takes Linux's `unshare`.")
    unshare = ["unshare", "--map-root-user", "--mount", sys.executable, *sys.orig_argv[1:]]
    os.execvpe("unshare", unshare, os.environ | {INSIDE: "1"})


class Disk:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._filler = path / "filler"

    def fill(self) -> None:
        """To its last block. Call it again to take what has been freed since."""
        with self._filler.open("ab", buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def free(self) -> None:
        self._filler.unlink(missing_ok=True)


@contextmanager
def mounted(path: Path, megabytes: int) -> Iterator[Disk]:
    path.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "soak", path], check=True)
    try:
        yield Disk(path)
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)
