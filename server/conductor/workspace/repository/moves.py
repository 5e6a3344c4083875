"""Which files have changed between two looks at a repository.

Git says where to look, and a file's ctime says whether and when it changed. So a second edit to a
modified file is seen, and a file that was changed before the session began is not.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from conductor.workspace.repository.changes import DIFF, Change, parse
from conductor.workspace.repository.checkout import Checkout, NoRepository
from conductor.workspace.repository.status import Status

GONE = 0
MAX_WATCHED = 10_000  # of the changed files, the tracked ones first


class Look(NamedTuple):
    head: str
    stamps: dict[str, int]  # of each file that differs from it: the ctime in nanoseconds, or GONE


class Move(NamedTuple):
    path: str
    op: str
    at: float | None  # nothing tells when a file was deleted


def first_look(root: Path) -> Look:
    """Only at the files that are missing, since the others tell their own age."""
    try:
        checkout = Checkout.around(root)
    except NoRepository:
        return Look("", {})
    with checkout.reading(index=True) as git:
        base = checkout.head or checkout.empty_tree
        # One diff would do, but it reads every file of a checkout that is as young as its index.
        removed = git.items("diff-index", "--cached", *DIFF, "--diff-filter=D", base, "--", ".")
        missing = [*_names(parse(removed)), *git.items("ls-files", "-z", "--deleted")]
        in_the_way = git.items("ls-files", "-z", "--killed", "--directory")
    missing += [name[:-1] for name in in_the_way if name.endswith("/")]  # a folder took its place
    return Look(checkout.head, dict.fromkeys(missing, GONE))


def compare(root: Path, last: Look, status: Status) -> tuple[Look, list[Move]]:
    """The look that this status makes, and what has moved since the last."""
    watched = status.files[:MAX_WATCHED]
    changes = [*_committed(root, last.head, status.base), *watched]
    added = {change.path for change in changes if change.status in ("A", "R")}
    stamps = dict(_stamps(root, {*last.stamps, *_names(changes)}))
    moves = []
    for path, stamp in sorted(stamps.items()):
        if stamp == (before := last.stamps.get(path)):
            continue
        if stamp == GONE:
            moves.append(Move(path, "delete", None))
        else:
            is_new = before == GONE or (before is None and path in added)
            moves.append(Move(path, "write" if is_new else "edit", stamp / 1e9))
    listed = {path: stamps[path] for path in _names(watched) if path in stamps}
    return Look(status.base, listed), moves


def _committed(root: Path, old: str, new: str) -> list[Change]:
    if old == new or not new:
        return []
    checkout = Checkout.around(root)
    with checkout.reading() as git:
        between = ("diff-tree", "-r", *DIFF, old or checkout.empty_tree, new, "--", ".")
        return parse(git.items(*between, fine=(0, 128)))  # the old commit may be gone


def _names(changes: Iterable[Change]) -> list[str]:
    files = (change for change in changes if change.kind != "submodule")
    return [name for change in files for name in (change.path, change.source) if name]


def _stamps(root: Path, paths: set[str]) -> Iterator[tuple[str, int]]:
    for path in paths:
        try:
            facts = os.lstat(root / path)
        except (FileNotFoundError, NotADirectoryError):
            yield path, GONE
        except OSError:
            continue
        else:
            yield path, GONE if stat.S_ISDIR(facts.st_mode) else facts.st_ctime_ns
