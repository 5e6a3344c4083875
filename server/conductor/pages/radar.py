"""Where conflicts are shown: in the dialog of a session or a run, and on a Commons page."""

from typing import Annotated

from fastapi import APIRouter, Request, Response

from conductor.commons.radar.conflicts import Conflict
from conductor.commons.radar.pictures import Pictures
from conductor.crews.runs import Runs
from conductor.pages.rendering import page
from conductor.pages.view import Drawing, View
from conductor.serving.parts import owner_only, part

router = APIRouter()


class RadarRegions:
    def __init__(self, pictures: Pictures, runs: Runs) -> None:
        self._pictures = pictures
        self._runs = runs

    def conflicts_of(self, target: str) -> list[Conflict]:
        """Of a session or a run, by its id."""
        run = self._runs.find(target)
        members = [member.session_id for member in run.members] if run else [target]
        return self._pictures.concerning(*members)

    def everywhere(self) -> dict[str, object]:
        return {"conflicts_of": self.conflicts_of, "picture_of": self._pictures.find}

    def of(self, view: View) -> list[Drawing]:
        drawings = []
        if view.conflicts:
            drawings += [Drawing("conflict-list", {"conflicts": self.conflicts_of(view.conflicts)})]
        if (view.page, view.tab) == ("repository", "overview"):
            drawings += [Drawing("commons-conflicts")]
        return drawings


@router.get("/conflicts", dependencies=[owner_only])
async def conflicts_dialog(
    request: Request, of: str, radar: Annotated[RadarRegions, part(RadarRegions)]
) -> Response:
    return page(request, "dialogs/conflicts.html", target=of, conflicts=radar.conflicts_of(of))
