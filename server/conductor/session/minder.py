"""Minds the agent in a session: hears it, knows its state, and types to it for others."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from time import time

from conductor import reports
from conductor.agents import adapters
from conductor.agents.agent import Agent
from conductor.errors import Conflict, Invalid, Limited, Unavailable
from conductor.protocol import Message, plain
from conductor.reports import MAX_MESSAGE_CHARS, Report
from conductor.session.attention.tracker import Attention, Key, Tracker
from conductor.session.attention.watcher import Watcher
from conductor.session.conversation import Follower
from conductor.session.progress import SET_UP_SIGNAL, Handed
from conductor.session.state import Activity, Profile, State
from conductor.session.typist.answers import Answering, question_gone
from conductor.session.typist.draft import Stroke
from conductor.session.typist.hands import Hands, pasted
from conductor.session.typist.images import Upload
from conductor.session.typist.prompts import Prompt, Prompts, Verdict, cleaned, dialog_showing
from conductor.session.typist.readiness import Readiness
from conductor.terminal.client import KeeperClient, KeeperGone
from conductor.terminal.journal import is_of_a_tool
from conductor.terminal.wire import Operation

PASTE_TRIES = 5

MAX_ANSWER_CHARS = 200  # in the activity

_KEYS: dict[Stroke, Key] = {
    "enter": "enter",
    "text": "text",
    "escape": "cancel",
    "interrupt": "cancel",
}


class Minder:
    def __init__(
        self,
        agent: Agent,
        profile: Profile,
        state: State,
        keeper: KeeperClient,
        note: Callable[..., None],
        stored: Callable[[], Awaitable[Unavailable | None]],
        on_tool: Callable[[Report, float], None],
    ) -> None:
        """`note` has the state stored and shown, with any activity that it is given."""
        self._agent = agent
        self._adapter = adapter = adapters.load(agent.adapter)
        self._state = state
        self._keeper = keeper
        self._note = note
        self._stored = stored
        self._on_tool = on_tool
        knowledge = state.knowledge
        self._draft = knowledge.draft
        self._progress = knowledge.progress
        self._tracker = Tracker(agent, knowledge.attention, reads_endings=adapter.reads_endings)
        self._follower = Follower(agent, adapter, state, note)
        self._watcher = Watcher(
            agent, adapter, self._tracker, keeper, self._follower.on_report, self._on_settled
        )
        self._hands = Hands(agent, keeper)
        self._readiness = Readiness(
            *(agent, self._tracker, self._watcher, self._draft, self._progress),
            profile.created_at.timestamp(),
        )
        self.prompts = Prompts(
            *(knowledge.prompts, knowledge.delivered, agent, self._tracker, self._watcher),
            *(self._readiness, self._draft, self._hands, self._store, self._log_input),
        )
        self._noted: object = None
        self._signal_at: datetime | None = None
        self._keyed: tuple[Attention, str] | None = None  # the open question, and who typed at it
        self._answering: str | None = None

    async def run(self) -> None:
        await asyncio.gather(self._watcher.run(), self.prompts.run(), self._follower.run())

    # Hearing

    def on_output(self) -> None:
        self._watcher.on_output()

    def on_entry(self, entry: Message) -> None:
        fields, at = entry["fields"], entry["at"]
        self._signal_at = datetime.fromtimestamp(at, UTC)
        match entry["type"]:
            case "status":
                self._tracker.on_status(fields, at)
                self._follower.on_report(self._adapter.read_status(fields))
                if fields["state"] in ("working", "done", "error"):
                    self.prompts.on_activity()
                    self._follower.on_turn()
            case "report" | "usage":
                with suppress(Invalid):
                    self._on_report(reports.checked(fields), at)
            case "bell":
                self._tracker.on_bell()
            case "notification" if self._progress.setting_up and fields == SET_UP_SIGNAL:
                self._progress.setting_up, self._progress.set_up_at = False, at
                self._tracker.start_over()
                self._draft.clear()
                self._note(self._activity("note", "The set-up command has finished"))
            case "notification":
                words = ": ".join(filter(None, (fields["title"], fields["body"])))
                if not self._tracker.on_bell(plain(words, MAX_MESSAGE_CHARS)):
                    self._note(self._activity("notification", words))
            case "operation":
                self._on_outcome(fields, at)
            case _:
                self._signal_at = None
                return
        self._watcher.on_signal(entry["seq"])
        self._signal_at = None

    def _on_outcome(self, fields: Message, at: float) -> None:
        if self.prompts.unopened:
            self._progress.prompted_at = at
        self.prompts.on_outcome(fields, at)
        self._hands.on_outcome(fields)
        self._note()

    def _on_report(self, report: Report, at: float) -> None:
        # Another agent that this one has started inherits its variables, and may have our hooks.
        if self._agent.adapter and report.get("hook", self._agent.adapter) != self._agent.adapter:
            return
        self._tracker.on_report(report, at)
        self._follower.on_report(report)
        if "state" in report:
            self.prompts.on_activity()
        if report.get("event") == "handoff":
            seq, message = self._state.journal_read, report.get("message", "")
            self._progress.hand_off(Handed(seq, at, report.get("to", ""), message))
        if is_of_a_tool(report):
            self._on_tool(report, at)
        if (event := report.get("event")) and event != "file":
            details = {key: value for key in ("url", "to", "filed") if (value := report.get(key))}
            self._note(self._activity(event, report.get("message", ""), **details))
        elif not report.keys().isdisjoint({"usage", "conversation"}):
            self._note()

    def on_input(self, data: bytes, by: str) -> None:
        """A viewer's keys."""
        before, shown = self._keys_effects(), self._state.attention
        for stroke, count in self._draft.strokes(data):
            if not self._tracker.blocked:
                self._draft.apply(stroke, count)
                self._readiness.typed_at = time()
            if key := _KEYS.get(stroke):
                self._tracker.on_key(key, time())
                if shown.question_id:
                    self._keyed = shown, by
        if self._keys_effects() != before:
            self._watcher.settle()

    def _keys_effects(self) -> object:
        m = self._tracker.memory
        answered = m.question and m.question.answered_at
        return bool(self._draft.length), m.turn, m.ask, m.waiting, m.cancelled, m.started, answered

    def on_end(self) -> None:
        self._on_settled(self._tracker.settle(float("inf")))
        self.prompts.on_end(keep=self._state.interrupted)
        self._hands.give_up(KeeperGone())

    def _on_settled(self, news: list[Attention]) -> None:
        self._readiness.observe()
        memory, conversation = self._tracker.memory, self._state.knowledge.conversation
        conversation.has_turns |= memory.started and not memory.reports_itself
        if any(a.state == "done" for a in (*news, memory.shown)) and self._has_had_its_prompt:
            self._progress.done_at = memory.turn_at
        worth_storing = (
            *(memory.shown, memory.turn, memory.started),
            *(bool(self._draft.length), self._progress.done_at),
        )
        if news and self._keyed:
            question, by = self._keyed
            self._log_answer(question, "", by)
        if news or worth_storing != self._noted:
            self._noted = worth_storing
            self._note(*(self._activity("attention", a.message, state=a.state) for a in news))

    @property
    def _has_had_its_prompt(self) -> bool:
        """Whether the latest turn came after any set-up and any opening prompt."""
        progress = self._progress
        waits = progress.setting_up or self.prompts.unopened
        return not waits and self._tracker.memory.turn_at > progress.prompted_at

    def _activity(self, kind: str, message: str, **details: object) -> Activity:
        activity = Activity(kind, plain(message, MAX_MESSAGE_CHARS), details=details)
        return replace(activity, at=self._signal_at or activity.at)

    def _log_input(self, message: str, by: str) -> None:
        self._note(self._activity("input", message, **({"by": by} if by else {})))

    def _log_answer(self, question: Attention, answer: str, by: str) -> None:
        """Of an answer by keys, only the program knows what it was."""
        self._keyed = None
        answer = plain(" ".join(answer.split()), MAX_ANSWER_CHARS)
        words = f'Answered "{answer}" to' if answer else "Answered in the terminal"
        details = {"by": by, "questionId": question.question_id, "answer": answer}
        self._note(self._activity("input", f"{words}: {question.message}", **details))

    async def _store(self) -> Unavailable | None:
        self._note()
        return await self._stored()

    # For others

    @property
    def at_rest(self) -> bool:
        """Whether a prompt that no person asked for would be typed at once."""
        if self.prompts.waiting or self._state.attention.state == "working":
            return False
        return not self._readiness.obstacle(hurried=False, automatic=True, replies=False)

    async def is_receptive(self) -> bool:
        """As `at_rest`, but an agent whose screen stands still is not believed to be at work."""
        with self._reaching():
            await self._watcher.refresh()
        obstacle = self._readiness.obstacle(hurried=False, automatic=True, replies=False)
        return not (self.prompts.waiting or obstacle)

    async def asks(self) -> bool:
        with self._reaching():
            await self._watcher.refresh()
        return self._tracker.blocked or self._state.attention.state == "needs_input"

    async def lingers(self) -> bool:
        """Whether its turn has ended while its screen shows work that goes on."""
        with self._reaching():
            await self._watcher.refresh()
        return self._tracker.memory.turn == "done" and self._tracker.memory.busy

    async def report(self, report: Report) -> None:
        """Through the keeper's journal, like any other, so that all keep their order."""
        with self._reaching():
            if not await self._keeper.report(report):
                raise Limited("too_many_reports", "This session reports too often. Report less.")

    async def submit(self, text: str, by: str, *, automatic: bool = False) -> Verdict:
        """Type a prompt. It is `automatic` unless a person aimed it at this session."""
        shown, self._keyed = self._state.attention, None
        with self._reaching():
            verdict = await self.prompts.submit(Prompt(cleaned(text), by, automatic))
        if shown.question_id and not automatic:
            self._log_answer(shown, text, by)
        return verdict

    async def answer(self, question_id: str, index: int, by: str) -> None:
        with self._reaching():
            await self._watcher.refresh()
            memory = self._tracker.memory
            shown, question, dialog = memory.shown, memory.question, memory.dialog
            if not question or question_id != shown.question_id or self._answering == question_id:
                raise question_gone()
            if not 0 <= index < len(shown.choices):
                count = len(shown.choices)
                raise Invalid("bad_choice", f"This question has {count} choices, counted from 0.")
            self._answering, self._keyed = question_id, None
            answering = Answering(question, self._tracker, self._watcher, self._hands)
            try:
                if dialog:
                    await answering.pick(dialog.choices[index])
                    if memory.question is question:
                        self._tracker.on_key("enter", time())
                else:  # it asked in words, and gets the same words back
                    self.prompts.add(Prompt(shown.choices[index], by, replies=True))
                    memory.ask = None  # only now, since a full queue refuses
            finally:
                self._answering = None
            self._log_answer(shown, shown.choices[index], by)
            self._watcher.settle()
        with suppress(KeeperGone):  # the answer may have been to exit
            await answering.until_gone()

    async def attach_image(self, upload: Upload, folder: Path) -> None:
        """Paste its path, and leave the rest of the prompt and the Enter to the person."""
        with self._reaching():
            path = await asyncio.to_thread(upload.store, folder)
            for _ in range(PASTE_TRIES):
                look = await self._watcher.refresh()
                if self._tracker.blocked or self._watcher.sight.menu:
                    break
                guard = self._hands.outside_dialogs(look)
                paste = Operation(secrets.token_hex(8), pasted(path, look), False, guard)
                if (await self._hands.type(paste)).outcome == "typed":
                    self._draft.apply("text", len(path))
                    self._readiness.typed_at = time()
                    return
            raise dialog_showing("")

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        ended = Conflict("session_ended", "This session has ended. Resume it first.")
        if not self._state.running:
            raise ended
        self._keeper.require_current()
        try:
            yield
        except KeeperGone:
            raise ended from None
