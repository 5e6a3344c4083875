"""What merging two commits would leave in conflict: the files, and their hunks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import Literal

from conductor.text import readable
from conductor.workspace.diffs import MAX_LINE_CHARS
from conductor.workspace.repository.running import Command, GitFailed
from conductor.workspace.trials.snapshots import MAX_FILE_BYTES

MAX_FILES_WITH_HUNKS = 10
MAX_HUNKS = 5  # of one file
MAX_HUNK_LINES = 30  # of each side

# Where a kind has two parts, the first is what "ours" did.
Kind = Literal[
    "content", "add/add", "modify/delete", "delete/modify", "binary", "rename", "file/directory",
    "submodule", "other",
]  # fmt: skip

# A word in git's own name for a conflict. Of several for one file, the first here says most.
_KINDS: dict[str, Kind] = {
    "rename": "rename",
    "directory": "file/directory",
    "submodule": "submodule",
    "binary": "binary",
    "modify/delete": "modify/delete",
    "contents": "content",
}
_BASE, _OURS = "1", "2"  # stages


@dataclass(frozen=True)
class Hunk:
    line: int  # where it begins in the merged file, if our side of earlier hunks is taken
    ours: list[str]
    theirs: list[str]
    cut: bool = False


@dataclass(frozen=True)
class ConflictedFile:
    path: str
    kind: Kind
    hunks: list[Hunk] = field(default_factory=list)
    more_hunks: int = 0


def conflicts(git: Command, ours: str, theirs: str) -> list[ConflictedFile]:
    """By path. Histories with nothing in common are never to be merged, so they have none."""
    try:
        said = git.items("merge-tree", "--write-tree", "-z", ours, theirs, fine=(0, 1))
    except GitFailed as failure:
        if "unrelated histories" in failure.said:
            return []
        raise
    if not said:  # it exits with 1 for a missing commit too
        raise GitFailed("git merge-tree failed.")
    tree, items = said[0], iter(said[1:])
    stages: dict[str, set[str]] = {}
    for entry in takewhile(bool, items):
        facts, _, path = entry.partition("\t")
        stages.setdefault(path, set()).add(facts[-1])

    files, room = [], MAX_FILES_WITH_HUNKS
    for path, names in sorted(_named_conflicts(items).items()):
        kind, hunks = _kind(names, stages.get(path, set())), []
        if kind in ("content", "add/add") and (room := room - 1) >= 0:
            merged = git.run("cat-file", "blob", f"{tree}:{path}", first=MAX_FILE_BYTES)
            hunks = list(hunks_in(merged.decode("utf-8-sig", errors="replace"), ours, theirs))
        shown = re.sub(f"~({ours}|{theirs})$", "", path)  # as git moves a file out of the way
        more = max(len(hunks) - MAX_HUNKS, 0)
        files.append(ConflictedFile(readable(shown), kind, hunks[:MAX_HUNKS], more))
    return files


def _named_conflicts(messages: Iterator[str]) -> dict[str, str]:
    """Each message is a count, that many paths, a fixed name and a sentence."""
    found: dict[str, str] = {}
    for count in takewhile(str.isdigit, messages):  # advice on submodules may follow
        path, *_, name, _sentence = islice(messages, int(count) + 2)
        if name.startswith("CONFLICT"):
            found[path] = found.get(path, "") + name
    return found


def _kind(names: str, stages: set[str]) -> Kind:
    kind: Kind = next((named for word, named in _KINDS.items() if word in names), "other")
    if kind == "content" and _BASE not in stages:
        return "add/add"
    return "delete/modify" if kind == "modify/delete" and _OURS not in stages else kind


def hunks_in(merged: str, ours: str, theirs: str) -> Iterator[Hunk]:
    """The markers bear the commits' ids, so none that the file itself holds is taken for one."""
    lines = (line.removesuffix("\r") for line in merged.split("\n"))
    opening, number = re.compile(f"(<+) {ours}"), 1
    for line in lines:
        if not (marker := opening.match(line)):
            number += 1
            continue
        width = len(marker[1])
        left, right = _until(lines, f"={{{width}}}$"), _until(lines, f">{{{width}}} {theirs}")
        cut = max(len(left), len(right)) > MAX_HUNK_LINES
        yield Hunk(number, _shown(left), _shown(right), cut)
        number += len(left)


def _until(lines: Iterator[str], marker: str) -> list[str]:
    pattern = re.compile(marker)
    return list(takewhile(lambda line: not pattern.match(line), lines))


def _shown(lines: list[str]) -> list[str]:
    return [line[:MAX_LINE_CHARS] for line in lines[:MAX_HUNK_LINES]]
