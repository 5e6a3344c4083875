"""One request as one turn of its conversation's session."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from pathlib import Path
from typing import NamedTuple, TypeVar

from conductor.agents import engines
from conductor.agents.engines.options import MAX_VALUE_BYTES, Options, changed
from conductor.agents.engines.reader import Spent
from conductor.errors import ConductorError
from conductor.gateway import history
from conductor.gateway.ask import Ask
from conductor.gateway.conversations import Conversations, Loan
from conductor.gateway.errors import Final, UnknownModel
from conductor.gateway.keys import Keys
from conductor.gateway.shaping import ONLY_JSON, Cutter, as_json
from conductor.gateway.status import Status
from conductor.session.state import Activity
from conductor.turns.asking import Asking
from conductor.turns.headless import Commission
from conductor.turns.rows import Setup, Turn
from conductor.turns.session import HeadlessSession

COMPACT_ABOVE_PERCENT = 80
MAX_ENTRIES_RETOLD = 5000

T = TypeVar("T")
Listener = Callable[[str], Awaitable[None]]


class Means(NamedTuple):
    """What all completions share."""

    asking: Asking
    conversations: Conversations
    keys: Keys
    status: Status


class Completion:
    def __init__(self, means: Means, ask: Ask, cwd: Path) -> None:
        self._asking, self._conversations, self._keys, self._status = means
        self._cwd = cwd
        self._cutter = Cutter(ask.request.stop)
        self._first: Turn | None = None  # it gets its number if it is stored with its session
        self.ask = ask
        self.session_id = ""
        self.text = ""
        self.usage: Spent = {}

    async def run(self, listener: Listener) -> None:
        """Tell the listener the answer, piece by piece. To cancel this is to cancel the turn."""
        async with self._conversations.lend(self.ask) as loan:
            try:
                await self._answer(await _unbroken(self._engage(loan)), loan, listener)
            finally:
                session = self._conversations.session_of(loan.conversation)
                if session and (self.session_id or session.turns.pending):  # it may have a turn
                    await _unbroken(self._settle(session, loan))

    async def _answer(self, session: HeadlessSession, loan: Loan, listener: Listener) -> None:
        self.session_id = session.id
        self._keys.require_live(self.ask.key)
        self._status.tell(session.profile.name, "thinking", "Answering")
        try:
            await self._relay(session, await self._send(session, loan), listener)
            loan.conversation.answer(self.ask, self.text)
        finally:
            self._status.tell(session.profile.name, "idle", "Ready")

    # The session

    async def _engage(self, loan: Loan) -> HeadlessSession:
        ask, conversation = self.ask, loan.conversation
        if loan.replaced and (ask.reset or loan.replaced.dormant):
            await self._asking.sessions.stop(loan.replaced)
        session = self._conversations.session_of(conversation)
        is_first = not (session and session.turns.last)
        if not (session and session.state.running):
            self._keys.require_live(ask.key)
            setup = self._setup(loan)
            # Stored with its session, it starts sooner. Options of its own take a session to check.
            self._first = None if session or ask.options else await self._turn(loan, setup)
            name = conversation.name or self._conversations.christen(conversation)
            commission = Commission(ask.route.engine, name, self._cwd, setup, first=self._first)
            session = await self._asking.engage(commission)
        if session.setup.options.get("model", "") != ask.route.model:
            await session.switch({"model": ask.route.model}, ask.key.name)
        if ask.ignored and is_first:
            session.note(Activity("note", f"No engine takes {', '.join(ask.ignored)}: left out"))
        return session

    def _setup(self, loan: Loan) -> Setup:
        key, way = self.ask.key, self.ask.route
        options: Options = {"permissionMode": key.mode, "model": way.model}
        options["readOnly"] = key.is_confining and key.mode == "plan"
        system = loan.conversation.instructions_for(self.ask)
        is_argument = "\0" not in system and len(json.dumps(system)) <= MAX_VALUE_BYTES
        if is_argument and "appendSystemPrompt" in engines.load(way.engine).takes:
            options["appendSystemPrompt"] = system
        return Setup(
            origin="gateway",
            key=loan.conversation.id,
            options=changed({}, options),
            given_cwd=key.cwd,
            confined=key.is_confining,
        )

    async def _compact(self, session: HeadlessSession, loan: Loan) -> None:
        """If that fails, the turn may still fit."""
        command, usage = session.turns.engine.compact_command, session.state.knowledge.usage
        if command and usage.get("contextPercent", 0) > COMPACT_ABOVE_PERCENT:
            turn = Turn(key=f"{loan.turn_key}-compact", by="Conductor", message=command)
            turn.is_command, turn.delivery = True, "none"
            await session.result(await _unbroken(self._asking.headless.send(session, turn)))

    # The turn

    async def _send(self, session: HeadlessSession, loan: Loan) -> int:
        if self._first and self._first.number:
            return self._first.number
        await self._compact(session, loan)
        turn = await self._turn(loan, session.setup, is_known=session.resumable)
        return await _unbroken(self._asking.headless.send(session, turn))

    async def _turn(self, loan: Loan, setup: Setup, *, is_known: bool = False) -> Turn:
        """`is_known` if the agent has the conversation so far."""
        ask, conversation = self.ask, loan.conversation
        if is_known:
            past, has = [], conversation.instructions
        else:
            past, has = await self._past(loan), setup.options.get("appendSystemPrompt", "")
        wanted = conversation.instructions_for(ask)
        message = history.prompt(None if wanted == has else wanted, past, ask.chat.news)
        if ask.request.wants_json and "jsonSchema" not in ask.options:
            message += f"\n\n{ONLY_JSON}"
        return Turn(
            key=loan.turn_key,
            by=ask.key.name,
            message=message,
            options=ask.options,
            delivery="none",
        )

    async def _past(self, loan: Loan) -> list[history.Said]:
        if self.ask.history or not (earlier := loan.last_answered):
            return self.ask.chat.history
        transcript = await earlier.transcript.latest(MAX_ENTRIES_RETOLD)
        return history.retold(transcript, earlier.turns.engine.compact_command)

    async def _relay(self, session: HeadlessSession, number: int, listener: Listener) -> None:
        async def tell(piece: str) -> None:
            if piece:
                self.text += piece
                await listener(piece)

        wants_json = self.ask.request.wants_json  # then its remarks on the way would spoil it
        with self._status.following(session, number):
            async with aclosing(session.words(number, 0, errors=False)) as words:
                async for piece in words:
                    await tell("" if wants_json else self._cutter.feed(piece))
                    if self._cutter.stopped:
                        await _unbroken(session.turns.cancel(only=number))
                        break
        turn = await session.result(number)
        self.usage = turn.usage
        if turn.status != "done" and not self._cutter.stopped:
            raise self._failure(turn)
        await tell(as_json(turn.result) if wants_json else self._cutter.held)

    def _failure(self, turn: Turn) -> ConductorError:
        if turn.status == "cancelled":
            words = "The turn was cancelled: in the workbench, by a reset, or with its API key."
            return Final("turn_cancelled", words)
        if self.ask.route.is_disowned_by(turn.result):
            return UnknownModel(turn.result)
        return Final("turn_failed", turn.result)

    async def _settle(self, session: HeadlessSession, loan: Loan) -> None:
        """A server that stops leaves the turn running, for the same request to pick up."""
        if self._asking.headless.facilities.closed:
            return
        for turn in session.turns.pending[::-1]:
            if turn.key.startswith(loan.turn_key):
                await session.turns.cancel(only=turn.number)
        if loan.conversation.owed or self._cutter.stopped:
            loan.conversation.break_off()


async def _unbroken(work: Awaitable[T]) -> T:
    """For a step that must not be left half done when the client hangs up."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(task, return_exceptions=True)
        raise
