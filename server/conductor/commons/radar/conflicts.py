"""One repository's conflicts, from when each is found until it is forgotten. No I/O, no clock."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from conductor.commons.places import short_hash
from conductor.workspace.trials.merges import ConflictedFile, Kind
from conductor.workspace.trials.survey import Findings, Pair

# A conflict that comes back unchanged so soon, as after `git stash pop`, is news to no agent.
REMEMBERED = timedelta(minutes=30)

Stage = Literal["noticed", "typing", "told"]


@dataclass(frozen=True)
class Party:
    key: str
    name: str
    session_id: str | None = None


Occupants = Mapping[Path, list[Party]]  # of each live checkout


@dataclass(frozen=True)
class Side:
    root: Path | None  # None for a base, which is only a branch
    branch: str
    parties: list[Party] = field(default_factory=list)

    @property
    def name(self) -> str:
        return ", ".join(party.name for party in self.parties) or self.branch

    def has(self, key: str) -> bool:
        return any(party.key == key for party in self.parties)


@dataclass
class Conflict:
    ours: Side
    theirs: Side
    since: datetime
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    kinds: dict[str, Kind] = field(default_factory=dict)  # by path
    digest: str = ""  # of its hunks, which are not stored
    cleared_at: datetime | None = None
    resolved: bool = False  # it was cleared by a clean merge, and not because a side has gone
    stages: dict[str, Stage] = field(default_factory=dict)  # of the telling, by participant
    heralded: list[str] = field(default_factory=list)  # the subjects that have had its event

    def __post_init__(self) -> None:
        self.files = [ConflictedFile(path, kind) for path, kind in self.kinds.items()]

    @property
    def pair(self) -> Pair:
        assert self.ours.root
        return Pair(self.ours.root, self.theirs.root)

    @property
    def paths(self) -> list[str]:
        return list(self.kinds)

    @property
    def parties(self) -> list[Party]:
        return self.ours.parties + self.theirs.parties

    def concerns(self, key: str) -> bool:
        return not self.cleared_at and (self.ours.has(key) or self.theirs.has(key))

    def other_side(self, key: str) -> Side:
        return self.theirs if self.ours.has(key) else self.ours

    def take(self, files: list[ConflictedFile]) -> None:
        self.files, self.digest = files, _digest(files)
        self.kinds = {file.path: file.kind for file in files}


@dataclass
class Picture:
    repo: str
    conflicts: list[Conflict] = field(default_factory=list)  # with those lately cleared

    def __post_init__(self) -> None:
        self.watched: list[Path] = []
        self.notes: dict[Path | None, str] = {}  # on what cannot be seen; None for everywhere

    @property
    def open(self) -> list[Conflict]:
        return [conflict for conflict in self.conflicts if not conflict.cleared_at]

    def update(self, found: Findings, occupants: Occupants, now: datetime) -> None:
        self.watched, self.notes = list(found.branches), found.notes
        self.conflicts = [c for c in self.conflicts if now < (c.cleared_at or now) + REMEMBERED]
        lasting = {}
        for conflict in self.open:
            pair = conflict.pair
            if any(file.path in conflict.kinds for file in found.conflicts.get(pair, [])):
                lasting[pair] = conflict
            elif pair not in found.undecided:
                conflict.cleared_at = now
                conflict.resolved = all(root in found.branches for root in pair if root)
        for pair, files in found.conflicts.items():
            ours, theirs = _sides(pair, found, occupants)
            if not (known := lasting.get(pair) or self._remembered(pair, files)):
                self.conflicts.append(known := Conflict(ours, theirs, now))
            known.ours, known.theirs, known.cleared_at = ours, theirs, None
            known.take(files)

    def _remembered(self, pair: Pair, files: list[ConflictedFile]) -> Conflict | None:
        digest = _digest(files)
        return next((c for c in self.conflicts if (c.pair, c.digest) == (pair, digest)), None)


def _sides(pair: Pair, found: Findings, occupants: Occupants) -> tuple[Side, Side]:
    def at(root: Path) -> Side:
        return Side(root, found.branches[root].own, occupants[root])

    base = Side(None, found.branches[pair.ours].base)
    return at(pair.ours), at(pair.theirs) if pair.theirs else base


def _digest(files: list[ConflictedFile]) -> str:
    return short_hash(ascii([(f.path, [(h.ours, h.theirs) for h in f.hunks]) for f in files]))
