"""A plan, or a review's one report, in Markdown."""

from collections.abc import Iterator

from conductor.studies.findings import Finding
from conductor.studies.replies import Claim
from conductor.studies.study import Study
from conductor.turns.documents import inert


def place(claim: Claim) -> str:
    return f"{claim.file}:{claim.line}" if claim.file and claim.line else claim.file


def result(study: Study) -> str:
    """Empty until there is one."""
    answers = study.answers(1)
    if study.kind == "plan":
        return next(iter(answers.values()), "")
    return markdown(study) if study.ended_at and answers else ""


def markdown(study: Study) -> str:
    return inert("\n\n".join(filter(None, _paragraphs(study))))


def _paragraphs(study: Study) -> Iterator[str]:
    findings = study.findings
    upheld = [finding for finding in findings.all if not finding.rejected]
    rejected = [finding for finding in findings.all if finding.rejected]
    yield f"# Review of {study.title}"
    scope, angles = study.changes or "the whole project", ", ".join(study.terms.seats)
    yield f"It covers {scope}. Angles: {angles}."
    gaps = study.failures + ["It was aborted."] * (study.status == "aborted")
    if gaps:
        yield "## This review is incomplete"
        yield "\n".join(f"- {_one_line(gap)}" for gap in gaps)
    if upheld:
        yield f"## Findings ({len(upheld)})"
    elif not (gaps or findings.unread):
        yield "No finding stands." if rejected else "No reviewer found a fault."
    for number, finding in enumerate([*upheld, *rejected], 1):
        if number == len(upheld) + 1:
            yield f"## Rejected in the cross-check ({len(rejected)})"
        yield from _finding(number, finding)
    for whose, reply in findings.unread.items():
        yield f"## From {whose}, in its own words"
        yield reply.strip()


def _finding(number: int, finding: Finding) -> Iterator[str]:
    lead = finding.lead
    yield f"### {number}. {lead.title}"
    facts = [
        f"**{lead.severity.capitalize()}**",
        place(lead) and f"`{place(lead)}`",
        f"found by {', '.join(finding.found_by)}",
        f"confirmed by {', '.join(finding.confirmed_by)}" if finding.confirmed_by else "",
        "" if finding.verdicts else "not cross-checked",
    ]
    yield " · ".join(filter(None, facts))
    yield lead.detail
    others = (c for c in finding.claims if (c.title, place(c)) != (lead.title, place(lead)))
    notes = [
        f"Also put as: {c.title} ({', '.join(filter(None, (c.by, place(c))))})" for c in others
    ]
    notes += [f"Disputed by {v.by}: {v.reason or 'no reason given'}" for v in finding.objections]
    yield "\n".join(f"- {_one_line(note)}" for note in notes)


def _one_line(text: str) -> str:
    return " ".join(text.split())
