"""The branches of one clone, which all its worktrees share."""

from collections.abc import Callable
from pathlib import Path

from conductor.workspace.repository.checkout import Checkout
from conductor.workspace.trials.watching import Watch, folders_in

_REF_FOLDERS = ("refs/heads", "refs/remotes/origin", "reftable")
_REF_FILES = ("HEAD", "packed-refs")


class Clone:
    def __init__(self, checkout: Checkout, on_change: Callable[[], None]) -> None:
        self.checkout = checkout  # any one of its own, through which git is asked
        self.moved = True
        self.watch = Watch(self._on_change)
        self._tell = on_change
        self._main_branch = ""
        self._tips: dict[str, str] = {}

    def refresh(self) -> None:
        common = self.checkout.common_dir

        def matters(path: str) -> bool:
            is_ref = Path(path).parent != common or Path(path).name in _REF_FILES
            return is_ref and not path.endswith(".lock")

        below = (folder for name in _REF_FOLDERS for folder in folders_in(common / name))
        self.watch.cover([str(common), *below], matters)
        self._tips.clear()
        self._main_branch = self.checkout.main_branch() or self._main_branch  # as during a rebase

    def base(self, wanted: str) -> tuple[str, str]:
        """That branch if it exists, or else the main checkout's; and its tip."""
        branch = wanted if wanted and self._tip(f"refs/heads/{wanted}") else self._main_branch
        return branch, self._tip(f"refs/heads/{branch}")

    def origin(self) -> str:
        """The tip of the origin's default branch when it was last fetched. Empty without one."""
        remote = "refs/remotes/origin"
        return self._tip(f"{remote}/HEAD") or self._tip(f"{remote}/{self._main_branch}")

    def _tip(self, ref: str) -> str:
        if ref not in self._tips:
            self._tips[ref] = self.checkout.commit_at(ref)
        return self._tips[ref]

    def _on_change(self) -> None:
        self.moved = True
        self._tell()
