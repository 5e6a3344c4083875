"""A working directory against HEAD, whether its changes are staged or not."""

import os
import stat
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from conductor.errors import ConductorError, Forbidden
from conductor.workspace.files.policy import Policy
from conductor.workspace.repository.changes import DIFF, MAX_LISTED, WITH_LINES, Change, parse
from conductor.workspace.repository.checkout import MAX_COUNTED_BYTES, Checkout, NoRepository
from conductor.workspace.repository.running import Command, GitFailed, GitStuck

MAX_COMPARED_BYTES = 64 * 1024 * 1024  # a larger file has changed if its size or its time has
MAX_UNTRACKED_BYTES = 32 * 1024 * 1024  # read in all, to count lines

_FEW = 32  # paths, which git matches sooner than it looks at every file again
_SNIFFED_BYTES = 8000  # as in git, a NUL among these makes a file binary


@dataclass(frozen=True, eq=False)
class Status:
    """With the files that a viewer may not be shown."""

    files: Sequence[Change] = ()  # all of them: the tracked ones first, and then by path
    branch: str = ""
    base: str = ""
    note: str = ""
    failure: GitFailed | None = None  # why there is no list

    @property
    def repository(self) -> bool:
        return not isinstance(self.failure, NoRepository)


def read(policy: Policy) -> Status:
    """Of the policy's root. The policy only decides which untracked files are opened."""
    try:
        checkout = Checkout.around(policy.root)
        with checkout.reading(index=True) as git, ThreadPoolExecutor(1) as beside:
            others = beside.submit(_others, git, policy)
            files = _joined(_tracked(git, checkout.head or checkout.empty_tree), others.result())
        return Status(files, checkout.branch(), checkout.head, _note(checkout))
    except GitFailed as failure:
        return Status(failure=failure)


def _note(checkout: Checkout) -> str:
    notes = [
        (what := checkout.under_way()) and f"{what} is under way.",
        not checkout.head and "There is no commit yet.",
        checkout.directory != checkout.top and "Only this folder of the repository is listed.",
    ]
    return " ".join(note for note in notes if note)


def _joined(tracked: list[Change], others: list[Change]) -> list[Change]:
    by_path, untracked = {change.path: change for change in tracked}, []
    for other in others:
        if other.status == "U":
            by_path[other.path] = by_path.get(other.path, other)._replace(status="U")
        elif other.path in by_path:  # as after `git rm --cached`
            by_path[other.path] = Change(other.path, "M")
        else:
            untracked.append(other)
    return [*sorted(by_path.values()), *untracked]


def _tracked(git: Command, base: str) -> list[Change]:
    """The first look opens no file. It finds those that the second must keep away from."""
    if not (suspects := parse(git.items("diff-index", *DIFF, base, "--", "."))):
        return []
    unread = [c for c in suspects if c.status != "D" and not _comparable(git.directory / c.path)]
    paths = [f":(literal){c.path}" for c in suspects] if len(suspects) <= _FEW else ["."]
    paths += (f":(exclude,literal){change.path}" for change in unread)
    for _ in range(2):  # a file may go while it is read
        try:
            return [*unread, *parse(git.items("diff", *DIFF, *WITH_LINES, base, "--", *paths))]
        except GitStuck:
            raise
        except GitFailed:
            continue
    return suspects  # as in a partial clone that lacks an old version


def _comparable(path: Path) -> bool:
    try:
        facts = path.lstat()
    except OSError:
        return True  # it has just gone, as git will see
    if stat.S_ISREG(facts.st_mode):
        return facts.st_size <= MAX_COMPARED_BYTES
    return stat.S_ISLNK(facts.st_mode) or stat.S_ISDIR(facts.st_mode)


def _others(git: Command, policy: Policy) -> list[Change]:
    """The untracked files, and those in conflict."""
    conflicts, untracked = [], []
    for item in git.items("ls-files", "-z", "-t", "--unmerged", "--others", "--exclude-standard"):
        if not item.startswith("? "):
            conflicts.append(Change(item.split("\t", 1)[1], "U"))
        elif item.endswith("/"):  # a repository of its own
            untracked.append(Change(item[2:-1], "A", kind="submodule"))
        else:
            untracked.append(Change(item[2:], "A"))
    counted = {}
    with suppress(Forbidden):  # while the policy opens nothing at all
        counted = {change.path: change for change in _counted(policy, untracked[:MAX_LISTED])}
    return [*conflicts, *(counted.get(change.path, change) for change in untracked)]


def _counted(policy: Policy, untracked: list[Change]) -> Iterator[Change]:
    """Those whose lines could be counted."""
    survey, room = policy.survey(), MAX_UNTRACKED_BYTES
    for above, changes in groupby(untracked, lambda change: change.path.rpartition("/")[0]):
        with suppress(ConductorError), policy.open_folder(above, survey) as folder:
            for change in changes:
                name = change.path.rpartition("/")[2]
                with suppress(ConductorError, OSError):
                    facts = os.lstat(name, dir_fd=folder.fd)
                    if stat.S_ISLNK(facts.st_mode):
                        yield change._replace(added=1, removed=0, kind="link")
                    elif facts.st_size <= min(MAX_COUNTED_BYTES, room):
                        with policy.open_in(folder, name, survey) as opened:
                            data = os.read(opened.fd, facts.st_size)
                        room -= len(data)
                        if b"\0" not in data[:_SNIFFED_BYTES]:
                            yield change._replace(added=_lines(data), removed=0)


def _lines(data: bytes) -> int:
    return data.count(b"\n") + (data[-1:] not in (b"", b"\n"))
