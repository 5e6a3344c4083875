"""What can be asked of a council. Each verb stores its step, and the driver takes it."""

import asyncio
from pathlib import Path

from conductor.auth.tokens import new_id
from conductor.council import prompts
from conductor.council.council import Council, Leftover, Message, Step
from conductor.council.councils import Councils
from conductor.council.driver import Driver
from conductor.council.seating import Seating, Surroundings
from conductor.council.shared import SharedBranch, free_path
from conductor.council.terms import Terms
from conductor.errors import ConductorError, Conflict
from conductor.hub.events import Events
from conductor.paths import abbreviate
from conductor.workspace import worktrees
from conductor.workspace.git import OwnersGit
from conductor.workspace.worktrees import Place


class Chair:
    def __init__(
        self, councils: Councils, seating: Seating, events: Events, data_dir: Path
    ) -> None:
        self.seating = seating
        self._councils = councils
        self._data_dir = data_dir
        self._driver = Driver(councils, seating, events, data_dir)
        self._founding = asyncio.Lock()  # so that no two choose the same path for their plans

    def carry_on(self) -> None:
        """With whatever an earlier server left under way."""
        self._driver.start()

    def close(self) -> None:
        self._driver.close()
        self._councils.close()

    async def start(
        self, terms: Terms, project: Path, key: str, convener_id: str | None, given: Surroundings
    ) -> Council:
        """Returns once its councillors are seated. If they cannot be, nothing is left of it."""
        await asyncio.to_thread(self.seating.check, terms, given)
        await asyncio.to_thread(prompts.read_charter, self._data_dir)
        place = await self.seating.worktrees.place_of(str(project), anywhere=True)
        async with self._founding:
            for council in self._councils:
                if (council.key, council.convener_id) == (key, convener_id):
                    return council
            council = await asyncio.to_thread(_found, terms, place, key, self._papers_in(place))
            council.convener_id = convener_id
            await self._councils.add(council)
            try:
                await self.seating.seat(council, given)
            except ConductorError:
                await self._councils.forget(council)
                await self.seating.clear(council)
                raise
        self._driver.wake(council)
        return council

    def _papers_in(self, place: Place) -> set[str]:
        open_ones = (c for c in self._councils if c.status != "accepted")
        return {p for c in open_ones if c.place.home == place.home for p in (c.plan, c.reviews)}

    async def inject(self, council: Council, message: Message) -> None:
        if not council.has_heard(message.key):
            council.inject(message)
        await self._councils.save(council)

    async def abort(self, council: Council) -> None:
        council.abort()
        await self._councils.save(council)
        await self.seating.dismiss(council)  # the driver is waiting for their turns
        await self._see_through(council, "stopping")

    async def resume(self, council: Council, rounds: int | None, budget_usd: float | None) -> None:
        council.resume(rounds, budget_usd)
        self._driver.wake(council)
        await self._councils.save(council)

    async def reject(self, council: Council, feedback: Message, *, resume: bool) -> None:
        if not council.has_heard(feedback.key):
            council.reject(feedback, resume=resume)
        await self._see_through(council, "rejecting")

    async def accept(self, council: Council) -> None:
        decided = council.status == "accepted" or council.step == "accepting"
        tip = "" if decided else await asyncio.to_thread(SharedBranch(council).tip)
        if council.step != "accepting":
            council.accept(tip)
        await self._see_through(council, "accepting")
        if council.status != "accepted":
            raise Conflict("not_accepted", f"Nothing was changed. {council.held}")

    async def remove(self, council: Council) -> list[Leftover]:
        """Forget it, and land nothing. Work that the owner's branch lacks stays."""
        council.require_at_rest()
        await self._councils.forget(council)
        return await self.seating.clear(council)

    async def _see_through(self, council: Council, step: Step) -> None:
        self._driver.wake(council)
        await self._councils.until(lambda: council.step != step)
        await self._councils.save(council)
        if council.failure:
            raise Conflict("council_failed", council.failure)


def _found(terms: Terms, place: Place, key: str, taken: set[str]) -> Council:
    """Blocks."""
    where = abbreviate(place.source)
    base, target = worktrees.starting_point(place.source)
    if not target:
        raise Conflict("no_branch", f"Check out a branch in {where}, for the council's work.")
    if OwnersGit(place.source).attempt("var", "GIT_COMMITTER_IDENT", fine=(0, 128))[0]:
        words = f"A council commits as you. Set git's user.name and user.email for {where}."
        raise Conflict("no_identity", words)
    council_id = new_id()
    plan, reviews = (
        free_path(place.source, place.below / name, council_id, taken)
        for name in ("plan.md", "reviews")
    )
    council = Council(council_id, key, terms, place, base, target, plan, reviews, terms.max_rounds)
    council.open_round()
    return council
