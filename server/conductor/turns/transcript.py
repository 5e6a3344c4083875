"""A headless session's transcript: on disk, in the running turn, and on its way to viewers."""

import asyncio
import logging
from collections.abc import Iterable
from itertools import islice

from conductor import patterns, protocol
from conductor.agents.engines.reader import Entry
from conductor.errors import Invalid, is_disk_full
from conductor.protocol import SNAPSHOT_PREFIX
from conductor.session.audience import Audience
from conductor.session.outbox import Phase, output_frames
from conductor.session.state import State
from conductor.session.viewer import Viewer
from conductor.turns import wording
from conductor.turns.folder import HeadlessFolder

FULL_ENTRIES = 500
TILE_ENTRIES = 40
ENTRIES_A_FRAME = 10
MAX_HIT_CHARS = 400

log = logging.getLogger(__name__)


class Transcript:
    def __init__(self, folder: HeadlessFolder, audience: Audience, state: State) -> None:
        self._folder = folder
        self._audience = audience
        self._state = state
        self.live: list[Entry] = []  # of the running turn
        self._finished = 0  # how many of those will not change again
        self._turns_kept = 0

    # Writing

    def show(self, turn: int, entries: list[Entry], *, last_is_open: bool = False) -> None:
        """The running turn as it now stands. Entries are only ever added, or grow at the end."""
        news = entries[self._finished :]
        for index, entry in enumerate(news, self._finished):
            entry.turn, entry.index = turn, index
        self.live, self._finished = entries, len(entries) - last_is_open
        if self._audience and news:
            drawn = _entry_frames(news)
            printed = [*output_frames(wording.for_terminal(news[: len(news) - last_is_open]))]
            for viewer in self._audience:
                for frame in drawn if viewer.transcript else printed:
                    viewer.outbox.put(frame)
                viewer.wake.set()

    def start_over(self) -> None:
        """The running turn's entries so far are void."""
        if self.live:
            self.live, self._finished = [], 0
            for viewer in self._audience:
                viewer.refresh(full=viewer.scrollback)

    async def keep(self, *, insist: bool) -> None:
        """The running turn is over. With `insist`, a full disk raises, for another try."""
        try:
            await asyncio.to_thread(self._folder.append, self.live)
        except OSError as error:  # the result itself is stored elsewhere
            if insist and is_disk_full(error):
                raise
            log.error("Cannot add to the transcript in %s: %s", self._folder.path, error)
        self.live, self._finished = [], 0
        self._turns_kept += 1

    # Reading

    async def latest(self, count: int) -> list[Entry]:
        """As it stands when this returns."""
        while True:
            turns_kept = self._turns_kept
            past = await asyncio.to_thread(self._folder.latest, count)
            if turns_kept == self._turns_kept:
                return [*reversed([*_newest_first(self.live, reversed(past))])][-count:]

    async def of_turn(self, number: int) -> list[Entry]:
        """Of one that is over."""
        entries = (entry for entry in self._folder.newest_first() if entry.turn == number)
        return (await asyncio.to_thread(lambda: list(entries)))[::-1]

    async def grep(self, pattern: str, limit: int) -> list[tuple[Entry, str]]:
        """The newest hits, oldest first, each with the text around its match."""
        try:
            patterns.compiled(pattern := f"(?im){pattern}")
        except ValueError as error:
            cause = str(error).replace("(?im)", "")
            raise Invalid("bad_pattern", f"The pattern {cause}.") from None
        entries = _newest_first(list(self.live), self._folder.newest_first())
        hits = ((e, found) for e in entries if (found := _around(pattern, e)) is not None)
        return (await asyncio.to_thread(lambda: list(islice(hits, limit))))[::-1]

    async def repaint(self, viewer: Viewer) -> None:
        viewer.outbox.phase = Phase.WAITING
        entries = await self.latest(FULL_ENTRIES if viewer.scrollback else TILE_ENTRIES)
        size = self._state.size._asdict()
        head = protocol.control("snapshot", full=viewer.scrollback, **size, by="", viewer="")
        if viewer.transcript:
            frames = _entry_frames(entries)
        else:
            settled = entries[: len(entries) - (len(self.live) - self._finished)]
            frames = [*output_frames(SNAPSHOT_PREFIX + wording.for_terminal(settled))]
        viewer.outbox.put_snapshot([head, *frames])


def _newest_first(live: list[Entry], past: Iterable[Entry]) -> Iterable[Entry]:
    """For a moment a turn is both, or again after a restart."""
    yield from reversed(live)
    yield from (entry for entry in past if not live or entry.turn != live[0].turn)


def _around(pattern: str, entry: Entry) -> str | None:
    text = f"{entry.title} {entry.text}" if entry.kind in ("tool", "end") else entry.text
    if not (match := patterns.search(pattern, text)):
        return None
    start = max(0, min(match.start() - MAX_HIT_CHARS // 4, len(text) - MAX_HIT_CHARS))
    cut_short = start + MAX_HIT_CHARS < len(text)
    return "…" * bool(start) + text[start : start + MAX_HIT_CHARS] + "…" * cut_short


def _entry_frames(entries: list[Entry]) -> list[bytes]:
    told = [vars(entry) | {"text": wording.shown(entry)} for entry in entries]
    return [
        protocol.control("transcript", entries=told[start : start + ENTRIES_A_FRAME])
        for start in range(0, len(told), ENTRIES_A_FRAME)
    ]
