"""Councils, plans and reviews, as the heads of their agents wherever sessions are listed."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from conductor.council.councils import Councils
from conductor.studies.studies import Studies


class Panel(NamedTuple):
    id: str
    kind: str
    title: str
    page: str
    status: str
    round: int
    created_at: datetime


@dataclass
class Panels:
    councils: Councils
    studies: Studies

    def of_session(self, session_id: str) -> Panel | None:
        if it := self.councils.of_session(session_id):
            page = f"/councils/{it.id}"
            return Panel(
                it.id, "council", it.title, page, it.status, it.round.number, it.created_at
            )
        if study := self.studies.of_session(session_id):
            status, number = study.shown_status, len(study.rounds)
            return Panel(
                study.id, study.kind, study.title, study.page, status, number, study.created_at
            )
        return None
