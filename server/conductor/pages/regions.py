"""The parts of a page that stay current. A full page and its later updates render the same ones."""

import asyncio
from collections import deque
from pathlib import Path
from time import monotonic, time
from typing import Annotated

from markupsafe import Markup
from starlette.requests import HTTPConnection

from conductor.auth.links import Links
from conductor.gateway.keys import Keys
from conductor.hub.events import Events
from conductor.hub.sessions import Sessions
from conductor.pages import families, feed, sidebar
from conductor.pages.browsers import Browsers
from conductor.pages.commons.regions import CommonsRegions
from conductor.pages.councils.regions import CouncilRegions
from conductor.pages.crews.regions import CrewRegions
from conductor.pages.panels import Panels
from conductor.pages.pieces import Pieces, Region
from conductor.pages.radar import RadarRegions
from conductor.pages.recent import Query, Recent
from conductor.pages.rendering import render
from conductor.pages.spending import Spending
from conductor.pages.studies.regions import StudyRegions
from conductor.pages.view import Drawing, View
from conductor.pages.yard import YardRegions
from conductor.serving.addresses import Addresses, reach
from conductor.serving.parts import part
from conductor.serving.sharing import Shared
from conductor.workspace import git

BRANCH_FRESH_S = 5
AGES_FRESH_S = 30
DRAWINGS_KEPT = 4  # of each long region, since tabs on different pages need different ones
ACTIVITY_SHOWN = 100
EVERYWHERE = ("pages", "tab-bar", "offers")


class Regions:
    def __init__(
        self,
        sessions: Sessions,
        events: Events,
        recent: Recent,
        links: Links,
        addresses: Addresses,
        crews: CrewRegions,
        commons: CommonsRegions,
        browsers: Browsers,
        spending: Spending,
        radar: RadarRegions,
        keys: Keys,
        councils: CouncilRegions,
        studies: StudyRegions,
    ) -> None:
        self._sessions = sessions
        self._recent = recent
        self._links = links
        self._addresses = addresses
        self._crews = crews
        self._commons = commons
        self._browsers = browsers
        self._spending = spending
        self._radar = radar
        self._keys = keys
        self._councils = councils
        self._studies = studies
        self._panel_of = Panels(councils.councils, studies.studies).of_session
        self._yard = YardRegions(sessions, events, crews.worktrees)
        self._branches: dict[str, tuple[float, str | None]] = {}
        self._drawn: dict[str, deque[Region]] = {}
        self._feed = feed.Feed(sessions, recent, crews.runs.seat)

    async def of(self, connection: HTTPConnection, view: View) -> dict[str, Region]:
        """By element id."""
        drawings = [*map(Drawing, EVERYWHERE), *await self._own(view), *await self._crews.of(view)]
        drawings += await self._commons.of(view)
        drawings += self._councils.of(view)
        drawings += await self._studies.of(view)
        sections = sidebar.arranged(list(self._sessions), self._crews.runs.seat, self._panel_of)
        drawings += self._lists(sections, view)
        drawings += self._radar.of(view)
        common = {"view": view, "sections": sections, **self._groups(), **self._crews.everywhere()}
        common |= self._radar.everywhere()
        regions = {each.name: self._draw(connection, each, common) for each in drawings}
        if it := self._sessions.find(view.sharing) or self._crews.runs.find(view.sharing):
            regions["share-links"] = Region(self.share_links(connection, Shared.of(it)))
        if view.page == "settings":
            browsers = self._browsers.regions(connection)
            regions |= {name: Region(html) for name, html in browsers.items()}
        return regions

    def share_links(self, connection: HTTPConnection, shared: Shared) -> Markup:
        """Holds secrets: never part of a page that the cookie alone can fetch."""
        links = self._links.live(shared.target.id) if shared.running else []
        rendezvous = self._addresses.rendezvous
        base = rendezvous.url if rendezvous else self._addresses.link_base(connection)
        html = render(
            connection,
            "regions/share-links.html",
            shared=shared,
            links=[
                (link.row, None if link.told_once else self._addresses.link_url(connection, link))
                for link in links
            ],
            base=base,
            obstacle=rendezvous and rendezvous.obstacle(shared.target.id),
            own_urls={link.row.id: self._addresses.own_url(connection, link) for link in links},
            reach=reach(base),
            addresses=self._addresses,
            moved=self._addresses.stale_since(links),
        )
        return Markup(html)

    def _draw(
        self, connection: HTTPConnection, drawing: Drawing, common: dict[str, object]
    ) -> Region:
        name, context, basis = drawing
        drawn = self._drawn.setdefault(name, deque(maxlen=DRAWINGS_KEPT))
        for earlier in drawn:
            if basis is not None and earlier.basis == basis:
                return earlier
        piece = Pieces(drawn)
        outline = render(connection, f"regions/{name}.html", **{**common, **context}, piece=piece)
        region = Region(outline, piece.drawn, basis)
        if basis is not None or region.pieces:
            drawn.appendleft(region)
        return region

    def _lists(self, sections: sidebar.Sections, view: View) -> list[Drawing]:
        """Most changes are to nothing that a row shows, and these are the longest regions."""
        live = [*sections.needs_you, *sections.running, *sections.idle]
        parents = {session.state.parent_id for session in self._sessions.running}
        said = {run.id: self._crews.lobbies.chat_of(run).said for run in self._crews.runs.live}
        shown, age = (view.session, view.run, view.council, view.study), time() // AGES_FRESH_S

        def basis(entry: sidebar.Entry) -> object:
            heads = [session.id in parents for session in entry.sessions]
            return entry.looks, heads, said.get(entry.id), entry.holds(view) and shown, age

        def drawing(name: str, entries: list[sidebar.Entry], *asides: object) -> Drawing:
            bases = {entry.id: basis(entry) for entry in entries}
            return Drawing(name, {"bases": bases, "parents": parents}, ([*bases.values()], asides))

        return [
            drawing("session-list", live, len(self._sessions.interrupted), bool(sections.exited)),
            drawing("exited-list", sections.exited),
        ]

    async def _own(self, view: View) -> list[Drawing]:
        if view.page in ("yard", "roundhouse"):
            return await self._yard.of(view)
        if view.page == "usage":
            return await self._spending.of(view)
        if view.page == "settings":
            edge = Drawing("edge", {"addresses": self._addresses})
            return [Drawing("api-keys", {"keys": list(self._keys)}), edge]
        if view.page in ("session", "focus"):
            return await self._of_session(view)
        return await self._feed.drawings() if view.page == "events" and view.tab == "feed" else []

    async def _of_session(self, view: View) -> list[Drawing]:
        session, below = self._sessions.find(view.session), self._sessions.descendants(view.session)
        is_here = session and session.profile.kind != "hosted"
        context = {
            "session": session,
            "descendants": [child for child in below if child.state.running],
            "branch": session and is_here and await self._branch(session.profile.cwd),
        }
        drawings = [Drawing("session-header", context)]
        if view.page == "session":
            events = await self._recent.events(Query(None, ACTIVITY_SHOWN, (view.session,)))
            activity = Drawing("activity", {"activity": events}, [event.id for event in events])
            drawings += [activity, Drawing("session-details", context)]
        return drawings

    def _groups(self) -> dict[str, object]:
        live = self._sessions.at_work
        waiting = [session for session in live if families.needs_you(session)]
        return {
            "live": live,
            "panel_of": self._panel_of,
            "parent_of": self._sessions.parent,
            "waiting": waiting,
            "interrupted": self._sessions.interrupted,
            "running": [session for session in live if session not in waiting],
        }

    async def _branch(self, cwd: str) -> str | None:
        now = monotonic()
        self._branches = {d: b for d, b in self._branches.items() if now - b[0] < BRANCH_FRESH_S}
        if not (known := self._branches.get(cwd)):
            known = self._branches[cwd] = now, await asyncio.to_thread(git.branch, Path(cwd))
        return known[1]


TheRegions = Annotated[Regions, part(Regions)]
