"""Looks at a session's screen whenever that could matter, and keeps its attention up to date."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import time

from conductor.agents.adapters.base import Adapter
from conductor.agents.agent import Agent
from conductor.errors import Unavailable
from conductor.reports import Report
from conductor.session.attention.sight import QUIET_S, Sight, see
from conductor.session.attention.tracker import Attention, Tracker
from conductor.terminal.client import KeeperClient, KeeperGone
from conductor.terminal.wire import Look

SOON_S = 0.02  # long enough for an echo to be on its way first
EVERY_S = 0.2  # while the screen keeps changing, or time may change the result
MID_FRAME_TRIES = 5
ENDING_WAIT_S = 3.0  # it is never drawn if a person has scrolled away from it


class Watcher:
    def __init__(
        self,
        agent: Agent,
        adapter: Adapter,
        tracker: Tracker,
        keeper: KeeperClient,
        on_report: Callable[[Report], None],
        on_settled: Callable[[list[Attention]], None],
    ) -> None:
        self.look = Look("")
        self.sight = Sight()
        self._agent = agent
        self._adapter = adapter
        self._tracker = tracker
        self._keeper = keeper
        self._on_report = on_report
        self._on_settled = on_settled
        self._changed_at = time()
        self._looked_at = 0.0
        self._signal_seq = 0
        self._due = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None

    @property
    def steady_s(self) -> float:
        """How long the screen has been as it is. A spinner in the title does not count."""
        return self._looked_at - self._changed_at

    def on_output(self) -> None:
        if self._tracker.signalled or not self._agent.is_plain:
            expecting = self._tracker.signalled and not self._tracker.memory.dialog
            self._plan(SOON_S if expecting else max(SOON_S, self._looked_at + EVERY_S - time()))

    def on_signal(self, seq: int) -> None:
        self._signal_seq = seq
        self.settle()
        self._due.set()

    def settle(self) -> None:
        self._on_settled(self._tracker.settle(time()))
        if (wait := self._tracker.wait_until() - time()) > 0:
            self._plan(wait)
        if self._tracker.restless:
            self._plan(EVERY_S)

    async def run(self) -> None:
        self._due.set()
        try:
            while True:
                await self._due.wait()
                self._due.clear()
                with suppress(KeeperGone, Unavailable):  # then whatever it does next wakes us
                    await self.refresh()
                await asyncio.sleep(SOON_S / 2)  # bounds what a flood of signals can cost
        finally:
            if self._timer:
                self._timer.cancel()

    async def refresh(self, *, styled: bool = False) -> Look:
        """Look now. The look is whole, and no older than the last signal that was applied."""
        for _ in range(MID_FRAME_TRIES):
            look = await self._keeper.look(styled=styled)
            if not look.mid_frame and look.seq >= self._signal_seq:
                break
            await asyncio.sleep(SOON_S / 2)
        now = self._looked_at = time()
        if look.text != self.look.text:
            self._changed_at = now
        self.look = look
        self.sight = see(self._agent, look, self._tracker.hints(self.steady_s))
        self._tracker.on_sight(self.sight, self.steady_s, now)
        if self._can_explain(look, now):
            ending = self._adapter.read_ending(look.text)
            self._tracker.explain(ending)
            self._on_report({"usage": ending.get("usage", {})})
        self.settle()
        if self.steady_s < QUIET_S and not self._agent.is_plain:
            self._plan(QUIET_S - self.steady_s)
        return look

    def _can_explain(self, look: Look, now: float) -> bool:
        memory = self._tracker.memory
        if not memory.unexplained or now < self._tracker.wait_until():
            return False
        return self._adapter.shows_ending(look.text) or now >= memory.turn_at + ENDING_WAIT_S

    def _plan(self, delay: float) -> None:
        loop = asyncio.get_running_loop()
        if self._timer and self._timer.when() <= loop.time() + delay:
            return
        if self._timer:
            self._timer.cancel()
        self._timer = loop.call_later(delay + 0.001, self._wake)

    def _wake(self) -> None:
        self._timer = None
        self._due.set()
