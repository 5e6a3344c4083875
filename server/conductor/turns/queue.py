"""A headless session's turns, in order: queued → running → done, failed or cancelled.

Each step is stored before it is acted on, and a turn's keeper outlives the server. So a restart
picks up at the same step, and no turn is dropped or run twice.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from time import time
from typing import Any

from conductor.agents import engines
from conductor.agents.engines.options import Options, changed
from conductor.agents.engines.reader import Entry, Spent
from conductor.agents.recipes import SessionRecipe
from conductor.errors import Conflict, Invalid, Limited, TooLarge, Unavailable
from conductor.hub.changes import Changes
from conductor.hub.errands import RETRY_S
from conductor.hub.records import Rider
from conductor.protocol import plain
from conductor.reports import MAX_MESSAGE_CHARS
from conductor.session.attention.statuses import AttentionState
from conductor.session.attention.tracker import Attention
from conductor.session.session import Session
from conductor.session.state import Activity, now
from conductor.turns import wording
from conductor.turns.attempt import Attempt, Verdict, Worker
from conductor.turns.caps import Caps
from conductor.turns.rows import OFFERED, Delivery, Kept, Turn, TurnStatus
from conductor.turns.transcript import Transcript

MAX_MESSAGE_BYTES = 4 * 1024 * 1024
MAX_PENDING = 200
PRUNINGS = 10  # in the course of headless.keptTurns, since each rewrites the transcript

_ANY_ID = SessionRecipe()
_STATES: dict[TurnStatus, AttentionState] = {"done": "done", "failed": "error"}

log = logging.getLogger(__name__)


def checked_message(text: str) -> str:
    try:
        size = len(text.encode())
    except UnicodeError:
        raise Invalid("bad_message", "The message is not UTF-8.") from None
    if not text.strip():
        raise Invalid("empty_message", "The message has no text.")
    if size > MAX_MESSAGE_BYTES:
        words = f"A message is at most {MAX_MESSAGE_BYTES} bytes. Put the rest in a file."
        raise TooLarge("message_too_large", words)
    return text


def stopped(name: str) -> Conflict:
    words = f"{name} was stopped. Resume it first: `conductor session resume {name}`."
    return Conflict("session_ended", words)


class TurnQueue:
    def __init__(
        self, session: Session, worker: Worker, kept: Kept, transcript: Transcript
    ) -> None:
        self._session = session
        self._worker = worker
        self._transcript = transcript
        self._facilities = worker.facilities
        self._log = worker.facilities.log
        self.engine = engines.load(worker.profile.agent_id)
        self.setup, self.pending, self.last = kept
        self.attempt: Attempt | None = None
        self.news = Changes()  # of anything, down to a word of the running turn
        self.began = False  # the agent has named its conversation while this server ran
        self.balked = False  # an offered turn never began, and nothing has changed since
        self.closed = False  # it takes no more turns
        self.lock = asyncio.Lock()  # held from deciding on a step until it is stored
        self._wake = asyncio.Event()
        if self.running:
            self._facilities.running.add(session.id)

    @property
    def running(self) -> Turn | None:
        return self.pending[0] if self.pending and self.pending[0].started_at else None

    def has_begun(self, turn: int) -> bool:
        """Whether it is the running one, and the agent has its message."""
        return bool(self.attempt and self.attempt.reader.began and self.pending[0].number == turn)

    def caps(self, changes: Options | None = None) -> Caps:
        options = changed(self.setup.options, changes or {})
        return Caps(self.engine, options, self._facilities.settings.headless.prices)

    # Asking

    async def add(self, turn: Turn, admit: Callable[[], None] = lambda: None) -> int:
        """Returns its number. `admit` may refuse it, unless it is one that was added before."""
        async with self.lock:
            if self.last and (number := await self._log.number_of(self._session.id, turn.key)):
                return number
            name = self._session.profile.name
            if self.closed or not self._session.state.running:
                raise stopped(name)
            if len(self.pending) >= MAX_PENDING:
                raise Limited("too_many_turns", f"{MAX_PENDING} turns already wait for {name}.")
            admit()
            turn.session_id, turn.number = self._session.id, self.last + 1
            await self._log.add(turn)
            self.pending.append(turn)
            self.last = turn.number
        self.changed()
        return turn.number

    async def cancel(self, delivery: Delivery | None = None, *, only: int | None = None) -> int:
        """Stop all that is in flight, and wait until it has stopped. Returns how many turns."""
        async with self.lock:
            if turns := [turn for turn in self.pending if only in (None, turn.number)]:
                owed: dict[str, Any] = {"delivery": delivery} if delivery else {}
                await self._log.change(*turns, status="cancelling", **owed)
                if self.attempt and turns[0] is self.pending[0]:
                    self.attempt.stop()
        self.changed()
        await self.until(lambda: not any(turn.status == "cancelling" for turn in turns))
        return len(turns)

    async def discard(self, number: str) -> Turn | None:
        """Cancel one turn, if it is still queued."""
        async with self.lock:
            queued = (turn for turn in self.pending if turn.status == "queued")
            if found := next((turn for turn in queued if str(turn.number) == number), None):
                await self._log.change(found, status="cancelling")
        self.changed()
        return found

    async def until(self, condition: Callable[[], object]) -> None:
        with self.news.watch() as news:
            while not condition():
                self._facilities.require_open()
                await news.wait()
                news.clear()

    def changed(self, *activity: Activity) -> None:
        self._session.note(*activity)
        self._wake.set()
        self.news.announce()

    # Running

    async def run(self) -> None:
        while True:
            try:
                await self._run(await self._next())
            except (Unavailable, OSError) as error:  # such as a full disk; every step can be redone
                log.error("%s cannot go on yet: %s", self._session.profile.name, error)
                await asyncio.sleep(RETRY_S)

    async def _next(self) -> Turn:
        while True:
            self._wake.clear()
            async with self.lock:
                if self.pending and self.pending[0].status != "queued":
                    return self.pending[0]
                may_start = bool(self.pending) and self.setup.custody == "agent"
                if may_start and (self._session.id in self._facilities.running or self._seat()):
                    usage = dict(self._session.state.knowledge.usage)
                    turn = self.pending[0]
                    await self._log.change(
                        turn, status="running", started_at=now(), usage_before=usage
                    )
                    self._show("working", "", _input(turn))
                    return turn
            with self._facilities.room.watch(self._wake) if may_start else nullcontext():
                await self._wake.wait()

    def _seat(self) -> bool:
        if not (full := self._facilities.full):
            self._facilities.running.add(self._session.id)
        return not full

    async def _run(self, turn: Turn) -> None:
        verdict, usage = Verdict(False, ""), turn.usage_before
        if turn.started_at:
            conversation = self._session.state.knowledge.conversation
            attempt, verdict = await self._attempt(turn)
            # An agent keeps nothing of a conversation that ended before it got anywhere.
            unproven = not (conversation.has_turns or attempt.reader.began)
            stumbled = self.engine.false_start and self.engine.false_start in verdict.text
            may_do = unproven and (conversation.id or stumbled)
            if may_do and attempt.launched and turn.status == "running" and not turn.anew:
                await self._log.change(turn, anew=True)
                attempt, verdict = await self._attempt(turn)
            usage = attempt.usage
        async with self.lock:
            await self._finish(turn, verdict, usage)
        self._facilities.running.discard(self._session.id)
        self._facilities.room.announce()
        self.changed()
        self.announce_result()
        await self._prune(turn.number)

    async def _prune(self, newest: int) -> None:
        folder, kept = self._worker.folder, self._facilities.settings.headless.kept_turns
        await asyncio.to_thread(folder.drop_attempts, newest)
        if newest > kept and newest % max(kept // PRUNINGS, 1) == 0:
            await self._log.drop(self._session.id, newest - kept)
            await asyncio.to_thread(folder.drop_entries, newest - kept)

    def announce_result(self) -> None:
        for listener in self._facilities.on_result:
            listener(self._session.id)

    async def _attempt(self, turn: Turn) -> tuple[Attempt, Verdict]:
        prompt = Entry("prompt", turn.message, turn.by, at=(turn.started_at or now()).timestamp())

        def on_progress() -> None:
            reader = attempt.reader
            entries = [prompt, *reader.entries]
            self._transcript.show(turn.number, entries, last_is_open=bool(reader.writing))
            self._learn(attempt)
            self._hear_calls(turn, attempt)
            self.news.announce()

        attempt = self.attempt = Attempt(self._worker, turn, self.caps(turn.options), on_progress)
        if turn.status == "cancelling":
            attempt.stop()
        self._transcript.start_over()
        on_progress()
        verdict = await attempt.run()
        on_progress()
        return attempt, verdict

    def _learn(self, attempt: Attempt) -> None:
        knowledge, reader = self._session.state.knowledge, attempt.reader
        conversation = knowledge.conversation
        before = replace(conversation), knowledge.usage
        self.began |= reader.began
        may_name = reader.began or not conversation.id
        if may_name and _ANY_ID.accepts(reader.conversation):
            conversation.id = reader.conversation
        conversation.has_turns |= reader.succeeded or reader.tool_calls > 0
        if conversation.id:
            conversation.chosen = sorted({*conversation.chosen, *attempt.choices})
        if reader.model and "model" not in conversation.chosen:
            conversation.usual_model = reader.model
        knowledge.usage = dict(attempt.usage)
        if (conversation, knowledge.usage) != before:
            self._session.note()

    def _hear_calls(self, turn: Turn, attempt: Attempt) -> None:
        """Each only once, although a new server reads the turn's output from its start."""
        knowledge = self._session.state.knowledge
        key, heard = knowledge.calls_heard
        for report in attempt.calls[heard if key == turn.key else 0 :]:
            knowledge.calls_heard = turn.key, len(attempt.calls)
            self._session.on_tool(report, time())

    async def _finish(self, turn: Turn, verdict: Verdict, usage: Spent) -> None:
        status: TurnStatus = "done" if verdict.succeeded else "failed"
        status, result = (
            ("cancelled", "") if turn.status == "cancelling" else (status, verdict.text)
        )
        spent = {
            key: usage[key] - turn.usage_before.get(key, 0)
            for key in usage.keys() - {"contextPercent"}
        }
        if turn.started_at:
            took = (now() - turn.started_at).total_seconds()
            failed = status == "failed"
            said = self._transcript.live[-1].text == result  # an agent may put it in a message too
            ending = [
                *[Entry("notice", result, failed=True)] * (failed and not said),
                Entry("end", wording.figures(turn.number, took, spent), status.title(), failed),
            ]
            self._transcript.show(turn.number, [*self._transcript.live, *ending])
            if failure := await self._session.stored():  # no turn can follow without its id
                raise failure
        await self._transcript.keep(insist=status != "cancelled")
        began = self.has_begun(turn.number)
        balked = turn.key.startswith(OFFERED) and not began
        key = "" if balked else turn.key  # so that the same offer can be made again
        charge = self._charge(turn, spent, failed=status == "failed") if turn.started_at else None
        await self._log.change(
            turn, also=charge, status=status, result=result, usage=spent, ended_at=now(), key=key
        )
        self.balked = balked or (self.balked and not began)
        self.pending.pop(0)
        self.attempt = None
        if turn.started_at:
            self._show(_STATES.get(status, "idle"), result)

    def _charge(self, turn: Turn, spent: Spent, *, failed: bool) -> Rider:
        told = self.attempt.reader.model if self.attempt else ""
        model = plain(told or self.caps(turn.options).options.get("model", ""), MAX_MESSAGE_CHARS)
        session, ledger = self._session, self._facilities.ledger
        return ledger.for_turn(session.profile, session.state, spent, model, failed=failed)

    def _show(self, state: AttentionState, words: str, *before: Activity) -> None:
        attention = Attention(state, words[: 4 * MAX_MESSAGE_CHARS])
        self._session.state.knowledge.attention.shown = attention
        details: dict[str, Any] = {"state": state}
        if self._session.quiet:
            details["quiet"] = True
        self.changed(*before, Activity("attention", attention.message, details=details))


def _input(turn: Turn) -> Activity:
    words = plain(f"Prompt: {turn.message[:MAX_MESSAGE_CHARS]}", MAX_MESSAGE_CHARS)
    return Activity("input", words, details={"by": turn.by})
