"""Changed files: reading them from git's diff, and what one policy shows of them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from conductor.workspace.files.policy import Policy

MAX_LISTED = 2000
MAX_LISTED_CHARS = 150_000  # of their paths, so that a list fits in one of a trunk's messages

Letter = Literal["M", "A", "D", "R", "U"]
Kind = Literal["file", "link", "submodule"]

# A submodule has a configuration of its own, so git must not look inside one.
DIFF = ("-z", "--raw", "--relative", "--ignore-submodules=dirty")
WITH_LINES = ("--numstat", "--find-renames")

_LETTERS: dict[str, Letter] = {"A": "A", "D": "D", "R": "R", "U": "U"}
_KINDS: dict[str, Kind] = {"120000": "link", "160000": "submodule"}
_NO_MODE = "000000"


class Change(NamedTuple):
    path: str
    status: Letter
    added: int | None = None  # None if its lines were not counted
    removed: int | None = None
    source: str | None = None  # its name before a rename
    kind: Kind = "file"


class Listing(NamedTuple):
    files: list[Change]  # the first of them
    total: int
    added: int
    removed: int


def kind_of(mode: str) -> Kind:
    return _KINDS.get(mode, "file")


def parse(items: Iterable[str]) -> list[Change]:
    """The output of DIFF, in which the counts of WITH_LINES may follow all the names."""
    changes: dict[str, Change] = {}
    for item in (rest := iter(items)):
        if item.startswith(":"):
            change = _named(item, rest)
            changes[change.path] = change
            continue
        added, removed, path = item.split("\t", 2)
        if not path:
            _source, path = next(rest), next(rest)
        if added != "-":
            changes[path] = changes[path]._replace(added=int(added), removed=int(removed))
    return list(changes.values())


def _named(head: str, rest: Iterator[str]) -> Change:
    old_mode, new_mode, _old_id, _new_id, status = head[1:].split(" ")
    source = next(rest) if status[0] == "R" else None
    kind = kind_of(old_mode if new_mode == _NO_MODE else new_mode)
    return Change(next(rest), _LETTERS.get(status[0], "M"), source=source, kind=kind)


def listing(changes: Sequence[Change], policy: Policy) -> Listing:
    names = [name for change in changes for name in (change.path, change.source) if name]
    shown = policy.shown(names)
    files = [seen for change in changes if (seen := _as_shown(change, shown))]
    return Listing(
        list(_first(files)),
        len(files),
        sum(file.added or 0 for file in files),
        sum(file.removed or 0 for file in files),
    )


def _as_shown(change: Change, shown: set[str]) -> Change | None:
    """Of a rename with one end hidden, only the other is left, without lines that compare them."""
    if change.source and change.source not in shown:
        change = Change(change.path, "A", kind=change.kind)
    if change.path in shown:
        return change
    return Change(change.source, "D", kind=change.kind) if change.source else None


def _first(files: list[Change]) -> Iterator[Change]:
    room = MAX_LISTED_CHARS
    for file in files[:MAX_LISTED]:
        if (room := room - len(file.path) - len(file.source or "")) >= 0:
            yield file
