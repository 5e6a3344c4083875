"""A headless session, as the rest of the server sees it."""

import asyncio
import secrets
from collections.abc import AsyncGenerator, Callable
from time import time

from conductor.agents.agent import Agent
from conductor.agents.engines.options import FIXED, Options, flag
from conductor.agents.engines.reader import Entry
from conductor.background import spawn
from conductor.errors import ConductorError, Invalid, Limited, NotFound
from conductor.hub.rows import Stored
from conductor.protocol import Hello
from conductor.reports import Report
from conductor.session.connection import Connection
from conductor.session.ending import ending_activity
from conductor.session.grant import Grant
from conductor.session.replies import Waiting
from conductor.session.session import Doing, Session
from conductor.session.state import Activity, now
from conductor.session.typist.answers import question_gone
from conductor.session.typist.prompts import Verdict
from conductor.session.viewer import Viewer
from conductor.terminal.intake import Allowances
from conductor.transport.channel import Channel
from conductor.turns import wording
from conductor.turns.attempt import Worker
from conductor.turns.connection import HeadlessConnection
from conductor.turns.facilities import Facilities
from conductor.turns.folder import HeadlessFolder
from conductor.turns.queue import TurnQueue, checked_message
from conductor.turns.rows import OFFERED, Delivery, Kept, Turn
from conductor.turns.takeover import Takeover
from conductor.turns.transcript import TILE_ENTRIES, Transcript


class HeadlessSession(Session):
    folder: HeadlessFolder

    def __init__(
        self,
        agent: Agent,
        stored: Stored,
        kept: Kept,
        folder: HeadlessFolder,
        facilities: Facilities,
    ) -> None:
        profile, state, _ = stored
        limit = facilities.settings.max_viewers_per_session
        super().__init__(agent, profile, state, folder, facilities.records, limit)
        worker = Worker(agent, profile, state, folder, facilities, kept.setup.confined)
        self._facilities = facilities
        self._log = facilities.log
        self._allowances = Allowances()
        self._working: asyncio.Task[None] | None = None
        self.setup = kept.setup
        self.transcript = Transcript(folder, self.audience, state)
        self.turns = TurnQueue(self, worker, kept, self.transcript)
        self.takeover = Takeover(self, worker, self.turns)

    # Life

    @property
    def resumable(self) -> bool:
        return self.state.knowledge.conversation.has_turns

    @property
    def has_terminal(self) -> bool:
        return self.takeover.terminal is not None

    @property
    def dormant(self) -> bool:
        return not self.turns.pending and self.setup.custody == "agent"

    @property
    def ephemeral(self) -> bool:
        return "skipPersistence" in self.setup.options

    @property
    def confined(self) -> bool:
        return self.setup.confined and not self.has_terminal

    @property
    def quiet(self) -> bool:
        return self.setup.origin in ("council", "gateway", "study") and not self.has_terminal

    @property
    def yolo(self) -> bool:
        return self.setup.options.get("permissionMode") == "bypassPermissions"

    @property
    def doing(self) -> Doing:
        if self.has_terminal:
            return "taken-over"
        return "busy" if self.turns.pending else "idle" if self.state.running else "stopped"

    @property
    def viewers(self) -> int:
        return len((self.takeover.terminal or self).audience)

    def follow(self) -> None:
        if self.state.running:
            self._working = spawn(self.turns.run())
            self.takeover.follow()

    async def reached(self) -> None:
        if terminal := self.takeover.terminal:
            await terminal.reached()

    async def stop(self) -> None:
        self.turns.closed = True
        try:
            await self.turns.cancel()
            await self.takeover.hand_back()
        finally:
            self.turns.closed = False
        if not self.state.running:
            return
        self.state.status, self.state.ended_at = "stopped", now()
        self.turns.changed(ending_activity(self.state))
        self._tell_the_end()
        self.turns.announce_result()  # whoever waits for one can give up
        if self._working:
            self._working.cancel()
        if self.ephemeral and (conversation := self.state.knowledge.conversation.id):
            env = (await asyncio.to_thread(self.folder.secrets)).env
            await asyncio.to_thread(self.turns.engine.forget, conversation, env)

    async def release(self, reason: ConductorError) -> None:
        if self._working:
            self._working.cancel()
        await self.takeover.release(reason)
        self.turns.news.announce()
        await super().release(reason)

    # Turns

    @property
    def delivery(self) -> Delivery:
        """A child owes its parent every result. A named session, only those of `conclave send`."""
        return "unread" if self.setup.origin == "conclave" else "none"

    async def send(self, turn: Turn, admit: Callable[[], None] = lambda: None) -> int:
        """Queue a turn that somebody has asked for, or say at once why it could not run."""

        def check() -> None:
            checked_message(turn.message)
            _require_unfixed(turn.options)
            caps = self.turns.caps(turn.options)
            caps.check()
            caps.engine.check_change(caps.options, self.setup.options)  # for the turn after it
            caps.require_funds(self.state.knowledge.usage)
            admit()

        return await self.turns.add(turn, check)

    async def switch(self, changes: Options, by: str) -> None:
        """Change options for the turns that have not begun."""
        _require_unfixed(changes)
        async with self.turns.lock:
            caps = self.turns.caps(changes)
            caps.check()
            if self.state.knowledge.conversation.id or self.turns.pending:
                caps.engine.check_change(self.setup.options, caps.options)
            await self._log.change_setup(self.setup, options=caps.options)
        self.turns.balked = False
        self.note(Activity("note", f"{by} changed {', '.join(map(flag, changes))}"))

    async def result(self, number: int) -> Turn:
        """Wait until that turn is over."""
        await self.turns.until(lambda: not self.is_pending(number))
        if not (turn := await self._log.get(self.id, number)):
            raise NotFound("turn_not_found", f"{self.profile.name} has no turn {number}.")
        return turn

    async def words(self, number: int, told: int, *, errors: bool = True) -> AsyncGenerator[str]:
        """What the agent says in a turn, piece by piece, from the character `told` on.

        `errors` are those that its program puts in the form of a message.
        """
        with self.turns.news.watch() as news:
            while self.is_pending(number):
                news.clear()
                if piece := _said(self.transcript.live, number, errors)[told:]:
                    told += len(piece)
                    yield piece
                await self.turns.until(news.is_set)
        if piece := _said(await self.transcript.of_turn(number), number, errors)[told:]:
            yield piece

    def is_pending(self, number: int) -> bool:
        return any(turn.number == number for turn in self.turns.pending)

    # What is asked of any session. A terminal answers for itself.

    async def screen_text(self) -> str:
        if terminal := self.takeover.terminal:
            return await terminal.screen_text()
        return wording.as_screen(await self.transcript.latest(TILE_ENTRIES), self.state.size.rows)

    @property
    def waiting(self) -> list[Waiting]:
        obstacle = "the turn before it" if self.setup.custody == "agent" else "it is taken over"
        turns = self.turns.pending[1:] if self.setup.custody == "agent" else self.turns.pending
        queued = [
            Waiting(str(t.number), t.message, obstacle) for t in turns if t.status == "queued"
        ]
        return [*self.takeover.terminal.waiting, *queued] if self.takeover.terminal else queued

    async def submit(self, text: str, by: str) -> Verdict:
        if terminal := self.takeover.terminal:
            return await terminal.submit(text, by)
        verdict: Verdict = "taken" if self.dormant else "queued"
        await self.send(Turn(key=secrets.token_hex(8), by=by, message=text, delivery=self.delivery))
        return verdict

    async def _discard(self, number: str, by: str) -> None:
        if not (turn := await self.turns.discard(number)):
            raise NotFound("prompt_not_found", "That prompt no longer waits.")
        self.note(Activity("input", f"Turn {turn.number} discarded", details={"by": by}))

    async def answer(self, question_id: str, index: int, by: str) -> None:
        if not (terminal := self.takeover.terminal):
            raise question_gone()
        await terminal.answer(question_id, index, by)

    async def report(self, report: Report) -> None:
        """Its turns tell its state, so only events count."""
        if terminal := self.takeover.terminal:
            await terminal.report(report)
        elif (event := report.get("event")) and "hook" not in report:
            if not self._allowances.take(report):
                raise Limited("too_many_reports", "This session reports too often. Report less.")
            if "files" in report:
                self.on_tool(await self._located(report), time())
            if event != "file":
                details = {key: value for key in ("url", "to") if (value := report.get(key))}
                self.note(Activity(event, report.get("message", ""), details=details))

    @property
    def at_rest(self) -> bool:
        if terminal := self.takeover.terminal:
            return terminal.at_rest
        spent = self.turns.caps().overspent(self.state.knowledge.usage)
        hindered = spent or self.turns.closed or self.turns.balked or self._facilities.full
        return self.state.running and self.dormant and not hindered

    async def offer(self, key: str, text: str, by: str) -> bool:
        """It counts as taken only once its turn has begun, so one that cannot loses nothing."""
        await self.reached()
        if key in self.state.knowledge.delivered:
            return True
        ours = OFFERED + key
        if not await self._log.number_of(self.id, ours):
            if terminal := self.takeover.terminal:
                return await terminal.offer(key, text, by)
            if not self.at_rest:
                return False
        number = await self.turns.add(Turn(key=ours, by=by, message=text, delivery=self.delivery))
        await self.turns.until(lambda: self.turns.has_begun(number) or not self.is_pending(number))
        return await self._log.number_of(self.id, ours) is not None

    # Viewers

    async def serve(self, channel: Channel, grant: Grant, hello: Hello) -> None:
        if terminal := self.takeover.terminal:
            await terminal.serve(channel, grant, hello)
        else:
            await super().serve(channel, grant, hello)

    async def _admit(self, channel: Channel, viewer: Viewer) -> Connection:
        repaint = self.transcript.repaint
        return HeadlessConnection(channel, viewer, self.state, repaint, self.submit, self._discard)


def _require_unfixed(changes: Options) -> None:
    if fixed := [flag(name) for name in changes if name in FIXED]:
        raise Invalid("bad_option", f"{fixed[0]} can be chosen only when a session starts.")


def _said(entries: list[Entry], turn: int, errors: bool) -> str:
    texts = (entry for entry in entries if entry.kind == "text" and entry.turn == turn)
    return "\n\n".join(entry.text for entry in texts if errors or not entry.failed)
