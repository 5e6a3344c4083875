"""Watching the checkouts in which someone is at work, and making known what the trials find."""

import asyncio
import shutil
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from time import monotonic

from conductor.background import set_within, spawn
from conductor.commons.commons import Commons
from conductor.commons.members import Members
from conductor.commons.radar.conflicts import Occupants, Party
from conductor.commons.radar.herald import Herald
from conductor.commons.radar.pictures import Pictures
from conductor.commons.radar.station import Station
from conductor.commons.radar.telling import Teller
from conductor.hub.errands import Errands
from conductor.hub.events import Events
from conductor.hub.sessions import Sessions
from conductor.hub.worktrees import Worktrees
from conductor.paths import DataDir
from conductor.session.state import now
from conductor.workspace.squashes import Landed
from conductor.workspace.trials.survey import Findings, is_main

MAX_REST_S = 1  # after a sweep, for as long as that took
ROLL_CALL_S = 30  # an outside participant's time runs out unannounced
EARLY_ROLL_CALL_S = 1
ASKER_WAIT_S = 10


class Radar:
    def __init__(
        self,
        pictures: Pictures,
        commons: Commons,
        sessions: Sessions,
        worktrees: Worktrees,
        events: Events,
        data: DataDir,
    ) -> None:
        self.pictures = pictures
        # Each names, for a session, the files that are merged for it by other rules than git's.
        self.exemptions: list[Callable[[str], list[str]]] = []
        self._commons = commons
        self._herald = Herald(commons.repositories, sessions, events)
        self._worktrees = worktrees
        self._data = data
        self._copies = data.copies.resolve()  # a review's copy of a project is never to be merged
        self.teller = Teller(pictures, commons, sessions)
        self._sweeps = Errands(self._sweep)  # by repository
        self._stations: dict[str, Station] = {}
        self._occupants: dict[str, Occupants] = {}
        self._asked: dict[str, asyncio.Event] = {}  # each is set by the next sweep to begin
        self._stirred = asyncio.Event()
        self._calling: asyncio.Task[None] | None = None

    async def load(self) -> None:
        await self.pictures.load()
        await asyncio.to_thread(shutil.rmtree, self._data.trials, ignore_errors=True)

    def start(self, members: Members) -> None:
        self._calling = spawn(self._keep_the_roll(members))

    async def close(self) -> None:
        if self._calling:
            self._calling.cancel()
        self._sweeps.close()
        self.teller.close()
        stations, self._stations = self._stations, {}
        await asyncio.gather(*(station.close() for station in stations.values()))

    def on_commons(self) -> None:
        self._stirred.set()

    def on_landed(self) -> None:
        """The branch's move may have been seen before it was known for a squash."""
        for repo in self._stations:
            self._sweeps.start(repo)

    async def look(self, repo: str) -> bool:
        """Read all again, for an agent that has just saved. Returns whether that ended in time."""
        answered = self._asked.setdefault(repo, asyncio.Event())
        self._stirred.set()
        return await set_within(answered, ASKER_WAIT_S)

    # Who is where

    async def _keep_the_roll(self, members: Members) -> None:
        await members.joined()  # or else a restart would clear every conflict, and raise it again
        for picture in self.pictures:
            self._sweeps.start(picture.repo)
        while True:
            self._stirred.clear()
            # To take up a checkout is costly, and would slow the launch of the rest of its crew.
            early = self._worktrees.awaiting_siblings().difference(*self._occupants.values())
            self._call_the_roll(early)
            again_s = EARLY_ROLL_CALL_S if early else ROLL_CALL_S if self._stations else None
            await set_within(self._stirred, again_s)

    def _call_the_roll(self, early: set[Path]) -> None:
        live: dict[str, dict[Path, list[Party]]] = defaultdict(dict)
        for place, actors in self._commons.live_checkouts():
            root = Path(place.root)
            waits = root in early and place.repo not in self._asked
            if not (waits or root.is_relative_to(self._copies)):
                live[place.repo][root] = [Party(a.key, a.name, a.session_id) for a in actors]
        before, self._occupants = self._occupants, dict(live)
        for repo in {*before, *live, *self._asked}:
            if before.get(repo) != live.get(repo) or repo in self._asked:
                self._sweeps.start(repo)

    # Sweeping

    async def _sweep(self, repo: str) -> bool:
        began, occupants = monotonic(), self._occupants.get(repo, {})
        asked, picture = self._asked.pop(repo, None), self.pictures.of(repo)
        found = await self._survey(repo, list(occupants), afresh=asked is not None)
        self._drop_exempt(found, occupants)
        picture.update(found, occupants, now())
        if asked:
            asked.set()
        self._commons.announce()
        await self._herald.attend_to(picture)
        await self.pictures.save(picture)
        self.teller.attend_to(picture)
        await asyncio.sleep(min(monotonic() - began, MAX_REST_S))
        return False

    async def _survey(self, repo: str, roots: list[Path], *, afresh: bool) -> Findings:
        """A main checkout that is alone has nothing to conflict with, and costs no watch."""
        if not roots or (len(roots) == 1 and await asyncio.to_thread(is_main, roots[0])):
            if station := self._stations.pop(repo, None):
                await station.close()
            return Findings()
        if repo not in self._stations:
            self._stations[repo] = Station(self._data, repo, lambda: self._sweeps.start(repo))
            self._stirred.set()  # the roll is called by the clock from now on
        targets = {worktree.path: worktree.target for worktree in self._worktrees}
        bases = {root: targets.get(root, "") for root in roots}
        sources = {worktree.source for worktree in self._worktrees if worktree.path in bases}
        landers = (each for source in sources for each in self._worktrees.landed_in(source))
        landed = {Landed(each.landed, each.landed_as) for each in landers if each.landed}
        return await self._stations[repo].sweep(bases, landed, afresh=afresh)

    def _drop_exempt(self, found: Findings, occupants: Occupants) -> None:
        for pair, files in list(found.conflicts.items()):
            ids = [p.session_id for root in pair if root for p in occupants[root] if p.session_id]
            exempt = {path for ask in self.exemptions for each in ids for path in ask(each)}
            found.conflicts[pair] = [file for file in files if file.path not in exempt]
            if not found.conflicts[pair]:
                del found.conflicts[pair]
