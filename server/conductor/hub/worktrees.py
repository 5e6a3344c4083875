"""The worktrees that this server has made, for crews and for single sessions."""

import asyncio
import os
import re
import secrets
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import time
from typing import NamedTuple, TypeVar

from conductor.auth.tokens import new_id
from conductor.errors import ConductorError, Conflict, NotFound
from conductor.hub.changes import Changes
from conductor.hub.errands import Errands
from conductor.hub.launcher import Launcher
from conductor.hub.preparation import Order
from conductor.hub.sessions import Sessions
from conductor.session.session import Session
from conductor.session.terminal import TerminalSession
from conductor.session.typist.prompts import Verdict
from conductor.store import documents
from conductor.store.database import Database
from conductor.wording import some_of
from conductor.workspace import worktrees
from conductor.workspace.landing import Landing, Method, Preview
from conductor.workspace.roots import Roots
from conductor.workspace.worktrees import Worktree

MAX_CHECKING_OUT = min(os.cpu_count() or 1, 4)
COUNT_EVERY_S = 10
TIDIED_REMEMBERED = 1000
LANDINGS_REMEMBERED = 36  # of other worktrees, which may have merged this one's branch

T = TypeVar("T")

_TABLE = documents.table("worktrees")


class Kept(NamedTuple):
    worktree: Worktree
    reason: str


class Tidied(NamedTuple):
    removed: list[Worktree]
    kept: list[Kept]


def slug(name: str, otherwise: str) -> str:
    """Fit for an address, a directory and a branch."""
    letters = unicodedata.normalize("NFKD", name.lower()).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", letters))[:40].strip("-") or otherwise


class Worktrees:
    def __init__(
        self,
        database: Database,
        roots: Roots,
        sessions: Sessions,
        launcher: Launcher,
        changes: Changes,
    ) -> None:
        self._documents = documents.Documents(database, _TABLE, Worktree)
        self._roots = roots
        self._sessions = sessions
        self._launcher = launcher
        self._changes = changes
        self._all: dict[str, Worktree] = {}
        self._being_made: list[Worktree] = []  # or waiting their turn
        self._counting = Errands(self._count)
        self._checking_out = asyncio.Semaphore(MAX_CHECKING_OUT)
        self._changing = asyncio.Lock()  # one commit, landing or tidying at a time
        self.on_hand_back: list[Callable[[Session], None]] = []
        self.on_landed: list[Callable[[], None]] = []

    async def load(self) -> None:
        self._all = {worktree.id: worktree for worktree in await self._documents.load()}

    def close(self) -> None:
        self._counting.close()

    def find(self, worktree_id: str) -> Worktree | None:
        """Also one that is not yet made, or was tidied away."""
        return self._all.get(worktree_id)

    def existing(self, worktree_id: str) -> Worktree | None:
        worktree = self.find(worktree_id)
        return worktree if worktree and worktree.made_at else None

    def get(self, worktree_id: str) -> Worktree:
        if worktree := self.existing(worktree_id):
            return worktree
        raise NotFound("worktree_not_found", "There is no such worktree. It may have been tidied.")

    def among(self, worktree_ids: Iterable[str]) -> list[Worktree]:
        return [worktree for each in worktree_ids if (worktree := self.existing(each))]

    def __iter__(self) -> Iterator[Worktree]:
        return (worktree for worktree in self._all.values() if worktree.made_at)

    def of(self, session: Session) -> Worktree | None:
        cwd = "" if session.profile.kind == "hosted" else f"{session.profile.cwd}/"
        return next((worktree for worktree in self if cwd.startswith(f"{worktree.path}/")), None)

    def at_work_in(self, worktree: Worktree) -> list[Session]:
        inside = f"{worktree.path}/"
        return [s for s in self._sessions.running if f"{s.profile.cwd}/".startswith(inside)]

    # Making

    async def place_of(self, cwd: str, *, anywhere: bool) -> worktrees.Place:
        return await asyncio.to_thread(
            lambda: worktrees.place_of(self._roots.directory(cwd, anywhere=anywhere))
        )

    async def provide(self, worktree: Worktree, below: Path) -> bool:
        """See that it exists, with this directory in it. Returns whether it had to be made."""
        worktree = self._all.setdefault(worktree.id, worktree)
        missing = not (worktree.made_at and await asyncio.to_thread(worktree.path.exists))
        if missing:
            self._being_made.append(worktree)
            try:
                await self._make(worktree)
            finally:
                self._being_made.remove(worktree)
        with suppress(OSError):  # git has no empty directories. If this fails, the launch says so
            await asyncio.to_thread((worktree.path / below).mkdir, parents=True, exist_ok=True)
        return missing

    def awaiting_siblings(self) -> set[Path]:
        """The worktrees of each repository in which another is being made."""
        sources = {worktree.source for worktree in self._being_made}
        return {worktree.path for worktree in self if worktree.source in sources}

    async def _make(self, worktree: Worktree) -> None:
        async with self._checking_out:
            if not worktree.base:
                start = await asyncio.to_thread(worktrees.starting_point, worktree.source)
                worktree.base, worktree.target = start
            worktree.made_at = 0
            await self._save(worktree)
            await asyncio.to_thread(worktrees.make, worktree)
        worktree.made_at = time()
        await self._save(worktree)

    async def launch(self, order: Order) -> Session:
        """A session in a new worktree of its directory's repository."""
        agent = self._launcher.agent_for(order)
        place = await self.place_of(order.cwd or agent.cwd, anywhere=order.anywhere)
        name = f"{slug(order.name, agent.id)}-{secrets.token_hex(3)}"
        worktree = place.worktree(new_id(), name, f"conductor/{name}")
        try:
            await self.provide(worktree, place.below)
            cwd = str(worktree.path / place.below)
            return await self._launcher.launch(
                replace(order, name=order.name or name, cwd=cwd, anywhere=True)
            )
        except ConductorError:
            await self.tidy([worktree])
            raise

    def recount(self, *changed: Worktree) -> None:
        """Soon, and at most every COUNT_EVERY_S."""
        for worktree in changed:
            self._counting.start(worktree.id)

    async def _count(self, worktree_id: str) -> bool:
        with suppress(ConductorError):  # it may have been removed by hand
            worktree = self.get(worktree_id)
            async with self._checking_out:
                lines = await asyncio.to_thread(worktrees.count_lines, worktree)
            if lines != (worktree.added, worktree.removed):
                worktree.added, worktree.removed = lines
                await self._save(worktree)
        await asyncio.sleep(COUNT_EVERY_S)
        return False

    # Landing

    async def preview(self, worktree: Worktree) -> Preview:
        return await self._with(worktree, Landing.preview)

    async def commit(self, worktree: Worktree, message: str) -> None:
        async with self._changing:
            await self._with(worktree, lambda landing: landing.commit(message))
        self.recount(worktree)

    async def land(self, worktree: Worktree, method: Method, message: str, seen_tip: str) -> str:
        """Returns the commit that it made."""
        async with self._changing:
            landing = await self._with(worktree, lambda landing: landing)
            earlier = worktree.squashing
            if method == "squash":  # git finishes it if we are killed, but keeps no note of the tip
                worktree.squashing = landing.tip, landing.onto
                await self._save(worktree)
            try:
                made = await asyncio.to_thread(landing.land, method, message, seen_tip)
            except Conflict:  # after anything else, git may yet finish it
                worktree.squashing = earlier
                await self._save(worktree)
                raise
            worktree.landed, worktree.landed_as, worktree.squashing = landing.tip, made, None
            await self._save(worktree)
        for listener in self.on_landed:
            listener()
        return worktree.landed_as

    def landed_in(self, source: Path) -> list[Worktree]:
        """The newest that have, or may have. Some may have been tidied away since."""
        related = (each for each in self._all.values() if each.source == source)
        return [each for each in related if each.landed or each.squashing][-LANDINGS_REMEMBERED:]

    async def hand_back(self, worktree: Worktree, by: str) -> Verdict:
        """Ask its agent to resolve the conflicts."""
        target, conflicts = await self._with(worktree, lambda it: (it.target, it.conflicts()))
        if not conflicts:
            raise Conflict("no_conflict", f"It merges into {target} without a conflict.")
        terminals = (s for s in self.at_work_in(worktree) if isinstance(s, TerminalSession))
        if not (agents := [s for s in terminals if not s.agent.is_plain]):  # a shell would run it
            raise Conflict("session_ended", "No agent is running in it. Resume its session first.")
        prompt = (
            f"Your branch conflicts with {target} in: {some_of(conflicts)}. Merge {target} into "
            "it, resolve every conflict so that the work of both sides is kept, and commit."
        )
        verdict = await agents[0].minder.submit(prompt, by, automatic=True)
        for listener in self.on_hand_back:
            listener(agents[0])
        return verdict

    async def tidy(self, candidates: list[Worktree]) -> Tidied:
        tidied = Tidied([], [])
        async with self._changing:
            for worktree in candidates:
                try:
                    if running := self.at_work_in(worktree):
                        raise Conflict("in_use", f"{running[0].profile.name} is running in it.")
                    if offshoots := [each.branch for each in self if each.source == worktree.path]:
                        words = f"Other worktrees land in it. Tidy {some_of(offshoots)} first."
                        raise Conflict("in_use", words)
                    await self._with(worktree, Landing.tidy)
                except ConductorError as error:
                    tidied.kept.append(Kept(worktree, error.message))
                else:
                    worktree.made_at, worktree.base = 0, ""
                    await self._save(worktree)
                    tidied.removed.append(worktree)
            await self._forget_long_tidied()
        return tidied

    async def _forget_long_tidied(self) -> None:
        gone = [each for each in self._all.values() if not (each.made_at or each.base)]
        for worktree in gone[:-TIDIED_REMEMBERED]:
            await self._documents.delete(worktree.id)
            self._all.pop(worktree.id, None)

    async def _with(self, worktree: Worktree, action: Callable[[Landing], T]) -> T:
        as_now = [replace(other) for other in (worktree, *self.landed_in(worktree.source))]
        return await asyncio.to_thread(lambda: action(Landing(worktree, as_now)))

    async def _save(self, worktree: Worktree) -> None:
        await self._documents.put(worktree.id, worktree)
        self._changes.announce()
