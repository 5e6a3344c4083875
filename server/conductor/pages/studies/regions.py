"""What the pages of plans and reviews show, and keep current."""

import asyncio
from functools import lru_cache

from conductor.pages.commons import markdown
from conductor.pages.view import Drawing, View
from conductor.studies import report
from conductor.studies.studies import Studies

RESULTS_KEPT = 4


class StudyRegions:
    def __init__(self, studies: Studies) -> None:
        self.studies = studies
        self._result = lru_cache(RESULTS_KEPT)(self._read)  # that of an ended one never changes

    async def of(self, view: View) -> list[Drawing]:
        if view.page == "councils":
            return [Drawing("study-list", {"studies": list(self.studies)})]
        if view.page != "study":
            return []
        if not (study := self.studies.find(view.study)):
            return [Drawing("study-header", {"study": None})]
        context: dict[str, object] = {"study": study, "room": self.studies.room}
        if not study.ended_at:
            return [Drawing("study-header", context), Drawing("study-body", context)]
        context |= await asyncio.to_thread(self._result, study.id)
        return [Drawing("study-header", context), Drawing("study-body", context, basis=study.id)]

    def _read(self, study_id: str) -> dict[str, object]:
        text = report.result(self.studies.get(study_id))
        return {"text": text, "html": markdown.rendered(text)}
