"""What the councils' pages show, and keep current."""

from dataclasses import dataclass

from conductor.council.councils import Councils
from conductor.council.seating import Seating
from conductor.pages.view import Drawing, View


@dataclass
class CouncilRegions:
    councils: Councils
    seating: Seating

    def of(self, view: View) -> list[Drawing]:
        if view.page == "councils":
            return [Drawing("council-list", {"councils": list(self.councils)})]
        if view.page != "council":
            return []
        if not (council := self.councils.find(view.council)):
            return [Drawing("council-header", {"council": None})]
        context = {"council": council, "seating": self.seating}
        parts = ("header", "notices", "tiles", "rounds")
        return [Drawing(f"council-{part}", context) for part in parts]
