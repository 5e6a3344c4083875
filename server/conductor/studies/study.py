"""A plan's or a review's state, and the steps between its states. Nothing here does any I/O.

It is starting, then running for one round or two, and then done, error or aborted.
"""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from conductor.protocol import plain
from conductor.session.state import now
from conductor.studies.findings import Findings
from conductor.studies.terms import PlanTerms, ReviewTerms
from conductor.turns.asking import Reply

Kind = Literal["plan", "review"]
Status = Literal["starting", "running", "done", "error", "aborted"]
Round = dict[str, Reply | None]  # by seat; None until it has replied


@dataclass
class Study:
    id: str
    key: str  # its maker's, so that it may ask twice
    terms: Annotated[PlanTerms | ReviewTerms, Field(discriminator="kind")]
    project: Path
    asker_id: str | None = None  # the session whose agent started it
    below: str = ""  # the folder that it was asked from, unless that is the project's top
    changes: str = ""  # those under review, in words; none means the whole project
    status: Status = "starting"
    rounds: list[Round] = field(default_factory=list)
    created_at: datetime = field(default_factory=now)
    ended_at: datetime | None = None  # once its agents are stopped and its copy is gone

    @property
    def kind(self) -> Kind:
        return self.terms.kind

    @property
    def title(self) -> str:
        words = self.terms.task if isinstance(self.terms, PlanTerms) else self.project.name
        return plain(" ".join(words.split()))

    @property
    def page(self) -> str:
        return f"/{self.kind}s/{self.id}"

    @property
    def shown_status(self) -> Status:
        """It runs until it has been tidied up after."""
        return self.status if self.ended_at else "running"

    @property
    def cost_usd(self) -> float:
        heard = (reply for replies in self.rounds for reply in replies.values() if reply)
        return sum(reply.usage.get("costUsd", 0) for reply in heard)

    def session_key(self, seat: str) -> str:
        return f"{self.id}:{seat}"

    def answers(self, number: int) -> dict[str, str]:
        """What those who finished that round said."""
        replies = self.rounds[number - 1] if number <= len(self.rounds) else {}
        return {
            seat: reply.text
            for seat, reply in replies.items()
            if reply and reply.outcome == "done" and reply.text.strip()
        }

    @property
    def failures(self) -> list[str]:
        return [
            f"{seat}{' (cross-check)' * (number > 1)}: {reply.text.strip() or 'It said nothing.'}"
            for number, replies in enumerate(self.rounds, 1)
            for seat, reply in replies.items()
            if reply and seat not in self.answers(number)
        ]

    @property
    def findings(self) -> Findings:
        return Findings(self.answers(1), self.answers(2))

    def begin(self) -> None:
        self.status, self.rounds = "running", [dict.fromkeys(self.terms.seats)]

    def hear(self, seat: str, reply: Reply) -> None:
        if self.status == "running":
            self.rounds[-1][seat] = reply

    def close_round(self) -> None:
        """A review that has found something gets a second, of those who finished the first."""
        if self.status != "running":
            return
        if not (finished := self.answers(1)):
            self.status = "error"
        elif self.kind == "review" and len(self.rounds) == 1 and self.findings.numbered:
            self.rounds.append(dict.fromkeys(finished))
        else:
            self.status = "done"

    def abort(self) -> None:
        if self.status == "running":
            self.status = "aborted"
