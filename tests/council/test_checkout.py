"""A councillor's worktree, against real git."""

from conductor.council.checkout import Checkout
from tests.workspace.conftest import repository
from tests.workspace.test_landing import work

__all__ = ["repository"]


def test_a_resolved_conflict_is_committed_though_its_folder_is_ignored(repository):
    repository.commit({"build/made": "0\n", "gone": "0\n"})
    repository.commit({".gitignore": "build/\n"})
    worktree = work(repository, repository.worktree(), {"build/made": "1\n", "gone": "1\n"}, "Mine")
    repository.write({"build/made": "2\n", "gone": "2\n"})
    repository.git("commit", "-qam", "Theirs")
    checkout = Checkout(worktree)
    assert "conflicts" in checkout.catch_up("main")

    work(repository, worktree, {"build/made": "both\n"})
    (worktree.path / "gone").unlink()
    tip = checkout.commit("Resolved")
    assert repository.git("show", f"{tip}:build/made") == "both"
    assert "gone" not in repository.git("ls-tree", tip)
