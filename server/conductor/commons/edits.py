"""Before and after an edit: warning its maker once, and noting what was done."""

from datetime import timedelta
from typing import NamedTuple

from conductor.commons import overlaps
from conductor.commons.areas import Area, Index
from conductor.commons.board import Board, Claim, Participant
from conductor.commons.commons import Commons
from conductor.commons.overlaps import Overlap
from conductor.commons.visit import Visit
from conductor.session.state import now
from conductor.wording import ago, shortened

SAME_EDIT = timedelta(seconds=30)  # a hook, a file event and git may each tell of it
MAX_WARNINGS = 5  # at one edit
MAX_QUOTE_CHARS = 300


class Touch(NamedTuple):
    kind: str
    area: Area
    guessed: bool = False  # git saw it, and cannot say whose it is


class Edits:
    def __init__(self, commons: Commons) -> None:
        self._commons = commons

    async def warn(self, visit: Visit, areas: list[Area]) -> list[str]:
        """What a participant who is about to edit these has not been told yet."""
        participant = self._commons.attend(visit)
        news = self._news(visit, participant, areas)
        await self._commons.store(participant)
        return [_warning(overlap, "are about to edit") for overlap in news.values()]

    async def hear(self, visit: Visit, touches: list[Touch]) -> None:
        """An agent that has no hook to be warned by finds a notice instead."""
        commons, board = self._commons, self._commons.board(visit.place.repo)
        touches = _its_own(board, visit, touches)
        participant = commons.attend(visit)
        known, entries = participant.presences[visit.place.checkout].edits, []
        for kind, area, guessed in touches:
            last = known.get(area.text)
            undone = last and (last.kind == "delete") != (kind == "delete")
            if not last or undone or last.guessed > guessed or last.at + SAME_EDIT < now():
                entries.append(entry := commons.entry(visit, kind, area=area))
                entry.guessed = guessed
        named = [touch.area for touch in touches if not touch.guessed]
        for key, overlap in self._news(visit, participant, named).items():
            participant.keep_notice(key, _warning(overlap, "have edited"))
        await commons.store(participant, *entries)

    def _news(self, visit: Visit, reader: Participant, areas: list[Area]) -> dict[str, Overlap]:
        board = self._commons.board(visit.place.repo)
        news: dict[str, Overlap] = {}
        for overlap in overlaps.of_areas(board, areas, reader.key, visit.place.checkout, now()):
            what, theirs = overlap.mark.what, overlap.mark.participant.key
            key = what.id if isinstance(what, Claim) else f"{theirs}:{overlap.area.text}"
            matters = overlap.level == "soft" or (isinstance(what, Claim) and overlap.mark.in_force)
            if matters and len(news) < MAX_WARNINGS and reader.is_news(key):
                news[key] = overlap
        return news


def _its_own(board: Board, visit: Visit, touches: list[Touch]) -> list[Touch]:
    """Git shows each session in a checkout every change there, so another's mark outweighs it."""
    if not any(touch.guessed for touch in touches):
        return touches
    theirs = Index(
        (mark.what.area, mark)
        for mark in overlaps.claims(board, now()) + overlaps.edits(board, now())
        if mark.participant.key != visit.key and mark.checkout == visit.place.checkout
        if mark.in_force
    )
    return [t for t in touches if not (t.guessed and any(theirs.overlapping(t.area)))]


def _warning(overlap: Overlap, verb: str) -> str:
    """Others' words are quoted, so that a model does not take them for its instructions."""
    other, what = overlap.mark.participant, overlap.mark.what
    age = ago((now() - what.at).total_seconds())
    words = f"Conductor commons: you {verb} {overlap.area.text}, which {other.name} "
    if isinstance(what, Claim):
        words += f"claimed {age} (as {what.glob})."
        words += f' Its reason: "{shortened(what.reason, MAX_QUOTE_CHARS)}".' if what.reason else ""
    else:
        words += f"worked on {age}."
    words += f' Its task: "{shortened(other.task, MAX_QUOTE_CHARS)}".' if other.task else ""
    if overlap.level == "elsewhere":
        return f"{words} It is in another worktree, so go on; the two may collide when merged."
    return f"{words} Nothing blocks you, but keep out of its way or tell your user."
