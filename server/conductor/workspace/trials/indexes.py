"""Our own copy of a checkout's index, kept from one snapshot to the next.

git reads every file that is as young as the index, until a command writes that index again. In a
new worktree that is most of them, and it is not for us to write the real one.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from conductor.workspace.repository.running import Command


class KeptIndex:
    def __init__(self, real: Path, kept: Path) -> None:
        self._real = real
        self._kept = kept
        self._copy_of: tuple[int, ...] | None = None

    def stamp(self) -> tuple[int, ...]:
        with suppress(FileNotFoundError):
            facts = self._real.stat()
            return facts.st_ino, facts.st_size, facts.st_ctime_ns
        return ()

    @contextmanager
    def refreshed_by(self, git: Command, stamp: tuple[int, ...]) -> Iterator[None]:
        """Lend it to a drafting git that stages nothing. `stamp` is from before that was made."""
        draft = Path(git.env["GIT_DIR"], "index")
        if stamp == self._copy_of:
            shutil.copy2(self._kept, draft)
        self._copy_of = None
        yield
        if stamp:
            shutil.copy2(draft, self._kept)
            self._copy_of = stamp
