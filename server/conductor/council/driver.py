"""Moving councils on: it takes the step that is due, stores what came of it, and looks again."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

from conductor.background import all_to_their_end
from conductor.council import news, prompts
from conductor.council.checkout import Checkout
from conductor.council.council import SHARED, Council, Step
from conductor.council.councils import Councils
from conductor.council.seating import Seating, Surroundings
from conductor.council.shared import SharedBranch
from conductor.council.terms import Councillor
from conductor.errors import ConductorError, Conflict, Unavailable
from conductor.hub.errands import Errands
from conductor.hub.events import Events
from conductor.text import readable
from conductor.turns.asking import Reply
from conductor.turns.rows import Turn


class Driver:
    def __init__(
        self, councils: Councils, seating: Seating, events: Events, data_dir: Path
    ) -> None:
        self._councils = councils
        self._seating = seating
        self._worktrees = seating.worktrees
        self._events = events
        self._data_dir = data_dir
        self._advancing = Errands(self._advance)
        self._steps: dict[Step, Callable[[Council], Awaitable[None]]] = {
            "preparing": self._prepare,
            "working": self._work,
            "merging": self._merge,
            "stopping": self._stop,
            "rejecting": self._reject,
            "accepting": self._accept,
        }

    def start(self) -> None:
        """Once the sessions have been adopted. Before that, a missing one would be made anew."""
        for council in self._councils:
            if council.step:
                self.wake(council)

    def close(self) -> None:
        self._advancing.close()

    def wake(self, council: Council) -> None:
        self._advancing.start(council.id)

    async def _advance(self, council_id: str) -> bool:
        if not (council := self._councils.find(council_id)):
            return False
        await self._councils.save(council)
        if not (step := council.step):
            return False
        before = council.status
        try:
            await self._steps[step](council)
        except ConductorError as error:
            if isinstance(error, Unavailable) and error.code not in ("git_failed", "launch_failed"):
                raise  # the database, or a server that stops: the step is taken again
            council.give_up(step, readable(error.message))
        except OSError as error:  # such as a full disk
            council.give_up(step, readable(f"{error}."))
        is_over = not council.running and council.step != "stopping"
        if is_over and (council.status != before or step == "stopping"):
            await news.tell_standing(council, self._events)
        return True

    # A round

    async def _prepare(self, council: Council) -> None:
        await self._unaccept(council)
        await self._seating.seat(council, Surroundings())
        shared = council.worktree(SHARED).branch
        for name, part in council.round.parts.items():
            checkout = await self._checkout(council, name)
            part.notice = await asyncio.to_thread(checkout.catch_up, shared)
        council.advance("preparing", "working")

    async def _work(self, council: Council) -> None:
        charter = await asyncio.to_thread(prompts.read_charter, self._data_dir)
        due = (agent for agent in council.agents if not council.round.parts[agent.name].reply)
        await all_to_their_end(self._hear(council, agent, charter) for agent in due)
        council.advance("working", "merging")

    async def _hear(self, council: Council, agent: Councillor, charter: str) -> None:
        current, terms = council.round, council.terms
        reply = Reply("failed", "Its session was removed.")
        if session := self._seating.session(council, agent.name):
            turn = Turn(
                key=f"round:{current.number}",
                by="Council",
                message=prompts.for_round(council, agent, charter),
                options=terms.limits,
            )
            reply = await self._seating.asking.ask(session, turn, terms.agent_timeout_ms / 1000)
        current.parts[agent.name].hear(reply)
        await self._councils.save(council)

    async def _merge(self, council: Council) -> None:
        """In the order of their seats. A turn that broke off keeps its work for the next."""
        for name, part in council.round.parts.items():
            if part.finished and not (part.merged or part.setback) and council.running:
                try:
                    await self._merge_one(council, name)
                    part.merged = True
                except Conflict as error:
                    part.setback = readable(error.message)
                await self._councils.save(council)
        if council.running:
            await self._publish(council)
            news.tell_votes(council, self._seating)
        council.close_round()

    async def _merge_one(self, council: Council, name: str) -> None:
        work = f"{name}'s {'plan' if council.round.planning else 'work'}"
        checkout, number = await self._checkout(council, name), council.round.number
        tip = await asyncio.to_thread(checkout.commit, f"Commit {work} of round {number}")
        await asyncio.to_thread(SharedBranch(council).merge, tip, f"Merge {work} of round {number}")
        self._worktrees.recount(self._seating.worktree(council, name))

    async def _checkout(self, council: Council, name: str) -> Checkout:
        return await asyncio.to_thread(Checkout, self._seating.worktree(council, name))

    # The owner's branch

    async def _publish(self, council: Council) -> None:
        """If the owner's checkout can take it now. The council goes on either way."""
        if not council.terms.hold:
            try:
                await self._land(council, f"Merge round {council.round.number}")
                council.held = ""
            except Conflict as obstacle:
                council.held = readable(obstacle.message)

    async def _land(self, council: Council, subject: str) -> None:
        shared = council.worktree(SHARED)
        if await asyncio.to_thread(SharedBranch(council).is_landed):
            return
        try:
            await self._worktrees.land(shared, "merge", f"{subject} of council {council.id}", "")
        except Conflict as error:
            remedy = f" Merge {shared.branch} yourself." if error.code == "conflict" else ""
            raise Conflict(error.code, error.message + remedy) from None

    # Endings

    async def _stop(self, council: Council) -> None:
        await self._seating.dismiss(council)
        council.advance("stopping", None)

    async def _reject(self, council: Council) -> None:
        await self._unaccept(council)
        await asyncio.to_thread(SharedBranch(council).record_rejection, council.messages[-1].text)
        await self._publish(council)
        council.finish_rejecting()

    async def _accept(self, council: Council) -> None:
        if council.status != "accepted":
            try:
                await asyncio.to_thread(SharedBranch(council).remove_papers)
                await self._land(council, "Accept the work")
            except Conflict as obstacle:
                await self._unaccept(council)
                council.refuse_accepting(readable(obstacle.message))
                return
            council.finish_landing()
            await self._councils.save(council)
        council.leftovers = await self._seating.clear(council)
        council.advance("accepting", None)

    async def _unaccept(self, council: Council) -> None:
        """An Accept that broke off may have taken the plan off the shared branch."""
        if council.accepted_tip:
            await asyncio.to_thread(SharedBranch(council).move_to, council.accepted_tip)
            council.accepted_tip = ""
