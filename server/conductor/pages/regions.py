"""The parts of a page that stay current. A full page and its later updates render the same ones."""

import asyncio
from pathlib import Path
from time import monotonic, time
from typing import Annotated, Literal

from markupsafe import Markup
from pydantic import BaseModel
from starlette.requests import HTTPConnection

from conductor.auth.links import Links
from conductor.crews.runs import Runs
from conductor.hub.events import Events
from conductor.hub.sessions import Sessions
from conductor.pages import families, feed
from conductor.pages.rendering import render
from conductor.serving.addresses import Addresses, reach
from conductor.serving.parts import part
from conductor.serving.sharing import Shared
from conductor.workspace import git

BRANCH_FRESH_S = 5
ACTIVITY_SHOWN = 100
FEED_REGIONS = ["feed", "feed-chart"]

EventsTab = Literal["feed", "routing", "integrations"]
YardFilter = Literal["all", "needs-you", "running"]


class View(BaseModel):
    """What a tab is showing."""

    page: Literal["yard", "focus", "session", "list", "events", "agents"]
    tab: EventsTab = "feed"
    session: str = ""
    filter: YardFilter = "all"
    sharing: str = ""  # the session or run whose Share dialog is open


class Regions:
    def __init__(
        self, sessions: Sessions, events: Events, links: Links, addresses: Addresses, runs: Runs
    ) -> None:
        self._sessions = sessions
        self._events = events
        self._links = links
        self._runs = runs
        self._addresses = addresses
        self._branches: dict[str, tuple[float, str | None]] = {}
        self._feed_basis: object = None
        self._feed_regions: dict[str, Markup] = {}

    async def of(self, connection: HTTPConnection, view: View) -> dict[str, Markup]:
        """HTML by element id. Each region has the template of its name."""
        names = ["session-list", "pages", "tab-bar"]
        context: dict[str, object] = {"view": view, **self._groups()}
        if view.page == "yard":
            names += ["yard-filters", "yard-tiles"]
        elif view.page in ("session", "focus"):
            session = self._sessions.find(view.session)
            names.append("session-header")
            context["session"] = session
            below = self._sessions.descendants(view.session)
            context["descendants"] = [child for child in below if child.state.running]
            context["branch"] = session and await self._branch(session.profile.cwd)
        if view.page == "session":
            names += ["activity", "session-details"]
            context["activity"] = await self._events.of_session(view.session, ACTIVITY_SHOWN)
        regions = _draw(connection, names, context)
        if view.page == "events" and view.tab == "feed":
            regions |= await self._feed(connection, context)
        if it := self._sessions.find(view.sharing) or self._runs.find(view.sharing):
            regions["share-links"] = self.share_links(connection, Shared.of(it))
        return regions

    def share_links(self, connection: HTTPConnection, shared: Shared) -> Markup:
        """Holds secrets: never part of a page that the cookie alone can fetch."""
        links = self._links.live(shared.target.id) if shared.running else []
        base = self._addresses.link_base(connection)
        html = render(
            connection,
            "regions/share-links.html",
            shared=shared,
            links=[
                (link.row, None if link.told_once else self._addresses.link_url(connection, link))
                for link in links
            ],
            base=base,
            reach=reach(base),
            addresses=self._addresses,
        )
        return Markup(html)

    async def _feed(
        self, connection: HTTPConnection, context: dict[str, object]
    ) -> dict[str, Markup]:
        """Hundreds of rows, so they are drawn again only when one of them would differ."""
        basis = (self._events.newest, context["waiting"], list(self._sessions), time() // 60)
        if basis != self._feed_basis:
            context |= feed.context(await self._events.latest(feed.TYPES, feed.SHOWN))
            self._feed_basis, self._feed_regions = basis, _draw(connection, FEED_REGIONS, context)
        return self._feed_regions

    def _groups(self) -> dict[str, object]:
        live = self._sessions.at_work
        waiting = [session for session in live if families.needs_you(session)]
        ended = [session for session in self._sessions if not session.state.running]
        return {
            "live": live,
            "families": families.arranged(self._sessions.running),
            "parent_of": self._sessions.parent,
            "waiting": waiting,
            "interrupted": self._sessions.interrupted,
            "running": [session for session in live if session not in waiting],
            "ended": sorted(ended, key=lambda s: s.state.ended_at or 0, reverse=True),
        }

    async def _branch(self, cwd: str) -> str | None:
        now = monotonic()
        self._branches = {d: b for d, b in self._branches.items() if now - b[0] < BRANCH_FRESH_S}
        if not (known := self._branches.get(cwd)):
            known = self._branches[cwd] = now, await asyncio.to_thread(git.branch, Path(cwd))
        return known[1]


def _draw(
    connection: HTTPConnection, names: list[str], context: dict[str, object]
) -> dict[str, Markup]:
    return {name: Markup(render(connection, f"regions/{name}.html", **context)) for name in names}


TheRegions = Annotated[Regions, part(Regions)]
