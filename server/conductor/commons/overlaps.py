"""Whose claims and edits an area runs into, and how much that matters. No I/O."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, islice
from typing import Literal, NamedTuple

from conductor.commons.areas import Area, Index
from conductor.commons.board import Board, Claim, Edit, Participant

Level = Literal["hard", "soft", "elsewhere", "stale"]

LEVELS: tuple[Level, ...] = ("hard", "soft", "elsewhere", "stale")  # the gravest first
CONFLICTS: tuple[Level, ...] = ("hard", "soft")
MAX_PAIRS = 200


class Mark(NamedTuple):
    """A claim or an edit, with whose it is and where."""

    participant: Participant
    checkout: str
    what: Claim | Edit
    in_force: bool

    @property
    def root(self) -> str:
        return self.participant.presences[self.checkout].root

    def level(self, checkout: str) -> Level:
        """For someone in that checkout, or in an unknown one if it is empty."""
        if not self.in_force:
            return "stale"
        anywhere = isinstance(self.what, Claim) and self.what.anywhere
        if checkout and checkout != self.checkout and not anywhere:
            return "elsewhere"
        return "hard" if isinstance(self.what, Claim) else "soft"


class Overlap(NamedTuple):
    area: Area  # what was asked about
    level: Level
    mark: Mark


class Pair(NamedTuple):
    level: Level
    claim: Mark
    other: Mark


def claims(board: Board, now: datetime) -> list[Mark]:
    found = []
    for participant, checkout, presence in board.holdings():
        live = bool(board.whereabouts(participant, now))
        found += [
            Mark(participant, checkout, claim, live and now < claim.expires_at)
            for claim in presence.claims
        ]
    return found


def edits(board: Board, now: datetime) -> list[Mark]:
    """The recent ones of those who are still there."""
    since = now - board.repository.span("recent_activity_seconds")
    return [
        Mark(participant, checkout, edit, in_force=True)
        for participant, checkout, presence in board.holdings()
        if board.whereabouts(participant, now)
        for edit in presence.edits.values()
        if edit.at > since
    ]


def of_areas(
    board: Board, areas: list[Area], asker: str | None, checkout: str, now: datetime
) -> list[Overlap]:
    """The gravest first. `asker` is the key of the participant whose own marks do not count."""
    marks = [m for m in claims(board, now) + edits(board, now) if m.participant.key != asker]
    index = _indexed(marks) if len(areas) > 1 else None
    found = []
    for area in areas:
        met = index.overlapping(area) if index else (m for m in marks if m.what.area.overlaps(area))
        found += _telling([Overlap(area, mark.level(checkout), mark) for mark in met])
    return sorted(found, key=lambda overlap: LEVELS.index(overlap.level))


def among_participants(board: Board, now: datetime) -> list[Pair]:
    """Each claim in force with the others' claims and edits that it overlaps, gravest first.

    It stops at one more than MAX_PAIRS, and looks for conflicts first, so none is crowded out.
    """
    held = [mark for mark in claims(board, now) if mark.in_force]
    marks = held + edits(board, now)
    apart = (pair for pair in _pairs(held, marks) if pair.level not in CONFLICTS)
    pairs = islice(chain(_conflicting(held, marks), apart), MAX_PAIRS + 1)
    return sorted(pairs, key=lambda pair: LEVELS.index(pair.level))


def _conflicting(held: list[Mark], marks: list[Mark]) -> Iterator[Pair]:
    for where in dict.fromkeys(map(_holds_in, held)):
        near = [mark for mark in marks if mark.level(where) in CONFLICTS]
        yield from _pairs([claim for claim in held if _holds_in(claim) == where], near)


def _holds_in(claim: Mark) -> str:
    """Its checkout, or none in particular."""
    return "" if claim.level("another") == "hard" else claim.checkout


def _pairs(held: list[Mark], marks: list[Mark]) -> Iterator[Pair]:
    index = _indexed(marks)
    for claim in held:
        own, area, where = claim.participant, claim.what.area, _holds_in(claim)
        met = (mark for mark in index.overlapping(area) if mark.participant is not own)
        for _, level, mark in _telling([Overlap(area, mark.level(where), mark) for mark in met]):
            if isinstance(mark.what, Edit) or own.key < mark.participant.key:  # each pair once
                yield Pair(level, claim, mark)


def _indexed(marks: Iterable[Mark]) -> Index[Mark]:
    return Index((mark.what.area, mark) for mark in marks)


def _telling(overlaps: list[Overlap]) -> list[Overlap]:
    """Of one participant's edits only the latest, and none if it has a claim that says as much."""
    kept, latest = [], {}
    for overlap in sorted(overlaps, key=lambda overlap: overlap.mark.what.at):
        if isinstance(overlap.mark.what, Claim):
            kept.append(overlap)
        else:
            latest[overlap.mark.participant.key, overlap.mark.checkout] = overlap
    claimed = {(o.mark.participant.key, o.mark.checkout) for o in kept if o.mark.in_force}
    return kept + [overlap for whose, overlap in latest.items() if whose not in claimed]
