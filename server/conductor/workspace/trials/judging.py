"""Whose conflict it is: of a checkout with its base, or of two checkouts with each other."""

from collections.abc import Callable, Set
from typing import Generic, NamedTuple, TypeVar

from conductor.workspace.repository.running import Command
from conductor.workspace.squashes import NOBODY, Landed, as_merged
from conductor.workspace.trials import merges
from conductor.workspace.trials.merges import ConflictedFile

T = TypeVar("T")


class Work(NamedTuple):
    commit: str  # a snapshot
    base: str  # the tip of the branch that it is meant for; empty if there is none


class Answers(Generic[T]):
    """To one question about two commits. Those that a whole round did not need are forgotten."""

    def __init__(self, ask: Callable[[Command, str, str], T]) -> None:
        self._ask = ask
        self._earlier: dict[tuple[str, str], T] = {}
        self._current: dict[tuple[str, str], T] = {}

    def __call__(self, git: Command, one: str, other: str) -> T:
        if (key := (one, other)) not in self._current:
            known = key in self._earlier
            self._current[key] = self._earlier[key] if known else self._ask(git, one, other)
        return self._current[key]

    def next_round(self) -> None:
        self._earlier, self._current = self._current, {}


class Judge:
    def __init__(self, landed: Set[Landed] = frozenset()) -> None:
        """Of these landings, each squash counts as a merge, as it does for Land."""
        self.landed = landed
        self._merged = Answers(self._conflicts)
        self._merge_base = Answers(self._shared)

    def next_round(self) -> None:
        self._merged.next_round()
        self._merge_base.next_round()

    def against_base(self, git: Command, work: Work) -> list[ConflictedFile]:
        if self._fork(git, work.commit, work.base) in ("", work.commit, work.base):
            return []
        return self._merged(git, work.commit, work.base)

    def between(self, git: Command, one: Work, other: Work) -> list[ConflictedFile]:
        """Without the files in which one conflicts with what the other has from a base.

        Otherwise a conflict with the base would be blamed on every checkout that is up to date.
        """
        forks = self._fork(git, *one), self._fork(git, *other)
        if one.base == other.base and (forks[0] == one.commit or forks[1] == other.commit):
            return []  # it has no work of its own
        if not (files := self._merged(git, one.commit, other.commit)) or forks[0] == forks[1]:
            return files
        inherited = [
            (one.commit, self._fork(git, other.commit, one.base)),
            (other.commit, self._fork(git, one.commit, other.base)),
            forks,
        ]
        theirs = {file.path for pair in inherited if all(pair) for file in self._merged(git, *pair)}
        return [file for file in files if file.path not in theirs]

    def newer(self, git: Command, one: str, other: str) -> str:
        """Of two tips of one branch, either of which may be empty."""
        return other if not one or self._fork(git, one, other) == one else one

    def _fork(self, git: Command, commit: str, base: str) -> str:
        """Empty if they have nothing in common."""
        return base if base in ("", commit) else self._merge_base(git, commit, base)

    def _shared(self, git: Command, commit: str, base: str) -> str:
        return git.line("merge-base", commit, self._as_merged(git, base, commit))

    def _conflicts(self, git: Command, one: str, other: str) -> list[ConflictedFile]:
        sides = self._as_merged(git, one, other), self._as_merged(git, other, one)
        return merges.conflicts(git, *sides)

    def _as_merged(self, git: Command, ours: str, theirs: str) -> str:
        return as_merged(git._replace(env={**git.env, **NOBODY}).line, ours, theirs, self.landed)
