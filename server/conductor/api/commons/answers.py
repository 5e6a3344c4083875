"""Participants, claims, overlaps, facts and activity as JSON."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from conductor.api.bodies import Answer
from conductor.commons.activity import Entry
from conductor.commons.board import Board, Claim, Participant
from conductor.commons.facts import Fact
from conductor.commons.overlaps import CONFLICTS, Level, Mark, Overlap
from conductor.session.state import now

MAX_OVERLAPS = 500  # in one answer


def _age(at: datetime) -> int:
    return int((now() - at).total_seconds())


class Noticed(Answer):
    notices: list[str] = Field(default=[], description="What the caller is told, this once.")


class Someone(Answer):
    key: str
    name: str
    harness: str
    session_id: str | None = Field(description="If it is one of this server's sessions.")
    task: str

    @classmethod
    def of(cls, participant: Participant) -> "Someone":
        return cls(**vars(participant))


class Where(Answer):
    checkout: str
    root: str
    pad: int | None


class ParticipantAnswer(Someone):
    checkouts: list[Where]
    ambiguous: bool
    seen_at: datetime
    age_seconds: int

    @classmethod
    def on(cls, board: Board, participant: Participant) -> "ParticipantAnswer":
        checkouts = [
            Where(checkout=checkout, **vars(participant.presences[checkout]))
            for checkout in board.whereabouts(participant, now())
        ]
        return cls(
            **vars(participant),
            checkouts=checkouts,
            ambiguous=len(checkouts) > 1,
            seen_at=participant.seen_at,
            age_seconds=_age(participant.seen_at),
        )


class MarkAnswer(Answer):
    """A claim, or a piece of recent work."""

    kind: str = Field(description="`claim`, or a kind of activity.")
    area: str = Field(description="A glob or a path, from the top of the checkout.")
    level: Level = Field(description="What it is to the caller.")
    participant: Someone
    reason: str
    checkout: str
    root: str
    at: datetime
    age_seconds: int
    expires_at: datetime | None = None
    ttl_seconds: int | None = None
    pad: int | None = None

    @classmethod
    def of(cls, mark: Mark, checkout: str) -> "MarkAnswer":
        what = mark.what
        answer = cls(
            kind="claim" if isinstance(what, Claim) else what.kind,
            area=what.area.text,
            level=mark.level(checkout),
            participant=Someone.of(mark.participant),
            reason=what.reason if isinstance(what, Claim) else what.summary,
            checkout=mark.checkout,
            root=mark.root,
            at=what.at,
            age_seconds=_age(what.at),
        )
        if isinstance(what, Claim):
            answer.expires_at, answer.pad = what.expires_at, what.pad
            answer.ttl_seconds = int(what.ttl.total_seconds())
        return answer


class OverlapAnswer(MarkAnswer):
    path: str = Field(description="What was asked about.")


class Verdict(Noticed):
    level: Level | Literal["clear"] = Field(description="That of the gravest overlap.")
    conflict: bool
    paths: list[str]
    overlaps: list[OverlapAnswer]
    omitted: int = Field(description=f"How many overlaps there are beyond {MAX_OVERLAPS}.")

    @classmethod
    def of(cls, paths: list[str], found: list[Overlap], checkout: str) -> "Verdict":
        return cls(
            level=found[0].level if found else "clear",
            conflict=bool(found) and found[0].level in CONFLICTS,
            paths=paths,
            overlaps=[
                OverlapAnswer(path=overlap.area.text, **vars(MarkAnswer.of(overlap.mark, checkout)))
                for overlap in found[:MAX_OVERLAPS]
            ],
            omitted=len(found[MAX_OVERLAPS:]),
        )


class FactAnswer(Answer):
    id: int
    text: str
    by: str
    pinned: bool
    path: str
    tags: list[str]
    at: datetime
    age_seconds: int
    supersedes: int | None
    superseded_by: int | None
    forgotten_at: datetime | None
    forgotten_by: str
    forgotten_reason: str

    @classmethod
    def of(cls, fact: Fact) -> "FactAnswer":
        return cls(**fact.model_dump(), age_seconds=_age(fact.at))


class EntryAnswer(Answer):
    id: int
    kind: str
    key: str
    name: str
    checkout: str
    path: str
    summary: str
    pad: int | None
    guessed: bool = Field(description="Git saw the change, and cannot say who made it.")
    at: datetime
    age_seconds: int

    @classmethod
    def of(cls, entry: Entry) -> "EntryAnswer":
        return cls(**entry.model_dump(), age_seconds=_age(entry.at))
