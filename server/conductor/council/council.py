"""A council's state and the steps between its states. Nothing here does any I/O.

`step` is what is due. It is stored before it is taken, and each is safe to take twice.

    running    preparing → working → merging → preparing → …
               merging → consensus | max_rounds | error
               any → aborted, with the step "stopping"
    at rest    → "rejecting" → rejected        → "accepting" → accepted        → running
"""

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from conductor.council import votes
from conductor.council.terms import Councillor, Terms
from conductor.council.votes import Vote
from conductor.errors import Conflict, Limited
from conductor.protocol import plain
from conductor.session.state import now
from conductor.turns.asking import Reply
from conductor.wording import clipped
from conductor.workspace.worktrees import Place, Worktree

MAX_MESSAGES = 200
MAX_REPLY_CHARS = 20_000  # the session's own transcript has the rest
MAX_TITLE_CHARS = 80
MAX_BARREN_ROUNDS = 3  # in a row, in which no councillor finished its turn
KEY_PREFIX = "council:"
SHARED = "_shared"  # no councillor can have this name

Status = Literal["running", "consensus", "max_rounds", "aborted", "error", "rejected", "accepted"]
Step = Literal["preparing", "working", "merging", "stopping", "rejecting", "accepting"]

_STANDINGS: dict[Status, str] = {
    "running": "is at work",
    "consensus": "has reached consensus",
    "max_rounds": "has used its rounds without a consensus",
    "aborted": "was aborted",
    "error": "cannot go on",
    "rejected": "was rejected",
    "accepted": "was accepted",
}


@dataclass
class Part:
    """One councillor's, in one round."""

    notice: str = ""  # about its worktree, for its prompt
    reply: Reply | None = None
    merged: bool = False  # or there was nothing to merge
    setback: str = ""  # why its work could not be
    cast: Vote | None = None  # as read from the whole reply

    def hear(self, reply: Reply) -> None:
        """The vote is read first, since the cut may take one end of a code block away."""
        self.cast = votes.read(reply.text)
        self.reply = replace(reply, text=clipped(reply.text, MAX_REPLY_CHARS))

    @property
    def finished(self) -> bool:
        return self.reply is not None and self.reply.outcome == "done"

    @property
    def vote(self) -> Vote | None:
        if not self.reply:
            return None
        if not self.finished:
            return Vote(False, self.reply.text)
        if self.setback:
            return Vote(False, self.setback)
        return self.cast or votes.read(self.reply.text)


@dataclass
class Round:
    number: int
    parts: dict[str, Part]  # by councillor
    planning: bool

    @property
    def unanimous(self) -> bool:
        return all(part.vote and part.vote.yes for part in self.parts.values())


@dataclass
class Message:
    """From outside the council, for every councillor."""

    key: str
    by: str
    text: str
    kind: Literal["message", "rejection"] = "message"
    round: int | None = None  # the one whose prompts have it
    at: datetime = field(default_factory=now)


@dataclass(frozen=True)
class Leftover:
    """A worktree or a branch that could not be removed without losing work."""

    name: str
    branch: str
    path: str
    reason: str


@dataclass
class Council:
    id: str
    key: str  # its starter's, so that it may ask twice
    terms: Terms
    place: Place
    base: str  # the commit that it began at
    target: str  # the owner's branch
    plan: str  # from the top of the repository
    reviews: str
    last_round: int  # the limit, which moves when it is resumed
    convener_id: str | None = None  # the session whose agent started it
    status: Status = "running"
    step: Step | None = None
    rounds: list[Round] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    failure: str = ""
    held: str = ""  # why the owner's branch lacks some of the merged work
    resumes: bool = False  # as soon as the rejection is in the plan
    accepted_tip: str = ""  # of the shared branch, with the plan still in it
    leftovers: list[Leftover] = field(default_factory=list)
    created_at: datetime = field(default_factory=now)
    ended_at: datetime | None = None

    # What it is made of

    @property
    def agents(self) -> list[Councillor]:
        return self.terms.agents

    @property
    def title(self) -> str:
        line = plain(self.terms.task.partition("\n")[0], MAX_TITLE_CHARS + 1)
        return line if len(line) <= MAX_TITLE_CHARS else f"{line[: MAX_TITLE_CHARS - 1]}…"

    @property
    def project(self) -> Path:
        return self.place.source / self.place.below

    def session_key(self, name: str) -> str:
        return f"{KEY_PREFIX}{self.id}:{name}"

    def worktree(self, name: str) -> Worktree:
        """That of SHARED is only a branch, and is never checked out."""
        worktree = self.place.worktree(
            f"{self.id}-{name}", f"council-{self.id}/{name}", f"council/{self.id}/{name}"
        )
        worktree.base, worktree.target = self.base, self.target
        return worktree

    # How it stands

    @property
    def round(self) -> Round:
        return self.rounds[-1]

    @property
    def running(self) -> bool:
        return self.status == "running"

    @property
    def undecided(self) -> bool:
        """It has ended, and can be accepted, rejected or resumed."""
        return self.status not in ("running", "accepted")

    @property
    def standing(self) -> str:
        """Words to follow “The council”."""
        return _STANDINGS[self.status]

    @property
    def last_words(self) -> dict[str, Part]:
        """Each councillor's latest part that has a reply."""
        return {name: p for each in self.rounds for name, p in each.parts.items() if p.reply}

    @property
    def undelivered(self) -> list[Message]:
        return [message for message in self.messages if message.round is None]

    def news_for(self, name: str) -> list[Message]:
        """Since that councillor last finished a turn. One that broke off may have heard nothing."""
        heard = max((r.number for r in self.rounds[:-1] if r.parts[name].finished), default=0)
        return [message for message in self.messages if (message.round or 0) > heard]

    @property
    def has_unknown_cost(self) -> bool:
        replies = (part.reply for each in self.rounds for part in each.parts.values())
        return any(reply and reply.usage and not reply.usage.get("costUsd") for reply in replies)

    def usage(self, name: str | None = None) -> dict[str, float]:
        """Of one councillor, or of all."""
        parts = (p for r in self.rounds for who, p in r.parts.items() if name in (None, who))
        total: dict[str, float] = {}
        for part in parts:
            for key, amount in part.reply.usage.items() if part.reply else ():
                total[key] = total.get(key, 0) + amount
        return total

    # Rounds

    def open_round(self) -> None:
        """It is for planning until somebody's plan is in."""
        planned = any(part.merged for each in self.rounds for part in each.parts.values())
        parts = {agent.name: Part() for agent in self.agents}
        self.rounds.append(Round(len(self.rounds) + 1, parts, planning=not planned))
        for message in self.undelivered:
            message.round = self.round.number
        self.status, self.step, self.ended_at, self.failure = "running", "preparing", None, ""

    def advance(self, done: Step, due: Step | None) -> None:
        """Unless it was aborted meanwhile."""
        if self.step == done:
            self.step = due

    def close_round(self) -> None:
        """A plan alone is no result, and a message that waits must be heard, if a round is left."""
        if self.step != "merging":
            return
        is_last = self.round.number >= self.last_round
        if self.round.unanimous and (is_last or not (self.round.planning or self.undelivered)):
            self._end("consensus")
        elif is_last:
            self._end("max_rounds")
        elif hindrance := self._overspent() or self._barren():
            self.give_up("merging", hindrance)
        else:
            self.open_round()

    def _overspent(self, new_budget: float | None = None) -> str:
        """One that cannot take a turn cannot vote, so no consensus can follow."""
        budget = new_budget or self.terms.max_budget_usd
        for agent in self.agents:
            spent = self.usage(agent.name).get("costUsd", 0)
            if budget and spent >= budget:
                return (
                    f"{agent.name} has spent ${spent:.2f}, and its limit is ${budget:g} "
                    "(maxBudgetUsd). Resume the council with a higher one."
                )
        return ""

    def _barren(self) -> str:
        recent = self.rounds[-MAX_BARREN_ROUNDS:]
        if len(recent) < MAX_BARREN_ROUNDS or any(
            part.finished for each in recent for part in each.parts.values()
        ):
            return ""
        return f"No councillor has finished a turn in {MAX_BARREN_ROUNDS} rounds."

    def give_up(self, step: Step, failure: str) -> None:
        """That step cannot be taken. What was decided before it stands."""
        if self.step == step:
            self._end("error" if self.running else self.status)
            self.failure = failure

    def _end(self, status: Status, due: Step | None = None) -> None:
        self.status, self.step, self.ended_at = status, due, now()

    # What it is told

    def has_heard(self, key: str) -> bool:
        return any(message.key == key for message in self.messages)

    def inject(self, message: Message) -> None:
        if not self.running:
            remedy = "" if self.status == "accepted" else " Resume it, or reject it with feedback."
            raise Conflict("council_ended", f"The council {self.standing}.{remedy}")
        if len(self.messages) >= MAX_MESSAGES:
            raise Limited("too_many_messages", f"A council takes {MAX_MESSAGES} messages.")
        self.messages.append(message)

    def abort(self) -> None:
        if self.running:
            self._end("aborted", "stopping")
        elif self.status != "aborted":
            raise Conflict("council_ended", f"The council {self.standing} already.")

    def resume(self, rounds: int | None = None, budget_usd: float | None = None) -> None:
        self._require_undecided()
        if overspent := self._overspent(budget_usd):
            raise Limited("budget_spent", overspent)
        if budget_usd:
            self.terms.max_budget_usd = budget_usd
        self.last_round = len(self.rounds) + (rounds or self.terms.max_rounds)
        self.open_round()

    def reject(self, feedback: Message, *, resume: bool) -> None:
        self._require_undecided()
        if resume and (overspent := self._overspent()):
            raise Limited("budget_spent", overspent)
        self.messages.append(feedback)
        self.step, self.resumes, self.failure = "rejecting", resume, ""

    def finish_rejecting(self) -> None:
        self._end("rejected")
        if self.resumes:
            self.resume()

    def accept(self, tip: str) -> None:
        """Once more, it removes what has become removable since."""
        if self.status != "accepted":
            self._require_undecided()
            self.accepted_tip = self.accepted_tip or tip  # an Accept may have broken off
        self.step, self.failure = "accepting", ""

    def finish_landing(self) -> None:
        """There is no way back from here. What is left is to tidy."""
        self.status, self.held = "accepted", ""

    def refuse_accepting(self, obstacle: str) -> None:
        self.step, self.held = None, obstacle

    def _require_undecided(self) -> None:
        if self.status == "accepted":
            raise Conflict("council_accepted", "The council was accepted. Start another.")
        self.require_at_rest()

    def require_at_rest(self) -> None:
        if self.running:
            raise Conflict("council_running", "The council is at work. Wait for it, or abort it.")
        if self.step:
            raise Conflict("council_busy", f"The council is still {self.step}. Try again.")
