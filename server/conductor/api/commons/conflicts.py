"""What the conflict radar sees."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from conductor.api.bodies import Answer
from conductor.api.commons.answers import Noticed
from conductor.api.commons.visiting import Visiting
from conductor.commons.radar.conflicts import Conflict, Side
from conductor.commons.radar.radar import Radar
from conductor.serving.parts import TheCommons, part
from conductor.workspace.trials.merges import ConflictedFile, Kind

BEHIND = "The trials are still running, so the latest edits may be missing. Ask again."

router = APIRouter()


class PartyAnswer(Answer):
    key: str
    name: str
    session_id: str | None


class SideAnswer(Answer):
    name: str = Field(description="Its participants' names, or else its branch.")
    root: Path | None = Field(description="Its checkout. A base branch has none.")
    branch: str
    participants: list[PartyAnswer]

    @classmethod
    def of(cls, side: Side) -> "SideAnswer":
        participants = [PartyAnswer(**vars(party)) for party in side.parties]
        return cls(name=side.name, root=side.root, branch=side.branch, participants=participants)


class HunkAnswer(Answer):
    line: int = Field(description="In the merged file, if `ours` is taken in the earlier hunks.")
    ours: list[str]
    theirs: list[str]
    cut: bool = Field(description="A side has more lines than are given.")


class ConflictedFileAnswer(Answer):
    path: str
    kind: Kind = Field(description="Where it has two parts, the first is what `ours` did.")
    hunks: list[HunkAnswer]
    more_hunks: int

    @classmethod
    def of(cls, file: ConflictedFile) -> "ConflictedFileAnswer":
        hunks = [HunkAnswer(**vars(hunk)) for hunk in file.hunks]
        return cls(path=file.path, kind=file.kind, hunks=hunks, more_hunks=file.more_hunks)


class ConflictAnswer(Answer):
    id: str
    since: datetime
    yours: bool = Field(description="The caller's checkout is one of its sides.")
    ours: SideAnswer
    theirs: SideAnswer
    files: list[ConflictedFileAnswer]

    @classmethod
    def of(cls, conflict: Conflict, here: Path | None) -> "ConflictAnswer":
        return cls(
            id=conflict.id,
            since=conflict.since,
            yours=here is not None and here in conflict.pair,
            ours=SideAnswer.of(conflict.ours),
            theirs=SideAnswer.of(conflict.theirs),
            files=[ConflictedFileAnswer.of(file) for file in conflict.files],
        )


class BlindSpot(Answer):
    root: Path | None = Field(description="None if it is of the whole repository.")
    reason: str


class Conflicts(Noticed):
    conflicts: list[ConflictAnswer] = Field(description="The caller's come first.")
    root: Path | None = Field(description="The caller's checkout.")
    watched: list[Path] = Field(description="The checkouts that are being trial-merged.")
    blind_spots: list[BlindSpot]


@router.get("/conflicts")
async def conflicts(
    visit: Visiting, commons: TheCommons, radar: Annotated[Radar, part(Radar)]
) -> Conflicts:
    """What would conflict if the live checkouts were merged now, uncommitted work included."""
    current, picture = await radar.look(visit.place.repo), radar.pictures.of(visit.place.repo)
    notes = [*picture.notes.items(), *([] if current else [(None, BEHIND)])]
    here = Path(visit.place.root) if visit.place.checkout else None
    answers = [ConflictAnswer.of(conflict, here) for conflict in picture.open]
    return Conflicts(
        conflicts=sorted(answers, key=lambda answer: not answer.yours),
        root=here,
        watched=picture.watched,
        blind_spots=[BlindSpot(root=root, reason=note) for root, note in notes],
        notices=await commons.take_notices(visit),
    )
