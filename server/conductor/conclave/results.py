"""Each result reaches its parent once: through a waiter, else by a push, else it stays unread.

A waiter holds a result only for as long as its connection lasts, and the result counts as delivered
when the waiter acknowledges it. A push is stored as begun before it is made, so after a restart it
is asked for again under the same key, and no waiter is given that result meanwhile.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass, field
from time import monotonic

from conductor.agents import inboxes
from conductor.conclave import lines
from conductor.errors import ConductorError, Conflict, NotFound
from conductor.hub.changes import Changes
from conductor.hub.errands import Errands
from conductor.hub.sessions import Sessions
from conductor.paths import DataDir
from conductor.protocol import Message
from conductor.session.session import Session
from conductor.session.state import Activity
from conductor.turns.facilities import Facilities
from conductor.turns.rows import ENDED, Turn
from conductor.turns.session import HeadlessSession

GRACE_S = 4  # after a parent's last command about a child, for its `wait` to arrive
POLL_S = 0.2


@dataclass
class _Desk:
    """Who is asking after one child's results. None of this outlasts the server."""

    visitors: int = 0
    quiet_since: float = field(default_factory=monotonic)
    held: Counter[int] = field(default_factory=Counter)  # by a waiter, a sender or a push
    unreachable: bool = False  # a push has failed, and there is no newer result to try with
    changes: Changes = field(default_factory=Changes)


def told(child: HeadlessSession, turn: Turn) -> Message:
    return {
        "status": turn.status,
        "id": child.profile.name,
        "turn": turn.number,
        "text": turn.result,
    }


class Results:
    def __init__(self, facilities: Facilities, sessions: Sessions) -> None:
        self._facilities = facilities
        self._log = facilities.log
        self._sessions = sessions
        self._overflow = DataDir(facilities.settings.data_dir).messages
        self._desks: dict[str, _Desk] = {}
        self._pushes = Errands(self._push_next)

    async def load(self) -> None:
        for child_id in await self._log.owed_counts():
            self.on_result(child_id)

    def close(self) -> None:
        self._pushes.close()
        for desk in self._desks.values():
            desk.changes.announce()

    def on_result(self, child_id: str) -> None:
        desk = self._desk(child_id)
        desk.unreachable = False
        desk.changes.announce()
        self._pushes.start(child_id)

    async def hand_on(self, ended_id: str, heir: Session) -> None:
        for session_id in (heir.id, *self._sessions.children_ids(heir.id)):
            self.on_result(session_id)

    def forget(self, session_id: str) -> None:
        self._desks.pop(session_id, None)

    def _desk(self, child_id: str) -> _Desk:
        return self._desks.setdefault(child_id, _Desk())

    # Waiting

    @contextmanager
    def visit(self, child: HeadlessSession) -> Iterator[_Desk]:
        """Nothing is pushed while this lasts, nor for a moment after."""
        desk = self._desk(child.id)
        desk.visitors += 1
        try:
            yield desk
        finally:
            desk.visitors, desk.quiet_since = desk.visitors - 1, monotonic()
            self._pushes.start(child.id)

    @asynccontextmanager
    async def claim(
        self, child: HeadlessSession, within_s: float | None
    ) -> AsyncIterator[Turn | None]:
        """The oldest unread result, which nobody else gets while the block runs."""
        with self.visit(child) as desk:
            turn = await self._oldest(child, desk, within_s)
            with self._holding(desk, turn.number) if turn else nullcontext():
                yield turn

    @contextmanager
    def reserve(self, child: HeadlessSession, number: int) -> Iterator[None]:
        """Keep a turn's result for its sender while the block runs."""
        with self.visit(child) as desk, self._holding(desk, number):
            yield

    async def _oldest(
        self, child: HeadlessSession, desk: _Desk, within_s: float | None
    ) -> Turn | None:
        deadline = None if within_s is None else asyncio.get_running_loop().time() + within_s
        with desk.changes.watch() as changed:
            while True:
                changed.clear()
                self._facilities.require_open()
                running = child.state.running
                owed = await self._log.owed(child.id, len(desk.held) + 2)
                if free := [
                    t for t in owed if t.delivery == "unread" and t.number not in desk.held
                ]:
                    return free[0]
                if not (running or owed):
                    words = f"{child.profile.name} was stopped, and has no unread result."
                    raise Conflict("session_ended", words)
                try:
                    async with asyncio.timeout_at(deadline):
                        await changed.wait()
                except TimeoutError:
                    return None

    @contextmanager
    def _holding(self, desk: _Desk, number: int) -> Iterator[None]:
        desk.held[number] += 1
        try:
            yield
        finally:
            desk.held -= Counter([number])
            desk.changes.announce()

    async def acknowledge(self, child: HeadlessSession, number: int) -> None:
        with self.visit(child):
            turn = await self._log.get(child.id, number)
            if not turn or turn.status not in ENDED:
                raise NotFound("turn_not_found", f"{child.profile.name} has no result {number}.")
            await self._log.change(turn, delivery="delivered")

    # Pushing

    async def _push_next(self, child_id: str) -> bool:
        if not isinstance(child := self._sessions.find(child_id), HeadlessSession):
            self.forget(child_id)
            return False
        desk = self._desk(child_id)
        if not (owed := await self._log.owed(child_id, 1)):
            return False
        turn = owed[0]
        if turn.delivery == "unread" and not self._is_due(child, desk):
            while self._is_wanted(child, desk) and not self._is_due(child, desk):
                await asyncio.sleep(POLL_S)
            return self._is_wanted(child, desk)  # and look again, since a waiter may have come by
        with self._holding(desk, turn.number):
            await self._log.change(turn, delivery="pushing")
            pushed = await self._push(child, turn)
            await self._log.change(turn, delivery="delivered" if pushed else "unread")
        if not pushed:
            await asyncio.sleep(POLL_S)
        return True

    def _is_wanted(self, child: HeadlessSession, desk: _Desk) -> bool:
        """Whether a push has somewhere to go, and no waiter to give way to."""
        if desk.visitors or child.setup.reports_outside:
            return not (desk.visitors or desk.unreachable)
        parent = self._sessions.parent(child)
        return parent is not None and parent.state.running and not parent.agent.is_plain

    def _is_due(self, child: HeadlessSession, desk: _Desk) -> bool:
        """A parent of ours that is at work may yet call `wait`, which would then never return."""
        parent = None if child.setup.reports_outside else self._sessions.parent(child)
        patient = monotonic() < desk.quiet_since + GRACE_S or (parent and not parent.at_rest)
        return self._is_wanted(child, desk) and not patient

    async def _push(self, child: HeadlessSession, turn: Turn) -> bool:
        key, text = f"result-{child.id}-{turn.number}", lines.pushed(told(child, turn))
        if not child.setup.reports_outside:
            parent = self._sessions.parent(child)
            return parent is not None and await parent.offer(key, text, child.profile.name)
        try:
            await asyncio.to_thread(self._push_outside, child, key, text)
        except ConductorError as error:
            self._desk(child.id).unreachable = True
            child.note(Activity("note", f"Result {turn.number} stays unread. {error.message}"))
            return False
        return True

    def _push_outside(self, child: HeadlessSession, key: str, text: str) -> None:
        address = inboxes.Address.parse(child.setup.parent_address)
        env = child.folder.secrets().parent_env
        if not (address and inboxes.may_be_read(address, env)):
            raise Conflict("unreachable", "No terminal has its parent's conversation open.")
        inboxes.push(address, text, env, self._overflow / key)
