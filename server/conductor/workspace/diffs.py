"""A diff as files and lines, cut to what a page can show. These calls block."""

from collections.abc import Mapping
from typing import NamedTuple

from conductor.text import readable
from conductor.workspace.git import Git

MAX_FILES = 300
MAX_FILE_LINES = 1000  # changed ones; a file with more is listed without them
MAX_LINES = 4000
MAX_LINE_CHARS = 500

_DIFF = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "-O/dev/null")


class FileDiff(NamedTuple):
    path: str
    added: int
    removed: int
    binary: bool
    lines: list[str]  # each begins with "@", "+", "-", " " or "\"


class Diff(NamedTuple):
    files: list[FileDiff]
    total_files: int
    added: int
    removed: int


NOTHING = Diff([], 0, 0, 0)


def between(repository: Git, revisions: str, env: Mapping[str, str] | None = None) -> Diff:
    env = {**(env or {}), "GIT_LITERAL_PATHSPECS": "1"}
    files = []
    for row in repository.run(*_DIFF, "--numstat", "-z", revisions, "--", env=env).split("\0")[:-1]:
        added, removed, path = row.split("\t", 2)
        counts = (0, 0) if added == "-" else (int(added), int(removed))
        files.append(FileDiff(path, *counts, added == "-", []))

    shown, room = [], MAX_LINES
    for file in files[:MAX_FILES]:
        if 0 < (size := file.added + file.removed) <= min(MAX_FILE_LINES, room):
            shown.append(file)
            room -= size
    if shown:
        paths = {file.path for file in shown}
        patch = repository.run(*_DIFF, "--submodule=short", revisions, "--", *paths, env=env)
        folders = tuple(f"{path}/" for path in paths)  # a path also matches all below it
        patched = (file for file in files if file.path in paths or file.path.startswith(folders))
        for file, lines in zip(patched, _hunks(readable(patch)), strict=False):
            file.lines.extend(lines if file.path in paths else ())
    return Diff(
        [file._replace(path=readable(file.path)) for file in files[:MAX_FILES]],
        len(files),
        sum(file.added for file in files),
        sum(file.removed for file in files),
    )


def _hunks(patch: str) -> list[list[str]]:
    """Of each file. One whose type has changed comes as two patches with the same heading."""
    files: dict[str, list[str]] = {}
    lines: list[str] = []
    in_hunk = False
    for line in patch.split("\n"):
        if line.startswith("diff --git "):
            lines, in_hunk = files.setdefault(line, []), False
        elif in_hunk := in_hunk or line.startswith("@@"):
            lines.append(line.removesuffix("\r")[:MAX_LINE_CHARS] or " ")
    return list(files.values())
