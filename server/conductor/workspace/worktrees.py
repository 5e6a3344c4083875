"""Making a worktree that is ready to use, and removing an empty one. These calls block."""

import fcntl
import filecmp
import os
import shlex
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from conductor.errors import Conflict, Unavailable
from conductor.paths import abbreviate
from conductor.wording import some_of
from conductor.workspace import git
from conductor.workspace.git import Git
from conductor.workspace.repository.checkout import Checkout, NoRepository
from conductor.workspace.repository.running import GitFailed

FOLDER = ".conductor"
INCLUDE_FILE = ".worktreeinclude"

_registering = threading.Lock()  # git reads every worktree's entry, and trips on a half-made one


@dataclass
class Worktree:
    id: str
    path: Path
    branch: str
    source: Path  # the checkout that it came from, and lands in
    base: str = ""  # the commit that it began at
    target: str = ""  # the branch that the source had then
    made_at: float = 0  # when it was complete; 0 before that, and after it is tidied away
    added: int = 0  # lines, against the base
    removed: int = 0
    landed: str = ""  # its commit that was last landed...
    landed_as: str = ""  # ...and the commit that this made
    squashing: tuple[str, str] | None = None  # a commit onto another, with no known outcome

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.branch}"


class Place(NamedTuple):
    """Where in a repository a directory is."""

    home: Path  # of its worktrees: below the main checkout, so that none is inside another
    source: Path
    below: Path

    def worktree(self, worktree_id: str, folder: str, branch: str) -> Worktree:
        return Worktree(worktree_id, self.home / folder, branch, self.source)


def place_of(directory: Path) -> Place:
    """Or else why it can have no worktrees."""
    if not shutil.which("git"):
        raise Unavailable("launch_failed", "git is not installed on the server.")
    if not (source := git.top(directory)):
        raise Conflict("not_a_repo", _why_no_checkout(directory))
    if git.kind(source) != "repository":
        raise Conflict(
            "not_a_repo",
            f"The repository {abbreviate(source)} has no commit, and a worktree starts from one.",
        )
    home = (git.main_checkout(source) or source) / FOLDER / "worktrees"
    return Place(home.resolve(), source, directory.relative_to(source))


def _why_no_checkout(directory: Path) -> str:
    where = abbreviate(directory)
    try:
        Checkout.around(directory)
    except NoRepository:
        return f"{where} is not in a git repository, and a worktree needs one."
    except GitFailed as failure:
        return f"No worktree can be made of {where}. {failure.message}"
    return f"git was slow to answer in {where}. Try again."


def starting_point(source: Path) -> tuple[str, str]:
    """The commit and the branch that it has checked out."""
    repository = Git(source)
    return repository.run("rev-parse", "HEAD"), repository.branch()


def make(worktree: Worktree) -> None:
    """Only for one that no agent has worked in. It finishes what a killed server began."""
    path = worktree.path
    try:
        with _registering:  # or the last other worktree might take the folders above with it
            path.mkdir(parents=True, exist_ok=True)
        with _locked(path) as lock:
            source, inside = Git(worktree.source, holding=lock), Git(path, holding=lock)
            with _registering:
                _exclude_our_folder(source)
                if not (path / ".git").exists():
                    kept = source.commit_of(worktree.ref)
                    start = [worktree.branch] if kept else ["-b", worktree.branch, worktree.base]
                    source.run("worktree", "add", "-ff", "--no-checkout", str(path), *start)
            inside.own_file("index.lock").unlink(missing_ok=True)
            inside.run("reset", "-q", "--hard")
            for name in included(source):
                _copy(worktree.source / name, path / name)
    except OSError as error:
        raise Unavailable("launch_failed", f"Cannot make the worktree: {error}.") from None
    finally:
        _remove_if_empty(path)


def included(checkout: Git) -> list[str]:
    """The ignored files that .worktreeinclude lists."""
    if not (patterns := checkout.directory / INCLUDE_FILE).is_file():
        return []
    listed = checkout.items(
        *("ls-files", "-z", "--others", "--ignored", f"--exclude-from={patterns}"),
        *("--", f":(exclude){FOLDER}"),
    )
    files = "".join(f"./{name}\0" for name in listed if not name.endswith("/"))
    return [name[2:] for name in checkout.items("check-ignore", "-z", "--stdin", stdin=files)]


def add_alias(worktree: Worktree, branch: str) -> None:
    """A second name for its branch, which goes when that does."""
    Git(worktree.source).run("symbolic-ref", f"refs/heads/{branch}", worktree.ref)


def count_lines(worktree: Worktree) -> tuple[int, int]:
    """Added and removed in tracked files since its base, committed or not."""
    # `git diff` would lock the index to refresh it.
    numbers = Git(worktree.path).run("diff-index", "--numstat", "-M", worktree.base, "--")
    rows = [line.split("\t") for line in numbers.split("\n") if line[:1].isdigit()]
    return sum(int(row[0]) for row in rows), sum(int(row[1]) for row in rows)


def changed_files(checkout: git.OwnersGit, *, untracked: bool) -> dict[str, str]:
    """Each with the two letters of `git status`."""
    listing = f"--untracked-files={'all' if untracked else 'no'}"
    lines = checkout.items("status", "--porcelain", "-z", "--no-renames", listing)
    return {line[3:]: line[:2] for line in lines}


def submodules_among(entries: list[str]) -> list[str]:
    """Of what `git ls-tree` or `git ls-files --stage` has listed."""
    return [entry.partition("\t")[2] for entry in entries if entry.startswith("160000 ")]


def local_work(worktree: Worktree) -> list[str]:
    """What is in no commit, and would go with the directory."""
    if not (worktree.path / ".git").exists():
        return sorted(entry.name for entry in worktree.path.glob("*"))
    inside = Git(worktree.path)
    copies = {*included(inside), *included(Git(worktree.source))}
    edited = [name for name in sorted(copies) if _edited_copy(worktree, name)]
    below = f"worktree {worktree.path}/"
    entries = inside.items("worktree", "list", "--porcelain", "-z")
    nested = [entry.removeprefix(below) for entry in entries if entry.startswith(below)]
    unseen = [  # git looks into no submodule's folder until that is checked out
        f"{name}/{entry.name}"
        for name in _submodules(worktree)
        if not (worktree.path / name / ".git").exists()
        for entry in sorted((worktree.path / name).glob("*"))
    ]
    return [*changed_files(inside, untracked=True), *edited, *nested, *unseen, *_hidden(inside)]


def _hidden(checkout: Git) -> list[str]:
    """Edits that `git status` leaves out, because of --assume-unchanged or --skip-worktree."""
    entries = checkout.items("ls-files", "-z", "-v", "--stage")
    flagged = [
        entry[2:]
        for entry in entries
        if entry[0] in "hsS" and (checkout.directory / entry.partition("\t")[2]).is_file()
    ]
    if not flagged:
        return []
    with tempfile.TemporaryDirectory() as scratch:  # an index without those flags
        env, listed = {"GIT_INDEX_FILE": f"{scratch}/index"}, "\0".join([*flagged, ""])
        checkout.run("update-index", "-z", "--index-info", stdin=listed, env=env)
        return checkout.run("ls-files", "-z", "--modified", env=env).split("\0")[:-1]


def remove(worktree: Worktree, tip: str) -> None:
    """Its branch goes only if it is still at `tip`."""
    source = Git(worktree.source)
    _require_no_submodule(worktree)
    with _registering:
        _remove_if_empty(worktree.path)
        if f"worktree {worktree.path}" in source.items("worktree", "list", "--porcelain", "-z"):
            source.run("worktree", "remove", str(worktree.path))
        if f"branch {worktree.ref}" in source.items("worktree", "list", "--porcelain", "-z"):
            raise Conflict("branch_in_use", "Its branch is checked out elsewhere.")
    for line in source.run("for-each-ref", "--format=%(symref) %(refname)").split("\n"):
        target, _, alias = line.partition(" ")
        if target == worktree.ref:
            source.run("symbolic-ref", "--delete", alias)
    if tip:
        source.run("update-ref", "-d", worktree.ref, tip)
    run, *above = worktree.path.parents[:3]
    are_ours = [folder.name for folder in above] == ["worktrees", FOLDER]
    with _registering:
        for folder in [run, *above] if are_ours else [run]:
            _remove_if_empty(folder)


def _submodules(worktree: Worktree) -> list[str]:
    if not (worktree.path / ".git").exists():
        return []
    return submodules_among(Git(worktree.path).items("ls-files", "-z", "--stage"))


def _require_no_submodule(worktree: Worktree) -> None:
    """Its commits may be nowhere else, and our git does not run in one to find that out."""
    if used := [name for name in _submodules(worktree) if (worktree.path / name / ".git").exists()]:
        command = f"git worktree remove --force {shlex.quote(str(worktree.path))}"
        raise Conflict(
            "has_submodule",
            f"It has its own clone of the submodule {some_of(used)}. "
            f"If that holds no work, run `{command}` and tidy again.",
        )


def _edited_copy(worktree: Worktree, name: str) -> bool:
    copy, original = worktree.path / name, worktree.source / name
    if not copy.is_file() or copy.stat().st_mtime <= worktree.made_at:
        return False
    return not (original.is_file() and filecmp.cmp(copy, original, shallow=False))


def _exclude_our_folder(source: Git) -> None:
    exclude, line = source.own_file("info/exclude"), f"{FOLDER}/".encode()
    text = exclude.read_bytes() if exclude.exists() else b""
    if line not in text.splitlines():
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("ab") as file:
            file.write((b"" if text[-1:] in (b"", b"\n") else b"\n") + line + b"\n")


def _copy(original: Path, copy: Path) -> None:
    if copy.parent.resolve() == copy.parent:  # a link could lead out of the worktree
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.unlink(missing_ok=True)
        shutil.copy2(original, copy, follow_symlinks=False)


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()


@contextmanager
def _locked(directory: Path) -> Iterator[int]:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)
