"""The event with which a plan or a review ends."""

from conductor.hub.events import Events, Subject
from conductor.protocol import plain
from conductor.reports import MAX_MESSAGE_CHARS
from conductor.session.state import Activity
from conductor.studies.study import Study
from conductor.wording import counted


async def tell_end(study: Study, events: Events) -> None:
    """Whoever has aborted it needs no alert."""
    details: dict[str, object] = {"status": study.status}
    if study.status == "aborted":
        details["quiet"] = True
    words = plain(_outcome(study), MAX_MESSAGE_CHARS)
    entry = Activity(f"{study.kind}_ended", words, details=details)
    await events.tell(Subject(study.id, study.title, study.page), entry)


def _outcome(study: Study) -> str:
    if study.status == "aborted":
        return f"The {study.kind} was aborted."
    if study.status == "error":
        return f"No agent finished. {' '.join(study.failures)}"
    if study.kind == "plan":
        return "The plan is ready."
    findings = study.findings
    standing = [finding.lead for finding in findings.all if not finding.rejected]
    gaps = " The review is incomplete." if study.failures or findings.unread else ""
    if not standing:
        return f"No finding stands.{gaps}"
    count = counted(len(standing), "finding")
    return f"{count}.{gaps} The gravest ({standing[0].severity}): {standing[0].title}"
