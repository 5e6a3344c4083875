"""A checkout as one commit, with the work that is not yet committed."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from conductor.workspace.git import UNMERGED
from conductor.workspace.repository.checkout import Checkout
from conductor.workspace.repository.running import Command
from conductor.workspace.squashes import NOBODY
from conductor.workspace.trials.indexes import KeptIndex

MAX_FILE_BYTES = 8 * 1024 * 1024  # a larger file counts once it is staged
MAX_UNTRACKED_FILES = 5000
MAX_UNTRACKED_BYTES = 64 * 1024 * 1024

_STATUS = (
    *("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"),
    *("--ignored=matching", "--ignore-submodules=dirty"),
)


class Snapshot(NamedTuple):
    commit: str  # empty before the first commit, and while it is `unsettled`
    ignored: frozenset[str] = frozenset()  # whole paths; never empty once git has answered
    unsettled: str = ""  # why its files say nothing for now
    crowded: bool = False  # it has too many untracked files, so those are left out
    size: int = 0  # of the files that were read into it


def take(checkout: Checkout, index: KeptIndex, objects: Path, private: Path) -> Snapshot:
    """Its objects go into `objects`. The folder `private` counts as ignored."""
    hidden = f"{private.relative_to(checkout.top)}/" if checkout.top in private.parents else ()
    stamp = index.stamp()
    with checkout.drafting(objects) as git:
        with index.refreshed_by(git, stamp):
            lines = [(line[:2], line[3:]) for line in git.items(*_STATUS)]
        ignored = [private, *(checkout.top / name for state, name in lines if state == "!!")]
        changes = [line for line in lines if line[0] != "!!" and not line[1].startswith(hidden)]
        bare = Snapshot("", frozenset(map(str, ignored)))
        if what := checkout.under_way():
            return bare._replace(unsettled=f"{what} is under way.")
        if any(state in UNMERGED for state, _ in changes):
            return bare._replace(unsettled="It has unmerged files.")
        if not (changes and checkout.head):
            return bare._replace(commit=checkout.head)

        files = dict(_sizes(checkout.top, [n for state, n in changes if state[1] in "MTA"]))
        new = dict(_sizes(checkout.top, [n for state, n in changes if state == "??"]))
        crowded = len(new) > MAX_UNTRACKED_FILES or sum(new.values()) > MAX_UNTRACKED_BYTES
        files |= {} if crowded else new
        deleted = [name for state, name in changes if state[1] == "D"]
        commit = _commit(git, checkout.head, list(files), deleted)
        return bare._replace(commit=commit, crowded=crowded, size=sum(files.values()))


def _sizes(top: Path, names: list[str]) -> Iterator[tuple[str, int]]:
    """Of those that git can take, and soon."""
    for name in names:
        if name.endswith("/"):  # a repository of its own, such as a worktree inside this one
            continue
        try:
            facts = (top / name).lstat()
        except OSError:
            continue
        if stat.S_ISREG(facts.st_mode):
            if facts.st_size <= MAX_FILE_BYTES and os.access(top / name, os.R_OK):
                yield name, facts.st_size
        elif stat.S_ISLNK(facts.st_mode) or stat.S_ISDIR(facts.st_mode):  # the last: a submodule
            yield name, 0


def _commit(git: Command, head: str, written: list[str], deleted: list[str]) -> str:
    if deleted:
        git.fed(deleted, "update-index", "--force-remove")
    if written := _unfiltered(git, written):
        git.fed(written, "update-index", "--add", "--remove", "--replace")
    tree = git.run("write-tree", "--missing-ok").decode().strip()  # as in a partial clone
    signing = git._replace(env={**git.env, **NOBODY})
    return signing.run("commit-tree", "-p", head, "-m", "Snapshot", tree).decode().strip()


def _unfiltered(git: Command, names: list[str]) -> list[str]:
    """Only its filter could say what a filtered file holds, so it counts once it is staged."""
    said = git.fed(names, "check-attr", "filter") if names else []
    filters = zip(said[::3], said[2::3], strict=True)
    return [name for name, value in filters if value in ("unset", "unspecified")]
