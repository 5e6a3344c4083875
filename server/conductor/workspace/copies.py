"""A copy of a checkout as it is now, uncommitted work included. These calls block.

A worktree would share the original's branches, stash and configuration. The copy is a repository
of its own, with no remote, that only borrows the original's objects.
"""

import os
import re
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from conductor.errors import ConductorError, Conflict, Invalid, TooLarge, Unavailable
from conductor.protocol import plain
from conductor.workspace.git import TIMEOUT_S, Git
from conductor.workspace.repository.checkout import Checkout

MAX_COPY_BYTES = 2 * 1024**3
TRUNKS = ("origin/HEAD", "main", "master")


class Base(NamedTuple):
    """What changes are counted from."""

    commit: str
    name: str  # empty for HEAD, against which only uncommitted work shows


def base_of(original: Checkout, named: str) -> Base:
    """Where HEAD left the named branch, or else the trunk."""
    git = Git(original.top)
    for name in (named,) if named else TRUNKS:
        tip = "" if name.startswith("-") or not original.head else git.commit_of(name)
        if fork := tip and git.attempt("merge-base", tip, original.head)[1]:
            return Base(fork, "" if fork == original.head else name)
    if named:
        raise Invalid(
            "bad_base", f'"{plain(named)}" names no commit that shares history with HEAD.'
        )
    return Base(original.head or original.empty_tree, "")


def make(original: Checkout, copy: Path) -> None:
    """All uncommitted work is staged in it. Ignored files and submodules are left out."""
    with original.reading(index=True) as reading:
        ask = reading._replace(directory=original.top, timeout_s=TIMEOUT_S).items
        tracked, new = ask("ls-files", "-z"), ask("ls-files", "-zo", "--exclude-standard")
        since = original.head or original.empty_tree
        edited = ask("diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=all", since)
    try:
        copy.mkdir(mode=0o700, parents=True)
        git = _borrowing(original, copy)
        present = _copy_files(original.top, {*tracked, *new}, copy)
    except OSError as error:
        raise Unavailable("launch_failed", f"Cannot copy the project: {error}.") from None
    for how, names in (
        (["--force-remove"], set(edited) - present),
        (["--add", "--replace"], {*edited, *new} & present),
    ):
        git.run("update-index", *how, "-z", "--stdin", stdin="".join(f"{n}\0" for n in names))
    # Or else a submodule, and all that a sparse checkout lacks, would look deleted.
    if left_out := git.run("ls-files", "-z", "--deleted"):
        git.run("update-index", "--skip-worktree", "-z", "--stdin", stdin=left_out)


def write_changes(original: Checkout, copy: Path, base: Base, name: str) -> bool:
    """As a diff, in a file of the copy. Returns whether there are any."""
    (file := copy / name).unlink(missing_ok=True)
    plainly = ("--no-color", "--no-ext-diff", "--no-textconv")
    try:
        Git(copy).run("diff", "--cached", *plainly, f"--output={file}", base.commit, "--")
    except ConductorError:
        if not any(original.common_dir.glob("objects/pack/*.promisor")):
            raise
        fetching = f"git diff --stat {base.commit[:12]}"
        words = f"This partial clone lacks files of the base. `{fetching}` fetches them."
        raise Conflict("partial_clone", words) from None
    if not (any_change := bool(file.stat().st_size)):
        file.unlink()
    return any_change


def _borrowing(original: Checkout, copy: Path) -> Git:
    git = Git(copy)
    git.run("init", "-q", "--template=", f"--object-format={original.algorithm}")
    objects = os.fsencode(original.common_dir / "objects")
    quoted = re.sub(rb'["\\\n]', lambda byte: b"\\%03o" % byte[0][0], objects)  # one line, as in C
    (copy / ".git/objects/info/alternates").write_bytes(b'"%s"\n' % quoted)
    if (shallow := original.common_dir / "shallow").is_file():
        shutil.copy(shallow, copy / ".git")
    if line_endings := Git(original.top).attempt("config", "core.autocrlf")[1]:
        git.run("config", "core.autocrlf", line_endings)
    if original.head:
        git.run("update-ref", "HEAD", original.head)
        git.run("read-tree", "HEAD")
    return git


def _copy_files(source: Path, names: Iterable[str], copy: Path) -> set[str]:
    """Returns those that are there, as files or links."""
    sizes = {name: size for name in names if (size := _size(source / name)) is not None}
    if sum(sizes.values()) > MAX_COPY_BYTES:
        raise TooLarge(
            "project_too_large",
            f"The project's files are over {MAX_COPY_BYTES >> 30} GiB. Have git ignore some.",
        )
    copied = set()
    for name in sizes:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # its owner is still at work
            shutil.copy2(source / name, copy / name, follow_symlinks=False)
            copied.add(name)
    return copied


def _size(path: Path) -> int | None:
    """None for one behind a link, since its copy would be written through the link's."""
    if not os.path.lexists(path) or os.path.realpath(path.parent) != str(path.parent):
        return None
    found = path.lstat()
    return found.st_size if stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode) else None
