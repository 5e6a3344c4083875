"""Giving councillors their worktrees and sessions, and taking those away again."""

import asyncio
import shutil
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from conductor.agents import engines
from conductor.agents.catalog import Catalog
from conductor.background import all_to_their_end
from conductor.council.checkout import Checkout
from conductor.council.council import SHARED, Council, Leftover
from conductor.council.shared import SharedBranch
from conductor.council.terms import Councillor, Terms
from conductor.errors import ConductorError, Conflict
from conductor.hub.worktrees import Worktrees
from conductor.text import readable
from conductor.turns.asking import Asking
from conductor.turns.caps import Caps
from conductor.turns.headless import Commission
from conductor.turns.rows import Setup
from conductor.turns.session import HeadlessSession
from conductor.workspace.worktrees import Worktree


class Surroundings(NamedTuple):
    """Those of the command that starts a council. Only its sessions keep them."""

    env: dict[str, str] | None = None
    umask: int | None = None


@dataclass
class Seating:
    asking: Asking
    worktrees: Worktrees
    catalog: Catalog

    def session(self, council: Council, name: str) -> HeadlessSession | None:
        return self.asking.find(council.session_key(name))

    def worktree(self, council: Council, name: str) -> Worktree:
        planned = council.worktree(name)
        return self.worktrees.find(planned.id) or planned

    def check(self, terms: Terms, given: Surroundings) -> None:
        """Refuse a councillor that could never take a turn. Blocks."""
        facilities = self.asking.headless.facilities
        for councillor in terms.agents:
            engine, agent = (
                engines.load(councillor.engine),
                self.catalog.as_engine(councillor.engine),
            )
            try:
                Caps(engine, terms.options(councillor), facilities.settings.headless.prices).check()
            except ConductorError as error:
                raise type(error)(error.code, f"{councillor.name}: {error.message}") from None
            program = agent.argv[0]
            envs = (given.env or {}, facilities.preparer.environment(agent))
            if not any(shutil.which(program, path=env.get("PATH", "")) for env in envs):
                words = f"{councillor.name} needs {agent.title}, but {program} is not on PATH."
                raise Conflict("agent_missing", words)

    async def seat(self, council: Council, given: Surroundings) -> None:
        """See that each has a worktree and a running session."""
        await asyncio.to_thread(SharedBranch(council).provide)
        await all_to_their_end(self._provide(council, agent) for agent in council.agents)
        for agent in council.agents:
            await self.asking.engage(self._commission(council, agent, given))

    async def _provide(self, council: Council, agent: Councillor) -> None:
        await self.worktrees.provide(self.worktree(council, agent.name), council.place.below)

    def _commission(self, council: Council, agent: Councillor, given: Surroundings) -> Commission:
        key, options = council.session_key(agent.name), council.terms.options(agent)
        return Commission(
            agent.engine,
            agent.name,
            council.worktree(agent.name).path / council.place.below,
            Setup(origin="council", key=key, options=options),
            self.asking.sessions.find(council.convener_id or ""),
            numbered=True,
            env=given.env,
            umask=given.umask,
        )

    async def dismiss(self, council: Council) -> None:
        keys = (council.session_key(agent.name) for agent in council.agents)
        await asyncio.gather(*map(self.asking.dismiss, keys))

    async def clear(self, council: Council) -> list[Leftover]:
        """Stop them, and remove each worktree and branch that holds nothing but merged work."""
        await self.dismiss(council)
        names = [*(agent.name for agent in council.agents), SHARED]
        by_name = {name: self.worktree(council, name) for name in names}
        for worktree in by_name.values():
            with suppress(ConductorError):  # it is gone, or tidying will say what is wrong
                await asyncio.to_thread(lambda w: Checkout(w).unfilter(), worktree)
        kept = {w.id: why for w, why in (await self.worktrees.tidy([*by_name.values()])).kept}
        return [
            Leftover(name, w.branch, "" if name == SHARED else str(w.path), readable(kept[w.id]))
            for name, w in by_name.items()
            if w.id in kept
        ]
