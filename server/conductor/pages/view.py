"""What a tab shows, and the regions that this takes."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field, field_validator

from conductor.commons.pads.rows import MAX_NUMBER, State

MAX_USAGE_DAYS = 366

EventsTab = Literal["feed", "routing", "integrations"]
CrewTab = Literal["setup", "runs"]
RunTab = Literal["tiles", "graph", "timeline"]
CommonsTab = Literal["overview", "claims", "scratchpads", "facts", "activity"]
PadTab = Literal["read", "edit", "history"]
YardFilter = Literal["all", "needs-you", "running"]


class View(BaseModel):
    page: Literal[
        "yard", "focus", "session", "list", "events", "agents", "crews", "crew", "run", "join",
        "settings", "roundhouse", "usage",
        "commons", "repository", "pad",
        "councils", "council", "study",
    ]  # fmt: skip
    tab: EventsTab | CrewTab | RunTab | CommonsTab | PadTab = "feed"
    session: str = ""
    crew: str = ""
    run: str = ""
    council: str = ""
    study: str = ""
    repo: str = ""
    pad: int = Field(default=0, ge=0, le=MAX_NUMBER)
    revision: int = Field(default=0, ge=0, le=MAX_NUMBER)
    state: State = "active"  # of the pads that are listed
    words: str = ""
    filter: YardFilter = "all"
    offset: int = Field(default=0, ge=0)
    days: int = Field(default=1, ge=1, le=MAX_USAGE_DAYS)
    sharing: str = ""  # the session or run whose Share dialog is open
    conflicts: str = ""  # or whose Conflicts dialog

    @field_validator("*")
    @classmethod
    def _whole(cls, value: object) -> object:
        """JSON can hold half of a surrogate pair, which no page or database can."""
        return value.encode(errors="replace").decode() if isinstance(value, str) else value


class Drawing(NamedTuple):
    """A region, which has the template and the element of its name."""

    name: str
    context: Mapping[str, object] = {}
    basis: object = None  # for a long one: it is drawn again only when this differs
