"""The one routine that types a prompt: when the agent is ready, once, and never into a dialog.

A prompt is stored before it is typed, and the keeper does an operation only once. So a server that
dies at any point neither loses it nor repeats it. On a full disk, one that need not wait is typed
all the same.
"""

import asyncio
import re
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from time import time
from typing import Literal

from conductor import patterns
from conductor.agents.agent import Agent
from conductor.errors import Conflict, Invalid, Limited, NotFound, TooLarge, Unavailable
from conductor.protocol import Message
from conductor.session.attention.tracker import Tracker
from conductor.session.attention.watcher import Watcher
from conductor.session.typist import readiness
from conductor.session.typist.draft import Draft
from conductor.session.typist.hands import Hands, pasted
from conductor.terminal.client import KeeperGone
from conductor.terminal.wire import Operation

MAX_PROMPT_BYTES = 256 * 1024
MAX_LINE_BYTES = 4000  # the kernel drops the rest of a line for a program that reads whole lines
MAX_WAITING = 20
CALLER_WAIT_S = 20
TAKEN_WITHIN_S = 3.0
POLL_S = 0.1
WAITING_POLL_S = 0.25
MAX_LEFTOVER_LINES = 50
REMEMBERED_OFFERS = 32

Verdict = Literal["taken", "queued", "unconfirmed"]

_UNTYPABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_PASSING = ("", readiness.STARTING, readiness.SETTLING)
_TOO_LONG = f"this program reads lines of at most {MAX_LINE_BYTES} bytes"


@dataclass
class Prompt:
    text: str
    by: str
    automatic: bool = False  # no person aimed it at this session
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    replies: bool = False  # to a question that the agent has asked in words
    hurried: bool = False  # a person said to send it now
    stage: Literal["waiting", "typing", "entered", "held"] = "waiting"
    screen: int = 0  # as it was at the Enter
    acknowledged: bool = False  # the agent has signalled since
    obstacle: str = ""
    offered: bool = False  # its sender keeps it until it has been typed
    opening: bool = False  # a member's role prompt


def cleaned(text: str) -> str:
    """Without the characters that would be keys, or would end a bracketed paste."""
    text = _UNTYPABLE.sub("", re.sub(r"\r\n?", "\n", text)).strip("\n\ufeff")
    if not text.strip():
        raise Invalid("empty_prompt", "The prompt has no text.")
    if len(text.encode()) > MAX_PROMPT_BYTES:
        message = f"A prompt is at most {MAX_PROMPT_BYTES} bytes. Put the rest in a file."
        raise TooLarge("prompt_too_large", message)
    return text


def one_line(text: str) -> str:
    """Safe to type, and perhaps empty."""
    return _UNTYPABLE.sub("", re.sub(r"\r\n|[\r\n\t]", " ", text)).strip(" \ufeff")


def disarmed(text: str) -> str:
    """Agents run what begins with "!", and lose the Enter after "@file", "$NAME" or a backslash."""
    return (
        " " * text.startswith("!") + text + " " * bool(re.search(r"([@$]\S*|\\)\Z", text[-4096:]))
    )


def dialog_showing(words: str) -> Conflict:
    question = f' ("{words}")' if words else ""
    return Conflict(
        "dialog_showing",
        f"The agent shows a dialog{question}, where text would pick an answer. Answer it first.",
    )


@dataclass
class Prompts:
    waiting: list[Prompt]  # part of the session's stored state
    delivered: list[str]  # and so is this
    agent: Agent
    tracker: Tracker
    watcher: Watcher
    readiness: readiness.Readiness
    draft: Draft
    hands: Hands
    changed: Callable[[], Awaitable[Unavailable | None]]  # show and store the list, or say why not
    log: Callable[[str, str], None]  # an activity's message, and whose it is
    _added: asyncio.Event = field(default_factory=asyncio.Event)
    _callers: dict[str, asyncio.Future[Verdict]] = field(default_factory=dict)
    _last_typed: str = ""

    # Asking

    async def submit(self, prompt: Prompt) -> Verdict:
        """`queued` means that it is stored, and will be typed when its obstacle is gone."""
        if prompt.automatic and self.agent.is_plain:
            raise Conflict(
                "plain_shell", "This session is a plain shell, which would run the text."
            )
        await self.watcher.refresh()
        if not prompt.automatic and (self.tracker.blocked or self.watcher.sight.menu):
            raise dialog_showing(self.tracker.memory.shown.message if self.tracker.blocked else "")
        prompt.replies = bool(self.tracker.memory.ask) and not prompt.automatic
        self.add(prompt)
        verdict = self._callers[prompt.id] = asyncio.Future[Verdict]()
        try:
            unstored = await self.changed()
            self._release_callers()
            outcome = await asyncio.wait_for(verdict, CALLER_WAIT_S)
        except TimeoutError:
            outcome = "queued"
        finally:
            del self._callers[prompt.id]
        if outcome == "queued" and unstored:
            await self._store_or_take_back(prompt)
        return outcome

    async def _store_or_take_back(self, prompt: Prompt) -> None:
        failure = await self.changed()
        if failure and prompt.stage == "waiting" and prompt in self.waiting:
            self.waiting.remove(prompt)
            await self.changed()
            raise failure

    async def offer(self, prompt: Prompt) -> bool:
        """Type it now, or take it back. Returns whether it was typed, now or by an earlier call."""
        if prompt.id not in self.delivered and not self._untyped(prompt.id):
            self.add(prompt)
        while untyped := self._untyped(prompt.id):
            if untyped.stage == "waiting" and self.waiting[0].obstacle not in _PASSING:
                self.waiting.remove(untyped)
                await self.changed()
            else:
                await asyncio.sleep(POLL_S / 2)
        return prompt.id in self.delivered

    def _untyped(self, prompt_id: str) -> Prompt | None:
        untyped = (prompt for prompt in self.waiting if prompt.stage in ("waiting", "typing"))
        return next((prompt for prompt in untyped if prompt.id == prompt_id), None)

    @property
    def unopened(self) -> bool:
        """Whether an opening prompt has yet to be typed."""
        return any(prompt.opening and self._untyped(prompt.id) for prompt in self.waiting)

    @property
    def longest(self) -> int:
        """How many bytes of a prompt the program can take, going by the last look."""
        return MAX_LINE_BYTES if self.watcher.look.line_mode else MAX_PROMPT_BYTES

    def add(self, prompt: Prompt) -> None:
        if len(self.waiting) >= MAX_WAITING:
            raise Limited("too_many_prompts", f"{MAX_WAITING} prompts already wait for this agent.")
        ahead = [p for p in self.waiting if not prompt.replies or p.replies or p.stage != "waiting"]
        self.waiting.insert(len(ahead), prompt)
        self._added.set()

    async def hurry(self, prompt_id: str) -> None:
        prompt = self._unsent(prompt_id)
        prompt.hurried = True
        place = int(self.waiting[0].stage != "waiting")
        self.waiting.remove(prompt)
        self.waiting.insert(place, prompt)
        await self.changed()

    async def discard(self, prompt_id: str, by: str) -> None:
        prompt = self._unsent(prompt_id)
        await self._finish(prompt, "unconfirmed", f"Prompt discarded: {prompt.text}", by)

    def _unsent(self, prompt_id: str) -> Prompt:
        for prompt in self.waiting:
            if prompt.id == prompt_id and prompt.stage == "waiting":
                return prompt
        raise NotFound("prompt_not_found", "That prompt no longer waits.")

    # What the journal says, in its order, also after a restart

    def on_outcome(self, fields: Message, at: float) -> None:
        if not (prompt := self._untyped(fields["id"])):
            return
        prompt.screen = fields["screen"]
        if fields["outcome"] == "refused":
            prompt.stage = "waiting"
            return
        if prompt.offered:
            self.delivered[:] = [*self.delivered, prompt.id][-REMEMBERED_OFFERS:]
        if fields["outcome"] == "held":
            prompt.stage = "held"
            self.draft.apply("text", len(prompt.text))
        else:
            prompt.stage = "entered"
            self.log(f"Prompt: {prompt.text}", prompt.by)
            if prompt.hurried:  # else it was empty, and holds only keys that come after
                self.draft.clear()
            self.tracker.on_key("enter", at)

    def on_activity(self) -> None:
        """The agent has signalled that it is at work, or through with it."""
        if self.waiting and self.waiting[0].stage == "entered":
            self.waiting[0].acknowledged = True

    def on_end(self, *, keep: bool) -> None:
        """Those that are kept go on in the session that resumes this one."""
        untyped = [p for p in self.waiting if p.stage == "waiting" and not p.offered]
        for prompt in self.waiting:
            self._tell(prompt, "taken" if prompt.stage == "entered" else "unconfirmed")
        self.waiting[:] = untyped if keep else []
        for prompt in untyped:
            words = "Kept for a resume" if keep else "The session ended before this was typed"
            self.log(f"{words}: {prompt.text}", prompt.by)

    def on_release(self) -> None:
        """The next server goes on with them."""
        for prompt in self.waiting:
            self._tell(prompt, "taken" if prompt.stage == "entered" else "queued")

    # Typing

    async def run(self) -> None:
        while True:
            if not self.waiting:
                self._added.clear()
                await self._added.wait()
                self.readiness.asked_at = time()
                await self.changed()  # stored before it is typed
                continue
            try:
                await self._advance(self.waiting[0])
            except (KeeperGone, Unavailable, Conflict):  # the next attempt will tell
                await asyncio.sleep(WAITING_POLL_S)

    async def _advance(self, prompt: Prompt) -> None:
        if prompt.stage == "held":
            words = "Something came between, so the prompt waits unsent in the agent's input. "
            words += f"Answer any question, then press Enter there: {prompt.text}"
            await self._finish(prompt, "unconfirmed", words, prompt.by)
        elif prompt.stage == "entered":
            if await self._confirm(prompt):
                await self._finish(prompt, "taken")
            else:
                self.draft.apply("text", len(prompt.text))  # so that the next does not join it
                await self._finish(prompt, "unconfirmed", "No sign that the agent took the prompt")
        elif obstacle := await self._obstacle(prompt):
            if obstacle != prompt.obstacle:
                prompt.obstacle = obstacle
                await self.changed()
            self._release_callers()
            await asyncio.sleep(POLL_S if self._callers else WAITING_POLL_S)
        elif self.waiting[:1] == [prompt] and prompt.stage in ("waiting", "typing"):
            await self._type(prompt)

    async def _obstacle(self, prompt: Prompt) -> str | None:
        look = await self.watcher.refresh()
        await self._clear_leftover()
        ask = self.tracker.memory.ask
        awaited = prompt.opening and not (ask and ask.choices)  # it only says that it is ready
        obstacle = self.readiness.obstacle(
            hurried=prompt.hurried, automatic=prompt.automatic, replies=prompt.replies or awaited
        )
        if not obstacle and look.line_mode and len(prompt.text.encode()) > MAX_LINE_BYTES:
            return _TOO_LONG
        return obstacle

    async def _type(self, prompt: Prompt) -> None:
        look = self.watcher.look
        text = prompt.text if self.agent.is_plain else disarmed(prompt.text)
        guard = self.hands.outside_dialogs(look, text)
        if self.readiness.gave_up_waiting:
            self.readiness.gave_up_waiting = False
            self.log(f"Not ready after {readiness.START_ANYWAY_S} s, so typing anyway", "")
        prompt.stage, prompt.obstacle, self._last_typed = "typing", "", text
        result = await self.hands.type(Operation(prompt.id, pasted(text, look), True, guard))
        if result.outcome == "refused":
            await asyncio.sleep(POLL_S)

    async def _confirm(self, prompt: Prompt) -> bool:
        if (taken := await self._reaction(prompt)) is not None:
            return taken
        # It is still in the input box, so that box has the focus and another Enter is safe.
        guard = self.hands.outside_dialogs(self.watcher.look)
        if (await self.hands.type(Operation(f"{prompt.id}+", "\r", False, guard)))[0] != "typed":
            return False
        self.log("The prompt was not taken, so Enter was pressed once more", "")
        return bool(await self._reaction(prompt))

    async def _reaction(self, prompt: Prompt) -> bool | None:
        """Whether the agent took the prompt. None if it is seen to have stayed in the input box."""
        deadline, tail = time() + TAKEN_WITHIN_S, patterns.squeezed(prompt.text)[-20:]
        while not prompt.acknowledged:
            look = await self.watcher.refresh()
            if self.tracker.blocked:
                return look.fingerprint != prompt.screen
            box = self.watcher.sight.input
            at_cursor = patterns.squeezed(look.before_cursor.rpartition("\n")[2])
            moved_on = look.fingerprint != prompt.screen and not at_cursor.endswith(tail)
            overdue = time() > deadline
            if box and overdue:
                return None if not self.draft.length else False
            if overdue or (moved_on and not box and not self.tracker.memory.reports_itself):
                return moved_on
            await asyncio.sleep(POLL_S / 2)
        return True

    async def _clear_leftover(self) -> None:
        """An early interrupt puts our last prompt back in the box, for the next to join."""
        for _ in range(MAX_LEFTOVER_LINES):
            box, memory = self.watcher.sight.input, self.tracker.memory
            if not box or self.draft.length or self.draft.moved or memory.turn == "working":
                return
            if not patterns.squeezed(self._last_typed).startswith(box) or self.tracker.blocked:
                return
            guard = self.hands.outside_dialogs(self.watcher.look)
            await self.hands.type(Operation(secrets.token_hex(8), "\x15", False, guard))
            await asyncio.sleep(POLL_S)
            await self.watcher.refresh()

    async def _finish(
        self, prompt: Prompt, verdict: Verdict, words: str = "", by: str = ""
    ) -> None:
        if prompt in self.waiting:
            self.waiting.remove(prompt)
            if words:
                self.log(words, by)
        if verdict != "taken":
            self._last_typed = ""  # what is in the box now was never sent, and must not be lost
        self.readiness.asked_at = time()
        try:
            await self.changed()
        finally:  # the prompt may have ended the session, and this task with it
            self._tell(prompt, verdict)

    def _release_callers(self) -> None:
        """Nobody is kept waiting for an obstacle that may last."""
        if self.waiting and self.waiting[0].obstacle not in _PASSING:
            for prompt in self.waiting:
                self._tell(prompt, "queued")

    def _tell(self, prompt: Prompt, verdict: Verdict) -> None:
        with suppress(KeyError, asyncio.InvalidStateError):
            self._callers[prompt.id].set_result(verdict)
