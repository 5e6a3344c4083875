"""Picking one of a dialog's choices, and making sure that it is that dialog and that choice."""

import asyncio
import secrets
from collections.abc import Callable
from time import time

from conductor import patterns
from conductor.agents.recipes import KEYS
from conductor.errors import Conflict
from conductor.session.attention.dialogs import Choice, Dialog
from conductor.session.attention.tracker import OpenQuestion, Tracker
from conductor.session.attention.watcher import Watcher
from conductor.session.typist.hands import Hands
from conductor.terminal.wire import Look, Operation

WARM_UP_S = 0.6  # agents ignore the keys of a dialog's first moments, taking them for accidents
KEY_GAP_S = 0.3  # and an Enter that follows an arrow too closely
REACTION_S = 2.0
POLL_S = 0.03
MAX_STEPS = 40


def question_gone() -> Conflict:
    return Conflict("question_gone", "That question is gone: it was answered or replaced.")


class Answering:
    """One attempt to answer one question."""

    def __init__(
        self, question: OpenQuestion, tracker: Tracker, watcher: Watcher, hands: Hands
    ) -> None:
        self._question = question
        self._tracker = tracker
        self._watcher = watcher
        self._hands = hands

    async def pick(self, choice: Choice) -> None:
        await asyncio.sleep(self._question.since + WARM_UP_S - time())
        *first, last = choice.keys or [KEYS["enter"]]
        for key in first:
            await self._press(lambda _, key=key: key, final=False)  # type: ignore[misc]
            await asyncio.sleep(KEY_GAP_S)
        dialog = await self._press(lambda shown: self._towards(choice, shown) or last, final=True)
        if dialog.echoes and last.isalnum():
            await self._follow_up(lambda look: look.before_cursor.endswith(last), KEY_GAP_S)
        elif pattern := choice.confirm:
            await self._follow_up(
                lambda look: bool(patterns.search(pattern, patterns.squeezed(look.text))),
                REACTION_S,
            )

    async def until_gone(self) -> None:
        """Or asked anew. Until then, a prompt would be refused for this very dialog."""
        while self._tracker.memory.question is self._question and self._question.answered_at:
            await asyncio.sleep(POLL_S)
            await self._watcher.refresh()

    def _towards(self, choice: Choice, dialog: Dialog) -> str | None:
        """The arrow that brings the highlight nearer, unless it is there or is not needed."""
        if choice.keys or choice.place == dialog.selected:
            return None
        if choice.place is None or dialog.selected is None:
            raise _not_taken()
        back, on = ("left", "right") if dialog.sideways else ("up", "down")
        return KEYS[on if choice.place > dialog.selected else back]

    async def _press(self, key_for: Callable[[Dialog], str], *, final: bool) -> Dialog:
        """Press until a key has gone in that is no arrow, or if not `final`, any key."""
        for _ in range(MAX_STEPS):
            look, dialog = await self._look()
            key = key_for(dialog)
            moves = final and key.startswith("\x1b[")
            name = self._question.id if final and not moves else secrets.token_hex(8)
            subject = patterns.squeezed(dialog.subject.partition("\n")[0])[:200]
            words = dialog.anchor[-200:], "" if dialog.previews else subject
            guard = self._hands.while_showing(look, *words)
            outcome = (await self._hands.type(Operation(name, key, False, guard))).outcome
            if outcome == "repeated":
                raise question_gone()
            if outcome == "refused":
                await asyncio.sleep(POLL_S)
            elif moves:
                await self._until_moved(dialog.selected)
            else:
                return dialog
        raise _not_taken()

    async def _look(self) -> tuple[Look, Dialog]:
        deadline = time() + REACTION_S
        while time() < deadline:
            look = await self._watcher.refresh(styled=True)
            if self._tracker.memory.question is not self._question or self._question.answered_at:
                break
            if dialog := self._watcher.sight.dialog:
                if dialog.identity != self._question.identity:
                    break
                return look, dialog
            await asyncio.sleep(POLL_S)  # it may be being redrawn
        raise question_gone()

    async def _until_moved(self, selected: int | None) -> None:
        deadline = time() + REACTION_S
        while (await self._look())[1].selected == selected:
            if time() > deadline:
                raise _not_taken()
            await asyncio.sleep(POLL_S)
        await asyncio.sleep(KEY_GAP_S)

    async def _follow_up(self, wants_enter: Callable[[Look], bool], patience_s: float) -> None:
        deadline = time() + patience_s
        while not wants_enter(look := await self._watcher.refresh()):
            if time() > deadline:
                return
            await asyncio.sleep(POLL_S)
        await asyncio.sleep(KEY_GAP_S)
        if wants_enter(look := await self._watcher.refresh()):
            guard = self._hands.while_showing(look)
            await self._hands.type(Operation(f"{self._question.id}+", "\r", False, guard))


def _not_taken() -> Conflict:
    return Conflict(
        "answer_not_taken",
        "The dialog did not follow the keys, so nothing was picked. Use the terminal.",
    )
