"""A checkout whose snapshot is kept current."""

import os
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from conductor.workspace.repository.checkout import Checkout, NoRepository
from conductor.workspace.repository.running import GitFailed
from conductor.workspace.trials.snapshots import Snapshot
from conductor.workspace.trials.store import Store
from conductor.workspace.trials.watching import Watch, folders_in

MAX_FOLDERS = 20_000  # that are watched in one checkout


class Followed:
    def __init__(self, root: Path, on_change: Callable[[], None]) -> None:
        self.root = root
        self.checkout: Checkout | None = None  # None if it has been removed, or cannot be read
        self.branch = ""
        self.snapshot = Snapshot("")
        self.stale = True
        self.watch = Watch(self._on_change)
        self._tell = on_change
        self._too_wide = False

    @property
    def note(self) -> str:
        """What keeps the trials from seeing all of it."""
        if reason := self.snapshot.unsettled:
            return f"{reason} Its conflicts are shown as they last were."
        if self.watch.failure:
            return f"Its changes go unnoticed: {self.watch.failure}."
        if self._too_wide:
            return f"Only {MAX_FOLDERS:,} of its folders are watched."
        if self.snapshot.crowded:
            return "Its untracked files are too many or too large, so they are left out."
        return ""

    def check_refs(self) -> None:
        """Its branch can be moved from another checkout."""
        if self.checkout and not self.stale:
            with suppress(GitFailed):
                if self.checkout.commit_at("HEAD") == self.checkout.head:
                    return
            self.stale = True

    def refresh(self, store: Store) -> None:
        if not (self.stale or self.watch.failure or not self.checkout):
            return
        self.stale = False
        try:
            self._look(store)
        except NoRepository:
            self.checkout, self.snapshot = None, Snapshot("")
            self.watch.close()
        except GitFailed as failure:
            self.snapshot = self.snapshot._replace(commit="", unsettled=failure.message)

    def _look(self, store: Store) -> None:
        if not os.path.lexists(self.root / ".git"):  # or else git would find the one around it
            raise NoRepository
        checkout = Checkout.around(self.root)
        self.checkout, self.branch = checkout, checkout.branch()
        try:
            self.snapshot = store.snapshot(checkout)
        finally:
            self._cover(checkout)

    def _cover(self, checkout: Checkout) -> None:
        """Until git has said what is ignored, only the top is watched."""
        ignored, own = self.snapshot.ignored, f"{checkout.git_dir}/"
        folders = [*islice(folders_in(self.root, ignored), MAX_FOLDERS + 1 if ignored else 1)]
        self._too_wide = len(folders) > MAX_FOLDERS

        def matters(path: str) -> bool:
            return not (path.endswith(".lock") if path.startswith(own) else path in ignored)

        gits = [str(checkout.git_dir), *folders_in(checkout.git_dir / "reftable")]
        self.watch.cover([*gits, *folders[:MAX_FOLDERS]], matters)

    def _on_change(self) -> None:
        self.stale = True
        self._tell()
