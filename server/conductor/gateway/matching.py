"""Which conversation a request goes on with, if any. No I/O.

An agent must know nothing of a chat that is not its client's. So a request that brings a history
goes on only with a conversation that has had that history. One that brings none goes on only with
a conversation that it names.
"""

import secrets
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from conductor.gateway.ask import Ask, Source
from conductor.gateway.history import Said, fingerprints
from conductor.session.state import now

_BROKEN_OFF = "?"  # in place of a fingerprint, and equal to none


class Owed(NamedTuple):
    """An answer that has been asked for and not yet given."""

    request: str  # its digest
    turn: str  # the key of its turn


@dataclass
class Conversation:
    id: str  # its session's Setup.key too, which lasts through a resume
    key_id: str
    source: Source
    session_key: str
    name: str = ""  # its session's
    model: str = ""  # as the client last named it
    instructions: str = ""  # the system messages that it goes by
    history: list[str] = field(default_factory=list)  # a fingerprint of each message
    past_in: str = ""  # the conversation that last answered this chat, whose transcript has it
    owed: Owed | None = None
    retired: bool = False  # nothing goes on with it
    used_at: datetime = field(default_factory=now)

    def has_had(self, history: list[str]) -> bool:
        """A client that names its chat may leave out the oldest messages."""
        ours = self.history[-len(history) :] if self.source == "header" else self.history
        return ours == history and not self.owed

    def instructions_for(self, ask: Ask) -> str:
        """A client that sends only its latest message need not repeat them."""
        return ask.chat.system or ("" if ask.history else self.instructions)

    def begin(self, ask: Ask) -> Owed:
        if self.owed and self.owed.request != ask.digest:
            self.break_off()
        self.owed = self.owed or Owed(ask.digest, secrets.token_hex(8))
        self.model, self.used_at = ask.route.name, now()
        return self.owed

    def answer(self, ask: Ask, text: str) -> None:
        self.history += fingerprints([*ask.chat.news, Said("assistant", text)])
        self.past_in = self.id
        self.instructions, self.owed, self.used_at = self.instructions_for(ask), None, now()

    def break_off(self) -> None:
        """There is no telling how much the agent has heard or said, so no history is its own."""
        self.history, self.owed = [_BROKEN_OFF], None


class Match(NamedTuple):
    going_on: Conversation | None = None
    replaced: Conversation | None = None


def match(
    conversations: Iterable[Conversation], ask: Ask, busy: Container[str], *, heuristic: bool
) -> Match:
    """`busy` has the ids of those that a request is using."""
    wanted = ask.key.id, ask.source, ask.session_key
    own = [c for c in conversations if (c.key_id, c.source, c.session_key) == wanted]
    own = sorted((c for c in own if not c.retired), key=lambda c: c.used_at)
    for each in own:  # a server died while this request was being answered
        if each.owed and each.owed.request == ask.digest and each.id not in busy:
            return Match(going_on=each)

    named = own[-1] if own and ask.source != "prompt" else None
    if ask.history:
        same = [each for each in own if each.has_had(ask.history)]
        found = same[0] if len(same) == 1 else None  # twins may have seen different things
    else:
        found = None if heuristic else named
    if found and not ask.reset:
        return Match(going_on=found)
    return Match(replaced=found or (named if ask.source == "header" or ask.reset else None))
