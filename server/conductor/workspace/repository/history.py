"""The commits of a session, and the files of each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from time import time
from typing import NamedTuple

from conductor.errors import Invalid, NotFound
from conductor.text import readable
from conductor.workspace.repository.changes import DIFF, WITH_LINES, Change, parse
from conductor.workspace.repository.checkout import Checkout, head_of
from conductor.workspace.repository.running import Command, GitFailed

MAX_COMMITS = 200
MAX_LINE_CHARS = 300  # of a subject, or an author's name
MAX_MESSAGE_BYTES = 64 * 1024

_ID = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
_LIST = ("rev-list", "--no-commit-header")
_FIELDS = ("%H", "%P", "%ct", "%an", "%s")


@dataclass(frozen=True)
class Start:
    """Where a session's commits begin."""

    at: float
    commit: str = ""  # empty if there was none, or it is not known

    @classmethod
    def now(cls, directory: Path) -> "Start":
        return cls(time(), head_of(directory))


class Commit(NamedTuple):
    id: str
    parent: str  # the first, or empty
    at: int  # when it was committed
    author: str
    subject: str


class Log(NamedTuple):
    head: str = ""
    commits: Sequence[Commit] = ()
    more: bool = False

    def lists(self, commit_id: str) -> bool:
        return any(commit.id == commit_id for commit in self.commits)

    def reaches(self, revision: str) -> bool:
        """Whether it is a side of one of the diffs that the session has to show."""
        return revision == self.head or any(revision in (c.id, c.parent) for c in self.commits)


class Details(NamedTuple):
    commit: Commit
    message: str
    files: list[Change]


def checked_id(text: str) -> str:
    if not _ID.fullmatch(text):
        raise Invalid("bad_revision", "A commit is named by its whole id, in lower-case hex.")
    return text


def log(directory: Path, start: Start, earlier: Log) -> Log:
    """Along first parents. In a subfolder, only the commits that change it."""
    checkout = Checkout.around(directory)
    if checkout.head in ("", start.commit):
        return Log(checkout.head)
    if checkout.head == earlier.head:
        return earlier
    with checkout.reading() as git:
        walk = ("--first-parent", "--ignore-missing", f"-{MAX_COMMITS + 1}", checkout.head)
        commits = _commits(git, *walk, *([f"^{start.commit}"] if start.commit else []))
        if not (start.commit and commits and commits[-1].parent == start.commit):
            # The branch has not simply grown: it was rewritten, or is another. Go by the time.
            commits = list(takewhile(lambda commit: commit.at >= int(start.at), commits))
        more = len(commits) > MAX_COMMITS
        commits = commits[:MAX_COMMITS]
        if commits and checkout.directory != checkout.top:
            beyond = [f"^{commits[-1].parent}"] if commits[-1].parent else []
            inside = git.line("rev-list", "--first-parent", checkout.head, *beyond, "--", ".")
            commits = [commit for commit in commits if commit.id in inside]
    return Log(checkout.head, commits, more)


def details(directory: Path, commit_id: str) -> Details:
    checkout = Checkout.around(directory)
    with checkout.reading() as git:
        commit = commit_by_id(git, commit_id)
        message = git.run(*_LIST, "-1", "--format=%B", commit.id, first=MAX_MESSAGE_BYTES)
        sides = (commit.parent or checkout.empty_tree, commit.id, "--", ".")
        try:
            files = parse(git.items("diff-tree", "-r", *DIFF, *WITH_LINES, *sides))
        except GitFailed:  # a partial clone may have the names, but not the contents
            files = parse(git.items("diff-tree", "-r", *DIFF, *sides))
    return Details(commit, message.decode(errors="replace").strip(), sorted(files))


def commit_by_id(git: Command, commit_id: str) -> Commit:
    found = _commits(git, "--ignore-missing", "--no-walk", checked_id(commit_id))
    if not found or found[0].id != commit_id:  # a tag's id would lead to its commit
        raise NotFound("commit_not_found", "This repository has no such commit.")
    return found[0]


def _commits(git: Command, *walk: str) -> list[Commit]:
    lines = git.line(*_LIST, f"--format={'%x00'.join(_FIELDS)}", *walk)
    rows = (readable(line).split("\0") for line in lines.split("\n") if line)
    return [
        Commit(
            *(commit_id, parents.partition(" ")[0], _time(at)),
            *(author[:MAX_LINE_CHARS], subject[:MAX_LINE_CHARS]),
        )
        for commit_id, parents, at, author, subject in rows
    ]


def _time(digits: str) -> int:
    """git repeats whatever the commit says, which may be no date at all."""
    return int(digits) if re.fullmatch("[0-9]{1,12}", digits) else 0
