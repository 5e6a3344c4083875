"""Finding the checkout that a directory is in, and reading it without obeying it.

An agent can write any of git's configuration at any moment, so a list of the programs to turn off
would be out of date by the time it was used. Instead, the git that reads files and objects is
given a repository of ours: the same objects and working tree, a copy of the index, and only the
settings named here. It knows of no filter, hook or remote, and has nothing of the agent's to lock.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from conductor.workspace.git import GLANCE_TIMEOUT_S, as_variables, inherited_environment
from conductor.workspace.repository.running import Command, GitFailed

MAX_COUNTED_BYTES = 8 * 1024 * 1024  # the lines of a larger file are not counted
DRAFTING_TIMEOUT_S = 60

_HARMLESS = (
    r"^(core\.(attributesfile|autocrlf|checkstat|eol|excludesfile|filemode|ignorecase"
    r"|precomposeunicode|sparsecheckout|sparsecheckoutcone|symlinks|trustctime)"
    r"|diff\.algorithm|index\.sparse|merge\.(directoryrenames|renamelimit|renames))$"
)
_UNDER_WAY = {
    "rebase-merge": "A rebase",
    "rebase-apply": "A rebase",
    "MERGE_HEAD": "A merge",
    "CHERRY_PICK_HEAD": "A cherry-pick",
    "REVERT_HEAD": "A revert",
    "BISECT_LOG": "A bisection",
}


class NoRepository(GitFailed):
    def __init__(self) -> None:
        super().__init__("This folder is not in a git repository.")


class Checkout(NamedTuple):
    directory: Path
    top: Path
    git_dir: Path
    common_dir: Path  # differs in a linked worktree
    algorithm: str  # of its ids
    head: str  # empty before the first commit

    @classmethod
    def around(cls, directory: Path) -> "Checkout":
        directory = Path(os.path.realpath(directory))
        if not (top := _top_of(directory)):
            raise NoRepository
        try:
            found = _plain(directory).line(
                *("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir"),
                *("--git-common-dir", "--show-object-format", "--verify", "-q", "HEAD"),
            )
        except GitFailed as failure:
            raise _explained(failure) from None
        if not found.startswith(f"{top}\n/"):
            raise GitFailed("This repository's core.worktree points elsewhere, so it is not read.")
        git_dir, _, rest = found.removeprefix(f"{top}\n").partition("\n/")
        common_dir, _, ids = rest.rpartition("\nsha")
        bits, _, head = ids.partition("\n")
        return cls(directory, top, Path(git_dir), Path("/", common_dir), f"sha{bits}", head)

    @property
    def empty_tree(self) -> str:
        return hashlib.new(self.algorithm, b"tree 0\0").hexdigest()

    def branch(self) -> str:
        """Empty if none is checked out."""
        return _plain(self.directory).line("symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/")

    def main_branch(self) -> str:
        """That of the repository's main checkout, or the one that a bare repository names."""
        git = _plain(self.directory)
        main = git._replace(env={**git.env, "GIT_DIR": str(self.common_dir)})
        return main.line("symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/")

    def commit_at(self, ref: str) -> str:
        """Empty if there is no such ref."""
        return _plain(self.directory).line("rev-parse", "--verify", "-q", ref)

    def under_way(self) -> str:
        """Such as "A rebase", if git has stopped in the middle of one."""
        begun = (what for name, what in _UNDER_WAY.items() if os.path.lexists(self.git_dir / name))
        return next(begun, "")

    @contextmanager
    def reading(self, *, index: bool = False) -> Iterator[Command]:
        """A git that sees no refs. With `index`, it can compare the working tree."""
        settings = {"core.bigFileThreshold": str(MAX_COUNTED_BYTES)}
        settings |= self._harmless_settings() if index else {}
        try:
            with tempfile.TemporaryDirectory(prefix="conductor-git-") as folder:
                self._furnish(Path(folder))
                if index:
                    self._copy_index(Path(folder))
                yield Command(self.directory, self._environment(folder, settings))
        except OSError as error:
            raise GitFailed(f"The repository cannot be read: {error.strerror or error}.") from None

    @contextmanager
    def drafting(self, objects: Path) -> Iterator[Command]:
        """A git for work in the background, which may write its copy of the index, and `objects`.

        That folder must borrow the repository's own objects.
        """
        with self.reading(index=True) as git:
            folder = Path(git.env["GIT_DIR"])
            (folder / "index.lock").unlink()
            with (folder / "config").open("a") as config:
                config.write("[core]\nsplitIndex = false\n")
            if self.head:
                (folder / "HEAD").write_text(f"{self.head}\n")
            env = {
                "GIT_OBJECT_DIRECTORY": str(objects),
                "GIT_ALLOW_PROTOCOL": "none",  # a submodule may be a partial clone, which fetches
            }
            yield Command(self.top, {**git.env, **env}, DRAFTING_TIMEOUT_S, ("nice", "git"))

    def _harmless_settings(self) -> dict[str, str]:
        asking = ("config", "-z", "--get-regexp", _HARMLESS)
        entries = (e.partition("\n") for e in _plain(self.directory).items(*asking, fine=(0, 1)))
        return {key: value if has_value else "true" for key, has_value, value in entries}

    def _furnish(self, folder: Path) -> None:
        (folder / "refs").mkdir()
        (folder / "HEAD").write_text("ref: refs/heads/none\n")
        (folder / "config").write_text(
            f"[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = {self.algorithm}\n"
        )
        for name in ("objects", "info", "shallow"):
            (folder / name).symlink_to(self.common_dir / name)

    def _copy_index(self, folder: Path) -> None:
        if (index := self.git_dir / "index").is_file():
            shutil.copy2(index, folder)  # by its time, git knows which entries to doubt
        for part in self.git_dir.glob("sharedindex.*"):
            (folder / part.name).symlink_to(part)
        (folder / "index.lock").touch()  # so that git does not trouble to refresh the copy

    def _environment(self, folder: str, settings: dict[str, str]) -> dict[str, str]:
        env = {k: v for k, v in inherited_environment().items() if not k.startswith("GIT_")}
        return env | {
            "GIT_DIR": folder,
            "GIT_WORK_TREE": str(self.top),
            **as_variables(settings),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "LC_ALL": "C",
        }


def head_of(directory: Path) -> str:
    """At a glance, and empty if anything is in the way."""
    with suppress(GitFailed):
        if _top_of(directory):
            git = _plain(directory)._replace(timeout_s=GLANCE_TIMEOUT_S)
            return git.line("rev-parse", "--verify", "-q", "HEAD")
    return ""


def _plain(directory: Path) -> Command:
    """It reads the real configuration, so it is only for questions that open no file or object."""
    return Command(directory, inherited_environment() | {"LC_ALL": "C"})


def _top_of(directory: Path) -> Path | None:
    def has_git(folder: Path) -> bool:
        return os.path.isfile(folder / ".git") or os.path.lexists(folder / ".git/HEAD")  # noqa: PTH113

    return next(filter(has_git, (directory, *directory.parents)), None)


def _explained(failure: GitFailed) -> GitFailed:
    if "dubious ownership" in failure.said:
        words = "This repository is another user's, so git does not trust it (safe.directory)."
        return GitFailed(words)
    if "must be run in a work tree" in failure.said:
        return GitFailed("This folder is not in its repository's working tree.")
    return NoRepository() if "not a git repository (or any" in failure.said else failure
