"""Merging as if each squash had been a merge. These calls block.

A squash leaves no trace in git, which goes back to where the branch began. It then takes an edit of
a squashed line for a conflict, and misses that a squashed file has since been deleted.
"""

from collections.abc import Callable, Collection
from typing import NamedTuple

# For a commit that is only looked at. With these fixed, the same content gives the same commit.
NOBODY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in {"NAME": "Conductor", "EMAIL": "", "DATE": "@4102444800 +0000"}.items()
}


class Landed(NamedTuple):
    tip: str
    made: str  # the commit that its landing made


def as_merged(git: Callable[..., str], ours: str, theirs: str, landed: Collection[Landed]) -> str:
    """`ours`, or a stand-in that also descends from the commits of `theirs` that it has squashed.

    `git` runs a command as NOBODY and returns its output, even if that exits with 1.
    """
    lacking = set(git("rev-list", ours, f"^{theirs}", "--").split()) if landed else set()
    if not (tips := [each.tip for each in landed if each.made in lacking]):
        return ours
    unpruned = git("rev-list", "--no-walk", "--ignore-missing", *tips, "--").split()
    forks = ("merge-base", "--all", theirs, ours)
    if not (shared := {*git(*forks, *unpruned).split()} - {*git(*forks).split()}):
        return ours
    parents = (word for parent in (ours, *sorted(shared)) for word in ("-p", parent))
    return git("commit-tree", *parents, "-m", "As if merged", f"{ours}^{{tree}}")
