"""Plans and reviews as the API shows them."""

import asyncio
from datetime import datetime
from typing import Literal

from pydantic import Field

from conductor.api.bodies import Answer
from conductor.studies import report
from conductor.studies.findings import Finding
from conductor.studies.room import Room
from conductor.studies.study import Status, Study
from conductor.turns.asking import Outcome


class StudySummary(Answer):
    id: str
    title: str
    project_dir: str
    status: Status
    round: int
    created_at: datetime
    ended_at: datetime | None


class StudyAgent(Answer):
    name: str
    session_id: str | None
    status: Outcome | Literal["working"] = Field(description="In its latest round.")


class StudyAnswer(StudySummary):
    agents: list[StudyAgent]
    failures: list[str]
    cost_usd: float | None = Field(description="Null unless the agents tell it.")


class PlanAnswer(StudyAnswer):
    plan: str | None = Field(description="Markdown, once it is done.")


class FindingAnswer(Answer):
    title: str
    detail: str
    file: str
    line: int | None
    severity: str
    found_by: list[str]
    confirmed_by: list[str]
    disputed_by: list[str]
    rejected: bool


class FleetReviewAnswer(StudyAnswer):
    report: str | None = Field(description="Markdown, once it is over, if any reviewer finished.")
    findings: list[FindingAnswer]


class PlanList(Answer):
    plans: list[StudySummary]


class ReviewList(Answer):
    reviews: list[StudySummary]


def summary(study: Study) -> StudySummary:
    return StudySummary(
        id=study.id,
        title=study.title,
        project_dir=str(study.project),
        status=study.shown_status,
        round=len(study.rounds),
        created_at=study.created_at,
        ended_at=study.ended_at,
    )


def plan(study: Study, room: Room) -> PlanAnswer:
    return PlanAnswer(**dict(_whole(study, room)), plan=report.result(study) or None)


async def review(study: Study, room: Room) -> FleetReviewAnswer:
    written = await asyncio.to_thread(report.result, study) if study.ended_at else ""
    return FleetReviewAnswer(
        **dict(_whole(study, room)),
        report=written or None,
        findings=[*map(_finding, study.findings.all)] if written else [],
    )


def _whole(study: Study, room: Room) -> StudyAnswer:
    latest = {seat: reply for replies in study.rounds for seat, reply in replies.items()}
    silent: Literal["working", "cancelled"] = "cancelled" if study.ended_at else "working"
    agents = [
        StudyAgent(
            name=seat,
            session_id=session.id if (session := room.session(study, seat)) else None,
            status=reply.outcome if reply else silent,
        )
        for seat, reply in latest.items()
    ]
    return StudyAnswer(
        **dict(summary(study)),
        agents=agents,
        failures=study.failures,
        cost_usd=study.cost_usd or None,
    )


def _finding(finding: Finding) -> FindingAnswer:
    return FindingAnswer(
        **{name: value for name, value in vars(finding.lead).items() if name != "by"},
        found_by=finding.found_by,
        confirmed_by=finding.confirmed_by,
        disputed_by=[verdict.by for verdict in finding.objections],
        rejected=finding.rejected,
    )
