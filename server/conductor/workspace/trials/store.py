"""A folder of our own for the objects that trials make. It borrows those of each clone."""

import shutil
from pathlib import Path

from conductor.workspace.repository.checkout import Checkout
from conductor.workspace.trials import snapshots
from conductor.workspace.trials.indexes import KeptIndex
from conductor.workspace.trials.snapshots import Snapshot

MAX_SNAPSHOTS = 500  # past either of these, it is emptied
MAX_BYTES = 1024 * 1024 * 1024


class Store:
    def __init__(self, objects: Path, private: Path) -> None:
        """Nothing in the folder `private` is ever taken in, even if it is inside a checkout."""
        self.objects = objects
        self._private = private
        self._borrowed: list[Path] = []
        self._indexes: dict[Path, KeptIndex] = {}
        self._snapshots = self._bytes = 0

    @property
    def full(self) -> bool:
        return self._snapshots > MAX_SNAPSHOTS or self._bytes > MAX_BYTES

    def snapshot(self, checkout: Checkout) -> Snapshot:
        self._borrow(checkout.common_dir / "objects")
        if not (index := self._indexes.get(checkout.git_dir)):
            kept = self.objects / f"index-{len(self._indexes)}"
            index = self._indexes[checkout.git_dir] = KeptIndex(checkout.git_dir / "index", kept)
        snapshot = snapshots.take(checkout, index, self.objects, self._private)
        self._snapshots += 1
        self._bytes += snapshot.size
        return snapshot

    def empty(self) -> None:
        shutil.rmtree(self.objects, ignore_errors=True)
        self._borrowed.clear()
        self._indexes.clear()
        self._snapshots = self._bytes = 0

    def _borrow(self, theirs: Path) -> None:
        """Through a link, since the list of alternates cannot hold every name."""
        if theirs not in self._borrowed:
            self.objects.mkdir(mode=0o700, parents=True, exist_ok=True)  # git's files are not 0600
            (self.objects / "info").mkdir(exist_ok=True)
            (link := self.objects / f"borrowed-{len(self._borrowed)}").symlink_to(theirs)
            with (self.objects / "info/alternates").open("a") as alternates:
                alternates.write(f"{link.name}\n")
            self._borrowed.append(theirs)
