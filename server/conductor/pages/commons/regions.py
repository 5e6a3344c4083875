"""The live parts of the Commons pages."""

import asyncio
from collections.abc import Mapping
from functools import lru_cache
from time import time
from typing import NamedTuple

from conductor.commons import overlaps
from conductor.commons.activity import Entry, has_words
from conductor.commons.board import Board, Claim, Participant
from conductor.commons.commons import Commons
from conductor.commons.overlaps import MAX_PAIRS, Level, Mark
from conductor.commons.pads.pads import Pads
from conductor.commons.pads.rows import Pad
from conductor.commons.repositories import Repository
from conductor.errors import NotFound
from conductor.pages.commons.markdown import rendered
from conductor.pages.view import Drawing, View
from conductor.session.state import now

PAGES = ("commons", "repository", "pad")
FRESH_S = 10  # ages grow and claims expire unannounced
GLIMPSED = {"claims": 30, "scratchpads": 5, "facts": 6, "activity": 10}  # on the overview
LISTED = {"claims": 1000, "scratchpads": 200, "facts": 500, "activity": 200}  # on their own tabs
OVERLAPS_UNFOLDED = 6
REVISIONS_LISTED = 100
TEXTS_KEPT = 4

_rendered = lru_cache(TEXTS_KEPT)(rendered)


class Summary(NamedTuple):
    repository: Repository
    participants: list[Participant]
    claims: int
    overlaps: list[Level]  # the gravest first
    latest: Entry | None


class Company(NamedTuple):
    """A pad, with who uses it, and for what."""

    pad: Pad
    attached: list[Participant]
    claims: list[Mark]
    activity: list[Entry]


class CommonsRegions:
    def __init__(self, commons: Commons, pads: Pads) -> None:
        self._commons = commons
        self._pads = pads
        self._known: dict[str, list[Drawing]] = {}  # by view, since the last change
        self._period = 0.0
        commons.on_change.append(self._forget)

    async def of(self, view: View) -> list[Drawing]:
        """Pages are updated whenever any session stirs, and a commons changes far less often."""
        if view.page not in PAGES:
            return []
        if self._period != (period := time() // FRESH_S):
            self._period, self._known = period, {}
        known, key = self._known, view.model_dump_json()
        if key not in known:
            contexts, basis = await self._contexts(view), object()
            known[key] = [Drawing(name, context, basis) for name, context in contexts.items()]
        return known[key]

    def _forget(self) -> None:
        self._known = {}

    async def _contexts(self, view: View) -> Mapping[str, Mapping[str, object]]:
        """By the name of each region."""
        if view.page == "commons":
            return {"repositories": {"summaries": await self._summaries(), "most": MAX_PAIRS}}
        try:
            board = self._commons.board(view.repo)
            return await (self._of_pad if view.page == "pad" else self._of_board)(view, board)
        except NotFound:
            return {"commons-header": {"repository": None}}

    async def _summaries(self) -> list[Summary]:
        """The busiest first."""
        summaries = []
        for board in self._commons.boards:
            latest = next(iter(await self._commons.activity.find(board.repository.id, 1)), None)
            claims = sum(mark.in_force for mark in overlaps.claims(board, now()))
            levels = [pair.level for pair in overlaps.among_participants(board, now())]
            summaries.append(Summary(board.repository, board.live(now()), claims, levels, latest))
        return sorted(summaries, key=lambda s: (-len(s.participants), s.repository.name.casefold()))

    async def _of_board(self, view: View, board: Board) -> dict[str, dict[str, object]]:
        limits = GLIMPSED if view.tab == "overview" else LISTED
        contexts: dict[str, dict[str, object]] = {
            f"commons-{part}": {"limit": limit, part: await self._list(part, view, board, limit)}
            for part, limit in limits.items()
            if view.tab in ("overview", part)
        }
        live = {someone.key: someone for someone in board.live(now())}
        if view.tab == "overview":
            pairs = overlaps.among_participants(board, now())
            contexts["commons-overlaps"] = {
                "pairs": pairs,
                "limit": OVERLAPS_UNFOLDED,
                "most": MAX_PAIRS,
            }
            contexts["commons-participants"] = {"board": board, "now": now()}
        contexts["commons-header"] = {"pad": None}
        common = {"repository": board.repository, "participants": live}
        return {name: common | context for name, context in contexts.items()}

    async def _list(self, part: str, view: View, board: Board, limit: int) -> object:
        """With at least one more than the limit, if there are more."""
        repo, words = board.repository.id, view.words
        if part == "scratchpads":
            pads = await self._pads.find(repo, view.state, limit + 1, words)
            claims = overlaps.claims(board, now())
            return [await self._company(pad, claims, entries=1) for pad in pads]
        if part == "facts":
            return await self._commons.facts.find(repo, words=words, retired=True)
        if part == "activity":
            return await self._commons.activity.find(repo, limit + 1, words=words)
        claims = [mark for mark in overlaps.claims(board, now()) if _is_about(mark, words)]
        return sorted(claims, key=lambda mark: (not mark.in_force, mark.what.area.text))

    async def _of_pad(self, view: View, board: Board) -> dict[str, dict[str, object]]:
        pad = await self._pads.get(board.repository.id, view.pad)
        contexts: dict[str, dict[str, object]] = {}
        if view.tab == "read":
            html = await asyncio.to_thread(_rendered, await self._pads.body(pad))
            company = await self._company(pad, overlaps.claims(board, now()), GLIMPSED["activity"])
            contexts = {
                "pad-text": {"html": html},
                "pad-company": {"company": company, "limit": GLIMPSED["claims"]},
            }
        elif view.tab == "history":
            newest = view.revision + REVISIONS_LISTED // 2
            revisions = await self._pads.history(pad, REVISIONS_LISTED + 1, newest)
            listed, older = revisions[:REVISIONS_LISTED], revisions[REVISIONS_LISTED:]
            contexts = {"pad-revisions": {"revisions": listed, "has_older": bool(older)}}
        live = {someone.key: someone for someone in board.live(now())}
        common = {"repository": board.repository, "participants": live, "pad": pad}
        return {name: common | own for name, own in {**contexts, "commons-header": {}}.items()}

    async def _company(self, pad: Pad, claims: list[Mark], entries: int) -> Company:
        own = [
            m for m in claims if m.in_force and isinstance(m.what, Claim) and m.what.pad == pad.id
        ]
        activity = await self._commons.activity.find(pad.repo, entries, pad=pad.id)
        return Company(pad, self._pads.attached(pad), own, activity)


def _is_about(mark: Mark, words: str) -> bool:
    reason = mark.what.reason if isinstance(mark.what, Claim) else ""
    return has_words(words, mark.what.area.text, mark.participant.name, reason)
