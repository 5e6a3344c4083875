"""The attention state machine. It has no clock and does no I/O: each call is told the time.

From the most trusted down: a dialog on the screen, OSC 7501, the agent's own reports and hooks,
the bell, and the catalog's pattern.
"""

import secrets
from dataclasses import dataclass, field
from typing import Literal, cast

from conductor.agents.agent import Agent
from conductor.protocol import plain
from conductor.reports import MAX_MESSAGE_CHARS, Report
from conductor.session.attention.dialogs import Dialog
from conductor.session.attention.sight import QUIET_S, Hints, Sight
from conductor.session.attention.statuses import (
    AttentionState,
    Statuses,
    most_urgent,
    with_status,
)

DONE_SETTLE_S = 0.25  # for the screen to show work that goes on, and a hook to bring last words
DRAW_WAIT_S = 1.5  # Claude Code and Codex signal a dialog up to a second before they draw it
OTHERS_DRAW_WAIT_S = 0.04
REDRAW_S = 0.3  # a dialog that vanishes unanswered may only be being redrawn
ANSWER_WAIT_S = 1.5  # a dialog that outlasts its answer by this much is asked anew
INTERRUPT_QUIET_S = 2.0
UNTOLD_END_S = 5.0  # how long a hook may take to tell of an end that the screen shows

Key = Literal["enter", "cancel", "text"]


@dataclass(frozen=True)
class Attention:
    state: AttentionState = "idle"
    words: str = ""
    subject: str = ""
    question_id: str | None = None
    choices: tuple[str, ...] = ()
    dialog: bool = False  # text would act as keys, so it is refused

    @property
    def message(self) -> str:
        text = plain(" ".join(f"{self.words} {self.subject}".split()), MAX_MESSAGE_CHARS + 1)
        return text if len(text) <= MAX_MESSAGE_CHARS else f"{text[: MAX_MESSAGE_CHARS - 1]}…"


@dataclass(frozen=True)
class Ask:
    """A question that was signalled rather than seen."""

    source: Literal["agent", "hook", "bell"]
    message: str
    choices: tuple[str, ...] = ()
    modal: bool = False


@dataclass
class OpenQuestion:
    identity: str
    since: float
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    answered_at: float | None = None
    closed: bool = False  # the agent has said so, though the screen may not show it yet


@dataclass
class Memory:
    """All that the machine knows. It is stored, so a restart changes nothing."""

    statuses: Statuses = field(default_factory=dict)
    turn: AttentionState = "idle"
    turn_at: float = 0
    words: str = ""
    last_words: str = ""  # from a hook, which may come before the status that they belong to
    unexplained: bool = False  # the turn is over, and only the screen says how
    cancelled: bool = False  # a person tried to interrupt it, and no hook may tell
    only_seen: bool = False  # nothing but the screen has said that this turn began
    reports_itself: bool = False
    started: bool = False
    ask: Ask | None = None
    signalled_at: float = 0
    dialog: Dialog | None = None
    vanished_at: float | None = None
    dismissed: tuple[str, int] | None = None
    busy: bool = False
    waiting: str = ""
    question: OpenQuestion | None = None
    shown: Attention = field(default_factory=Attention)


class Tracker:
    def __init__(self, agent: Agent, memory: Memory, *, reads_endings: bool = False) -> None:
        self.memory = memory
        self._agent = agent
        self._reads_endings = reads_endings
        self._news: list[Attention] = []

    # What others may ask

    @property
    def signalled(self) -> bool:
        """Whether the agent says that a dialog is open."""
        m = self.memory
        return most_urgent(m.statuses).state == "needs_input" or bool(m.ask and m.ask.modal)

    @property
    def blocked(self) -> bool:
        """Whether a dialog is, or may be, open. Nothing but its answer may be typed then."""
        return self.signalled or self.memory.dialog is not None

    def hints(self, steady_s: float) -> Hints:
        m = self.memory
        at_rest = m.turn == "done" or m.ask is not None
        return Hints(self.signalled, at_rest, m.started, m.dismissed, steady_s, m.dialog)

    # Signals

    def on_status(self, status: dict[str, str], at: float) -> None:
        m = self.memory
        if status.get("kind") == "auth" and self._agent.screen.input:
            status = status | {"state": "error"}  # a refused key, said beside a working input box
        before, first = most_urgent(m.statuses), not m.statuses
        m.statuses, m.reports_itself = with_status(m.statuses, status), True
        if (after := most_urgent(m.statuses)) == before and not first:
            return
        if m.ask and m.ask.source != "agent":
            m.ask = None
        if before.state == "needs_input":
            self._close_question(at)
        if after.state == "needs_input":
            m.signalled_at = at
        elif (before.state, after.state) == ("working", "idle") and self._reads_endings:
            self._set_turn("done", "", at)
        else:
            last_words = m.last_words if after.state in ("done", "error") else ""
            self._set_turn(after.state, after.message or last_words, at)

    def on_report(self, report: Report, at: float) -> None:
        m, message = self.memory, report.get("message", "")
        if not (state := report.get("state")):
            return
        from_hook, m.reports_itself, m.only_seen = "hook" in report, True, False
        if report.get("prompted") and m.ask and not m.ask.modal:
            m.ask = None
        if from_hook and m.statuses:  # they run late, so beside OSC 7501 they only add words
            if state in ("done", "error") and message:
                m.last_words = message
                m.words = message if m.turn == state else m.words
            return
        if state == "needs_input":
            self._on_ask(report, at)
            return
        if m.ask and not (from_hook and m.ask.source == "agent"):
            self._close_question(at)
            m.ask = None
        repeated = state == m.turn and not message  # such as a reminder that it is still at rest
        # A model says "done" from inside a turn, whose true end its program will signal.
        mid_turn = most_urgent(m.statuses).state == "working" and not self._agent.is_plain
        if mid_turn and state != "working":
            m.last_words = message
        elif not repeated:
            self._set_turn(cast(AttentionState, state.replace("clear", "idle")), message, at)

    def _on_ask(self, report: Report, at: float) -> None:
        m = self.memory
        choices, modal = tuple(report.get("choices", ())), report.get("modal", False)
        m.ask = Ask(
            "hook" if "hook" in report else "agent", report.get("message", ""), choices, modal
        )
        m.signalled_at = at
        if not (m.statuses or modal):
            self._set_turn("idle", "", at)

    def on_bell(self, message: str = "") -> bool:
        """Also for a notification, which has a message. Returns whether it counts as a question."""
        m = self.memory
        tells_better = bool(m.statuses and self._agent.adapter)
        means_nothing = self._agent.is_plain and not message
        ends_the_turn = m.turn == "done"
        says_less = m.ask and not (m.ask.source == "bell" and message)
        if tells_better or means_nothing or ends_the_turn or says_less:
            return False
        m.ask = Ask("bell", message)
        return True

    def on_key(self, key: Key, at: float) -> None:
        """A person's key, or one of ours."""
        m = self.memory
        if self.blocked:
            self._mark_answered(at)
            m.cancelled |= m.only_seen
            if m.ask and m.ask.source != "agent":
                m.ask = None
                m.cancelled = not m.statuses  # if that was a refusal, no hook may follow
            return
        if m.ask and (key == "enter" or m.ask.source == "bell"):
            m.ask = None
        m.waiting = ""
        if key == "cancel":
            m.cancelled = m.turn == "working" and not m.statuses
        elif key == "enter":
            m.started |= not m.reports_itself
            if m.turn in ("done", "error") and not m.statuses:
                self._set_turn("idle", "", at)

    def on_sight(self, sight: Sight, steady_s: float, at: float) -> None:
        m = self.memory
        if sight.busy and not (m.busy or m.statuses) and (m.only_seen or m.turn != "working"):
            self._set_turn("working", "", at)
            m.only_seen = True
        m.busy, m.waiting = sight.busy, sight.waiting
        if m.dialog and not sight.dialog and not (m.question and m.question.answered_at):
            m.vanished_at = m.vanished_at or at
            if at < m.vanished_at + REDRAW_S:
                return
        # Until the input box is back, the dialog may only have become too small to be read.
        is_gone = not sight.dialog and (sight.input is not None or not self._agent.screen.input)
        if m.dialog and is_gone and m.ask and m.ask.modal:
            m.ask = None
        if m.dialog and sight.dialog and self._agent.dialogs and sight.dialog.replaces(m.dialog):
            m.question = None
        m.dialog, m.vanished_at = sight.dialog, None
        if m.busy or m.dialog:
            return
        if m.cancelled:
            if steady_s >= INTERRUPT_QUIET_S:
                self._set_turn("idle" if m.turn == "working" else m.turn, "", at)
        elif m.only_seen and steady_s >= (UNTOLD_END_S if m.reports_itself else QUIET_S):
            self._set_turn("done", "", at)

    def start_over(self) -> None:
        """Another program has the terminal now."""
        vars(self.memory).update(vars(Memory(shown=self.memory.shown)))

    def explain(self, report: Report) -> None:
        """Say how a turn ended, of which the agent said only that it did."""
        m = self.memory
        m.turn = cast(AttentionState, report.get("state", "done"))
        m.words, m.unexplained = report.get("message", ""), False

    # The result

    def wait_until(self) -> float:
        """Before this moment, what is shown should not change: more is about to be known."""
        m = self.memory
        if self.signalled and not m.dialog and m.shown.state != "needs_input":
            return m.signalled_at + (DRAW_WAIT_S if self._agent.dialogs else OTHERS_DRAW_WAIT_S)
        if m.turn == "done" and m.shown.state == "working" and not (self.blocked or m.ask):
            return m.turn_at + DONE_SETTLE_S
        return 0

    @property
    def restless(self) -> bool:
        """Whether time alone may change the result."""
        m = self.memory
        answered = bool(m.question and m.question.answered_at)
        return answered or m.unexplained or m.cancelled or m.only_seen or bool(m.vanished_at)

    def settle(self, now: float) -> list[Attention]:
        """Bring `memory.shown` up to date. Returns each change that is worth an event."""
        m = self.memory
        if now >= self.wait_until() and not m.unexplained:
            asked_before = m.question and m.question.identity
            attention = self._question(now) or self._turn()
            is_new = bool(m.question and m.question.identity != asked_before)
            if attention.state != m.shown.state or (is_new and attention.question_id):
                self._news.append(attention)
            m.shown = attention
        news, self._news = self._news, []
        return news

    def _turn(self) -> Attention:
        m = self.memory
        if m.busy and m.turn in ("idle", "done"):
            return Attention("working")
        return Attention(m.turn, m.words)

    def _question(self, now: float) -> Attention | None:
        m = self.memory
        if not (asked := self._asked()):
            m.question = None
            return None
        identity, attention = asked
        question = m.question
        answered_at = question and question.answered_at
        outlasted = answered_at and now > answered_at + ANSWER_WAIT_S
        # The agent's signal may outlive the dialog that it was about by a moment.
        stale = answered_at and self.signalled and not m.dialog and m.signalled_at < answered_at
        if not question or outlasted or (question.identity != identity and not stale):
            question = m.question = OpenQuestion(identity, now)
        if question.closed and not self.signalled:
            return None
        if question.answered_at:
            return Attention("needs_input", attention.words, attention.subject, dialog=self.blocked)
        words, subject, choices = attention.words, attention.subject, attention.choices
        return Attention("needs_input", words, subject, question.id, choices, self.blocked)

    def _asked(self) -> tuple[str, Attention] | None:
        """The most trusted question there is, and what tells it from the next one."""
        m, status = self.memory, most_urgent(self.memory.statuses)
        told = status.message if status.state == "needs_input" else m.ask.message if m.ask else ""
        if dialog := m.dialog:
            words = dialog.words or told or "Choose one"
            subject = dialog.subject or (told if _adds_to(told, dialog) else "")
            labels = tuple(choice.label for choice in dialog.choices)
            return dialog.identity, Attention(words=words, subject=subject, choices=labels)
        if status.state == "needs_input":
            return f"status:{told}", Attention(words=told)
        if m.ask:
            return f"{m.ask}", Attention(words=told, choices=m.ask.choices)
        if m.waiting and m.turn != "done":
            return f"line:{m.waiting}", Attention(words=m.waiting.strip())
        return None

    # Steps

    def _set_turn(self, turn: AttentionState, words: str, at: float) -> None:
        m = self.memory
        unshown = m.turn == "done" and m.shown.state == "working" and not m.busy
        if unshown and turn != "done":  # a short rest is still the end of a turn
            m.shown = Attention("done", m.words)
            self._news.append(m.shown)
        m.turn, m.words, m.turn_at, m.cancelled, m.only_seen = turn, words, at, False, False
        m.unexplained = self._reads_endings and turn == "done" and not words
        if turn == "working":
            m.started, m.last_words = True, ""

    def _mark_answered(self, at: float) -> None:
        m = self.memory
        if m.question and m.dialog:
            m.question.answered_at = at
        if m.dialog and m.dialog.trail is not None:
            m.dismissed = m.dialog.anchor, m.dialog.trail

    def _close_question(self, at: float) -> None:
        m = self.memory
        if m.question and m.dialog and not m.question.answered_at:
            self._mark_answered(at)
        if m.question and m.dialog:
            m.question.closed = True
        else:
            m.question = None


def _adds_to(told: str, dialog: Dialog) -> bool:
    """Whether the agent's own message names a subject that the dialog's words do not."""
    if told == "dialog open":  # all that Claude Code says of some
        return False
    last_word = told.rpartition("/")[2].rpartition(" ")[2]
    words = dialog.words.casefold()
    return bool(words) and words not in told.casefold() and last_word.casefold() not in words
