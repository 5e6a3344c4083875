"""Having the keeper type, under a guard made from the last look at the screen."""

import asyncio
import re
from typing import NamedTuple

from conductor import patterns
from conductor.agents.agent import Agent
from conductor.protocol import Message
from conductor.terminal.client import KeeperClient, not_answering
from conductor.terminal.wire import Guard, Look, Operation, Outcome

OUTCOME_TIMEOUT_S = 20  # longer than the keeper ever pauses
MAX_SHOWN_CHARS = 20_000  # no screen shows more of a prompt

PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"

# What the dialogs that no catalog entry describes look like.
_SHAPES = (r"\? .{0,400}\b1[.)] .{1,300} 2[.)] ", r"(?i)[\[(]y(es)?/n(o)?[\])]|\(Y\)es/\(N\)o")


class Result(NamedTuple):
    outcome: Outcome
    screen: int  # the screen's fingerprint at the last key


class Hands:
    def __init__(self, agent: Agent, keeper: KeeperClient) -> None:
        self._agent = agent
        self._keeper = keeper
        self._waiting: dict[str, asyncio.Future[Result]] = {}

    def outside_dialogs(self, look: Look, text: str = "") -> Guard:
        """Holds if any dialog opens. `text` is about to be typed, and may itself quote one."""
        agent = self._agent
        dialogs = [
            f"(?:{rule.prompt}).*(?:{rule.footer})" if rule.footer else rule.prompt
            for rule in agent.dialogs
        ]
        screen = patterns.squeezed(look.text)
        typed = patterns.squeezed(text)[:MAX_SHOWN_CHARS]
        at_most = {
            pattern: patterns.count_beside(pattern, screen, typed)
            for pattern in (*dialogs, *(() if agent.is_plain else _SHAPES))
        }
        rings = ["bell", "notification"] if agent.signal_kind in ("bell", "pattern") else []
        return Guard(look.strokes, look.seq, ["question", *rings], [], at_most, typed)

    def while_showing(self, look: Look, *texts: str) -> Guard:
        """Holds unless the screen still has these words, and the agent has signalled nothing."""
        present = [re.escape(text).replace("\\ ", " ") for text in texts if text]
        return Guard(look.strokes, look.seq, ["status", "question"], present, {})

    async def type(self, operation: Operation) -> Result:
        self._keeper.require_current()
        result = self._waiting[operation.id] = asyncio.Future[Result]()
        self._keeper.operate(operation)
        try:
            return await asyncio.wait_for(result, OUTCOME_TIMEOUT_S)
        except TimeoutError:
            raise not_answering() from None
        finally:
            self._waiting.pop(operation.id, None)

    def on_outcome(self, fields: Message) -> None:
        if (waiting := self._waiting.get(fields["id"])) and not waiting.done():
            waiting.set_result(Result(fields["outcome"], fields["screen"]))

    def give_up(self, error: Exception) -> None:
        for waiting in self._waiting.values():
            if not waiting.done():
                waiting.set_exception(error)


def pasted(text: str, look: Look) -> str:
    """As a terminal pastes. A program that takes no pastes would run each line, so it gets one."""
    if look.bracketed_paste:
        return PASTE_START + text.replace("\n", "\r") + PASTE_END
    return re.sub(r"[\n\t]", " ", text)
