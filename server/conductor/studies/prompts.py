"""What a planner and the reviewers are told."""

from itertools import islice

from conductor.studies.replies import SEVERITIES
from conductor.studies.report import place
from conductor.studies.study import Study
from conductor.studies.terms import ANGLES, PlanTerms, ReviewTerms
from conductor.wording import clipped

CHANGES_FILE = "changes-under-review.diff"
MAX_CHECKED = 200  # findings in a cross-check: the gravest
MAX_CHECKED_CHARS = 800  # of each

_SETTING = """\
You can read this project but not change it, and nobody is there to answer a question. \
Only your last message is kept, so put everything in that. \
Give paths from the top of the project. You have {minutes} minutes."""

_PLAN = """\
Write a plan for the task below. Do not carry it out.

First read the code that it concerns, its tests and the project's conventions, until you could do \
the work yourself. Then answer with the whole plan, in Markdown, for an engineer who has not seen \
this conversation: how things work today; the approach, and why not the alternatives; the steps in \
order, each with its files; how to test it; the risks; and what you had to assume."""

_FIND = """\
You are reviewing code, and your angle is {angle}: {concerns}. Leave the other angles to others.

{scope}

Report only faults that you have verified in the code, the gravest first and 20 at most. Finding \
none is a good result. End with one JSON object of this form, in which each severity is one of \
{severities}:

{{"findings": [{{"file": <path>, "line": <number>, "severity": <word>, "title": <one line>, \
"detail": <what goes wrong and when, and how to mend it>}}]}}"""

_CHANGES = f"""\
Review {{changes}}. The diff is in {CHANGES_FILE}, and the files are as it leaves them. Read the \
code around each change too, but report only what the change causes."""

_CHECK = """\
Below is what all the reviewers have found, you included. Check each finding against the code, and \
try to refute it. Leave out any that you cannot judge. Where one is the same fault as an earlier \
one, give that one's number as sameAs. End with one JSON object of this form, in which findings \
has the form that you used before, and holds only faults that are not in the list:

{"verdicts": [{"finding": <number>, "real": <true or false>, "sameAs": <number or null>, \
"reason": <one sentence>}], "findings": [<any new ones>]}"""


def for_round(study: Study, seat: str) -> str:
    terms = study.terms
    setting = _SETTING.format(minutes=terms.timeout_minutes)
    if study.below:
        setting += f" The request was made from the folder {study.below}."
    if isinstance(terms, PlanTerms):
        parts = [_PLAN, setting, f"The task:\n\n{terms.task}"]
    elif len(study.rounds) == 1:
        parts = [_finding(study, seat), setting, *_focus(terms)]
    else:
        parts = [_CHECK, setting, *_focus(terms), *_listed(study)]
    return "\n\n".join(parts)


def _finding(study: Study, angle: str) -> str:
    scope = _CHANGES.format(changes=study.changes) if study.changes else "Review the whole project."
    severities = ", ".join(SEVERITIES)
    return _FIND.format(angle=angle, concerns=ANGLES[angle], scope=scope, severities=severities)


def _focus(terms: ReviewTerms) -> list[str]:
    return [f"Whoever asked for the review says:\n\n{terms.focus}"] if terms.focus.strip() else []


def _listed(study: Study) -> list[str]:
    leads = ((number, finding.lead) for number, finding in study.findings.numbered.items())
    return [
        clipped(f"{number}. [{c.severity}] {place(c)} {c.title}\n{c.detail}", MAX_CHECKED_CHARS)
        for number, c in islice(leads, MAX_CHECKED)
    ]
