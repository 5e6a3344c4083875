"""The trial merges of one repository. A sweep repeats only those that a change may have altered."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import NamedTuple, TypeVar

from conductor.text import readable
from conductor.workspace.git import inherited_environment
from conductor.workspace.repository.checkout import Checkout
from conductor.workspace.repository.running import Command, GitFailed
from conductor.workspace.squashes import Landed
from conductor.workspace.trials.clones import Clone
from conductor.workspace.trials.followed import Followed
from conductor.workspace.trials.judging import Judge, Work
from conductor.workspace.trials.merges import ConflictedFile
from conductor.workspace.trials.store import Store
from conductor.workspace.trials.watching import close_all

OLDEST_GIT = (2, 38)  # with `merge-tree --write-tree`

T = TypeVar("T")


class Pair(NamedTuple):
    ours: Path
    theirs: Path | None  # None for the base


class Branches(NamedTuple):
    own: str
    base: str


@dataclass
class Findings:
    conflicts: dict[Pair, list[ConflictedFile]] = field(default_factory=dict)
    undecided: set[Pair] = field(default_factory=set)  # nothing can be said of these for now
    branches: dict[Path, Branches] = field(default_factory=dict)  # of each that is still there
    notes: dict[Path | None, str] = field(default_factory=dict)  # None: of the whole repository


class _Entrant(NamedTuple):
    work: Work
    clone: Clone


def is_main(root: Path) -> bool:
    """Such a checkout is its own base, so it can conflict only with another."""
    with suppress(GitFailed):
        return (root / ".git").is_dir() or (it := Checkout.around(root)).git_dir == it.common_dir
    return False


class Survey:
    """For one thread at a time, but for `stop`."""

    def __init__(self, store: Store, on_change: Callable[[], None]) -> None:
        """`on_change` is called from any thread, when another sweep is due."""
        self._store = store
        self._tell = on_change
        self._followed: dict[Path, Followed] = {}
        self._clones: dict[Path, Clone] = {}  # by git directory
        self._judge = Judge()
        self._git_will_do = False
        self._stopped = False

    def sweep(
        self, bases: Mapping[Path, str], landed: Set[Landed] = frozenset(), *, afresh: bool = False
    ) -> Findings:
        """Of these checkouts, each with its base branch, or none for its main checkout's.

        With `afresh` it reads everything again, since a watch takes a moment to speak.
        """
        if afresh:
            self._doubt()
        if landed != self._judge.landed:
            self._judge = Judge(landed)
        roots = sorted(bases)
        pairs = [Pair(*both) for both in combinations(roots, 2)] + [Pair(r, None) for r in roots]
        try:
            self._require_git()
            self._follow(roots)
            return self._find(pairs, bases)
        except (GitFailed, OSError) as failure:
            self._doubt()
            return Findings(undecided=set(pairs), notes={None: str(failure)})

    def stop(self) -> None:
        """Cut a sweep short."""
        self._stopped = True

    def close(self) -> None:
        close_all([each.watch for each in self._followed.values()])
        close_all([clone.watch for clone in self._clones.values()])
        self._store.empty()

    # Keeping up

    def _require_git(self) -> None:
        if not self._git_will_do:
            version = Command(Path("/"), inherited_environment()).line("version")
            if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
                oldest = ".".join(map(str, OLDEST_GIT))
                raise GitFailed(f"Trial merges need git {oldest} or later, and this is {version}.")
            self._git_will_do = True

    def _follow(self, roots: list[Path]) -> None:
        close_all([self._followed.pop(root).watch for root in self._followed.keys() - roots])
        for root in roots - self._followed.keys():
            self._followed[root] = Followed(root, self._tell)
        moved = {home for home, clone in self._clones.items() if clone.moved or clone.watch.failure}
        for home in moved:
            self._clones[home].moved = False
        for followed in self._followed.values():
            if followed.checkout and followed.checkout.common_dir in moved:
                followed.check_refs()
        self._take_snapshots()

        homes = {f.checkout.common_dir: f.checkout for f in self._followed.values() if f.checkout}
        gone = self._clones.keys() - homes
        close_all([self._clones.pop(home).watch for home in gone])
        if gone or self._store.full:  # a snapshot may lean on the objects of any clone
            self._store.empty()
            self._doubt()
            self._take_snapshots()
        for home, checkout in homes.items():
            if home not in self._clones:
                self._clones[home] = Clone(checkout, self._tell)
                moved.add(home)
            self._clones[home].checkout = checkout
            if home in moved:
                self._clones[home].refresh()

    def _doubt(self) -> None:
        for followed in self._followed.values():
            followed.stale = True
        for clone in self._clones.values():
            clone.moved = True

    def _take_snapshots(self) -> None:
        for followed in self._until_stopped(self._followed.values()):
            followed.refresh(self._store)

    def _until_stopped(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            if self._stopped:
                raise GitFailed("The sweep was stopped.")
            yield item

    # Merging

    def _find(self, pairs: list[Pair], bases: Mapping[Path, str]) -> Findings:
        followed = self._followed
        found = Findings(notes={root: each.note for root, each in followed.items() if each.note})
        for clone in self._clones.values():
            if failure := clone.watch.failure:
                found.notes[None] = f"Moves of its branches go unnoticed: {failure}."
        unsettled = {root for root, each in followed.items() if each.snapshot.unsettled}
        found.undecided = {pair for pair in pairs if unsettled.intersection(pair)}

        entrants = {}
        for root, each in followed.items():
            if each.checkout and (home := self._clones.get(each.checkout.common_dir)):
                base, tip = home.base(bases[root])
                found.branches[root] = Branches(readable(each.branch), readable(base))
                if each.snapshot.commit:
                    entrants[root] = _Entrant(Work(each.snapshot.commit, tip), home)
        self._judge.next_round()
        if ready := [pair for pair in pairs if all(root in entrants for root in pair if root)]:
            with entrants[ready[0].ours].clone.checkout.drafting(self._store.objects) as git:
                for pair in self._until_stopped(ready):
                    self._try(git, pair, entrants, found)
        return found

    def _try(
        self, git: Command, pair: Pair, entrants: Mapping[Path, _Entrant], found: Findings
    ) -> None:
        try:
            if files := self._merge(git, *(entrants[root] for root in pair if root)):
                found.conflicts[pair] = files
        except GitFailed as failure:  # as when a partial clone lacks an old version
            found.undecided.add(pair)
            found.notes.setdefault(pair.ours, f"A trial merge could not be made: {failure.message}")

    def _merge(
        self, git: Command, one: _Entrant, other: _Entrant | None = None
    ) -> list[ConflictedFile]:
        if not other:
            return self._judge.against_base(git, one.work)
        if one.clone is other.clone:
            return self._judge.between(git, one.work, other.work)
        # The work of two clones meets in their origin, so that is the base of both.
        base = self._judge.newer(git, one.clone.origin(), other.clone.origin())
        return self._judge.between(git, Work(one.work.commit, base), Work(other.work.commit, base))
