"""Putting work to headless sessions on behalf of something that is stored, such as a council.

Sessions and turns are known by their keys, and a time limit counts from the stored start of its
turn. So a new server makes the same calls again, and nothing is started twice.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from conductor.errors import ConductorError, Limited, Unavailable
from conductor.hub.errands import RETRY_S
from conductor.hub.sessions import Sessions
from conductor.session.state import now
from conductor.turns.headless import Commission, Headless
from conductor.turns.rows import Turn
from conductor.turns.session import HeadlessSession

GRACE_S = 1  # in which a new server reads a turn that ended in time while none ran

Outcome = Literal["done", "failed", "timed_out", "cancelled"]


@dataclass(frozen=True)
class Reply:
    outcome: Outcome
    text: str  # its answer, or else what went wrong
    usage: dict[str, float] = field(default_factory=dict)
    seconds: float = 0


@dataclass
class Asking:
    headless: Headless
    sessions: Sessions

    def find(self, key: str) -> HeadlessSession | None:
        """The session that was commissioned with this key, or the last that resumed it."""
        return next((s for s in reversed(self.headless.all) if s.setup.key == key), None)

    async def engage(self, commission: Commission) -> HeadlessSession:
        """A running session: made, found again, or resumed if it was stopped."""
        session = await self.headless.create(commission)
        if session.state.running:
            return session
        heir = await self.headless.resume(session)
        await self.sessions.hand_on(heir)
        return self.headless.get(heir.id)

    async def ask(self, session: HeadlessSession, turn: Turn, within_s: float) -> Reply:
        """Give it the turn, unless it has one with that key, and wait for the end of that."""
        turn.delivery = "none"
        try:
            number = await self._send(session, turn)
        except Unavailable:  # no fault of the session's, so the caller tries again
            raise
        except ConductorError as refusal:
            return Reply("failed", refusal.message)
        await _keep_time(session, number, within_s)
        return _reply(await session.result(number), within_s)

    async def dismiss(self, key: str) -> None:
        """Stop that session, and whatever it has started."""
        if session := self.find(key):
            await self.sessions.stop(session, children=True)

    async def _send(self, session: HeadlessSession, turn: Turn) -> int:
        while True:
            try:
                return await self.headless.send(session, turn)
            except Limited as limit:
                if limit.code != "too_many_children":
                    raise
            await asyncio.sleep(RETRY_S)


async def _keep_time(session: HeadlessSession, number: int, within_s: float) -> None:
    """Time in the queue does not count."""
    queue = session.turns

    def started() -> Turn | None:
        return queue.running if queue.running and queue.running.number == number else None

    await queue.until(lambda: started() or not session.is_pending(number))
    if turn := started():
        with suppress(TimeoutError):
            async with asyncio.timeout(max(within_s - _seconds(turn), GRACE_S)):
                await queue.until(lambda: not session.is_pending(number))
                return
        await queue.cancel(only=number)


def _seconds(turn: Turn) -> float:
    return ((turn.ended_at or now()) - turn.started_at).total_seconds() if turn.started_at else 0


def _reply(turn: Turn, within_s: float) -> Reply:
    spent = turn.usage, _seconds(turn)
    if turn.status != "cancelled":
        return Reply("done" if turn.status == "done" else "failed", turn.result, *spent)
    if _seconds(turn) >= within_s:
        limit = f"{within_s:g} s" if within_s < 120 else f"{within_s / 60:g} min"
        return Reply("timed_out", f"It was stopped at its time limit of {limit}.", *spent)
    return Reply("cancelled", "Its turn was cancelled.", *spent)
