"""Making a worktree, against real git."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from conductor.errors import Conflict
from conductor.workspace import worktrees
from conductor.workspace.git import as_variables


def files_in(worktree):
    paths = (path for path in worktree.path.rglob("*") if path.is_file())
    return {str(path.relative_to(worktree.path)) for path in paths} - {".git"}


def test_making_one_runs_no_hook_and_no_filter(repository, tmp_path):
    repository.encrypt()
    for name in ("post-checkout", "reference-transaction", "post-index-change"):
        repository.hook(name, f"touch {tmp_path}/ran")
    repository.git("config", "core.fsmonitor", f"touch {tmp_path}/ran; false")
    worktree = repository.worktree()
    assert worktrees.count_lines(worktree) == (0, 0)
    assert (worktree.path / "old.secret").read_text() == "cynva\n"
    assert not (tmp_path / "ran").exists()


def test_many_are_made_at_once_and_stay_out_of_git_status(repository):
    repository.write({".git/info/exclude": "*.log"})
    with ThreadPoolExecutor(6) as pool:
        made = list(pool.map(repository.worktree, "abcdef"))
    assert [files_in(worktree) for worktree in made] == [{"README.md"}] * 6
    assert (repository.path / ".git/info/exclude").read_text() == "*.log\n.conductor/\n"
    assert repository.git("status", "--porcelain") == ""


@pytest.mark.parametrize("saved", [".env\nconfig/\n*.txt\n", "\ufeff.env\r\nconfig/\r\n*.txt"])
def test_the_ignored_files_that_worktreeinclude_lists_are_copied(repository, saved):
    repository.commit({".gitignore": ".env\nconfig/\nnode_modules/\n", ".worktreeinclude": saved})
    wanted = {".env": "KEY=dummy", "api/.env": "", "config/a b.json": ""}
    repository.write(wanted | {"node_modules/left.js": "", "untracked.txt": ""})
    (repository.path / ".env").chmod(0o600)
    for name in "ab":  # the second takes nothing from the first
        worktree = repository.worktree(name)
        assert files_in(worktree) == {*wanted, "README.md", ".gitignore", ".worktreeinclude"}
    assert (worktree.path / ".env").read_text() == "KEY=dummy"
    assert (worktree.path / ".env").stat().st_mode & 0o777 == 0o600


def test_one_that_was_broken_off_or_deleted_is_finished_with_its_commits(repository):
    worktree = repository.worktree()
    (worktree.path / "new").write_text("kept")
    repository.git("-C", worktree.path, "add", "new")
    repository.git("-C", worktree.path, "commit", "-qm", "New")
    (worktree.path / "README.md").unlink()
    (repository.path / ".git/worktrees/a/index.lock").touch()
    worktrees.make(worktree)
    assert files_in(worktree) == {"README.md", "new"}
    shutil.rmtree(worktree.path)
    worktrees.make(worktree)
    assert files_in(worktree) == {"README.md", "new"}


def test_lines_are_counted_in_tracked_files_committed_or_not(repository):
    worktree = repository.worktree()
    for name, text in {"new": "1\n2\n", "binary": "\0"}.items():
        (worktree.path / name).write_text(text)
    repository.git("-C", worktree.path, "add", ".")
    repository.git("-C", worktree.path, "commit", "-qm", "New")
    (worktree.path / "README.md").write_text("Changed\n")
    (worktree.path / "untracked").write_text("1\n")
    repository.commit({"later": "1\n"})
    assert worktrees.count_lines(worktree) == (3, 1)


def test_a_worktree_of_a_worktree_lies_beside_it(repository):
    first = repository.worktree()
    place = worktrees.place_of(first.path)
    assert (place.home, place.source) == (repository.path / ".conductor/worktrees", first.path)


def test_another_users_repository_is_named_as_that(repository, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with pytest.raises(Conflict, match=r"safe\.directory"):
        worktrees.place_of(repository.path)


def test_settings_in_the_servers_environment_apply(repository, monkeypatch, tmp_path):
    """As a container trusts its mounts. They bring no hook back."""
    repository.hook("post-index-change", f"touch {tmp_path}/ran")
    settings = {"safe.directory": "*", "core.hooksPath": str(repository.path / ".git/hooks")}
    for name, value in (as_variables(settings) | {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}).items():
        monkeypatch.setenv(name, value)
    assert files_in(repository.worktree()) == {"README.md"}
    assert not (tmp_path / "ran").exists()
