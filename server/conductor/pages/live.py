"""The one WebSocket of a tab. The tab says what it shows, and gets each region that changes."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, WebSocket
from pydantic import ValidationError

from conductor import protocol
from conductor.auth.sign_ins import SignIn, SignIns
from conductor.background import set_within
from conductor.errors import Invalid
from conductor.hub.changes import Changes
from conductor.hub.events import BATCH, Events
from conductor.hub.push.onlookers import Onlooker
from conductor.hub.push.subscriptions import Subscriptions
from conductor.pages.pieces import Region
from conductor.pages.push import ThePusher
from conductor.pages.regions import Regions, TheRegions
from conductor.pages.view import View
from conductor.serving.parts import Presented, TheEvents, TheGate, TheSignIns, part
from conductor.serving.sockets import SocketChannel, channel_over
from conductor.transport.channel import until_one_ends

UPDATE_EVERY_S = 0.1  # at most
REFRESH_EVERY_S = 10  # at least: ages and branches change unannounced

router = APIRouter()


class Tab:
    def __init__(
        self, socket: WebSocket, channel: SocketChannel, changed: asyncio.Event, onlooker: Onlooker
    ) -> None:
        self._socket = socket
        self._channel = channel
        self._changed = changed
        self._onlooker = onlooker
        self._view: View | None = None
        self._serial = 0  # the tab's number for that view, so it can tell a late update
        self._sent: dict[str, Region] = {}
        self._takes_pieces = False  # one that an older release served does not
        self._last_event: int | None = None
        self._greeted = False

    async def listen(self) -> None:
        while True:
            message = protocol.parse_control(await self._channel.receive())
            if message["t"] == "watch":
                try:
                    self._view = View.model_validate(message.get("view"))
                except ValidationError:
                    raise Invalid("bad_frame", "Unknown view. Reload the page.") from None
                self._serial, self._sent = protocol.whole_number(message, "serial"), {}
                self._takes_pieces = message.get("pieces") is True
                if self._last_event is None:
                    self._last_event = protocol.whole_number(message, "lastEvent")
                self._changed.set()
            elif message["t"] == "looking":
                session, stirred = str(message.get("session")), bool(message.get("stirred"))
                self._onlooker.look_at(session, stirred=stirred)

    async def update(self, regions: Regions, events: Events, pushes: Subscriptions) -> None:
        while True:
            await set_within(self._changed, REFRESH_EVERY_S)
            self._changed.clear()
            if self._view:
                serial, sent = self._serial, self._sent
                current = await regions.of(self._socket, self._view)
                html, pieces = _news(current, sent)
                if not self._takes_pieces:
                    html, pieces = {name: current[name].__html__() for name in html | pieces}, {}
                sent.update(current)
                news = protocol.control("regions", serial=serial, html=html, pieces=pieces)
                await self._channel.send(news)
                await self._send_events(events, pushes)
                await asyncio.sleep(UPDATE_EVERY_S)

    async def _send_events(self, events: Events, pushes: Subscriptions) -> None:
        """For the browser's own routing. One that has never had any begins with the next."""
        if (last := self._last_event) == events.newest and self._greeted:
            return
        known = self._greeted or (last and last <= events.newest)
        self._last_event, self._greeted = events.newest, True
        batch = await events.after(max(last or 0, events.newest - BATCH)) if known else []
        self._last_event = max([self._last_event, *(event.id for event in batch)])
        told = [{"id": e.id, "event": e.activity.event, **e.as_json()} for e in batch]
        pushed = pushes.working_for(self._onlooker.sign_in_id)  # so the tab need not notify
        news = protocol.control("events", events=told, last=self._last_event, pushed=pushed)
        await self._channel.send(news)


def _news(
    current: dict[str, Region], sent: dict[str, Region]
) -> tuple[dict[str, str], dict[str, dict[str, str]]]:
    """The outlines and the pieces that have changed, by region."""
    outlines, pieces = {}, {}
    for name, region in current.items():
        shown = sent.get(name)
        if not shown or shown.outline != region.outline:
            outlines[name] = region.outline
        if news := region.news(shown):
            pieces[name] = news
    return outlines, pieces


async def _keep_seeing(sign_in: SignIn | None, sign_ins: SignIns, user_agent: str) -> None:
    """A browser is in use for as long as it has a tab open."""
    while True:
        await asyncio.sleep(REFRESH_EVERY_S)
        if sign_in:
            sign_ins.see(sign_in, user_agent)


@router.websocket("/ws/page")
async def follow_page(
    socket: WebSocket,
    presented: Presented,
    gate: TheGate,
    regions: TheRegions,
    events: TheEvents,
    changes: Annotated[Changes, part(Changes)],
    sign_ins: TheSignIns,
    pusher: ThePusher,
) -> None:
    async with channel_over(socket) as channel:
        caller, _ = await channel.greet(presented, gate)
        caller.require_owner()
        with (
            caller.grant.eviction() as evicted,
            changes.watch() as changed,
            pusher.onlookers.tab(caller.sign_in.id if caller.sign_in else "") as onlooker,
        ):
            tab = Tab(socket, channel, changed, onlooker)
            updating = tab.update(regions, events, pusher.subscriptions)
            seeing = _keep_seeing(caller.sign_in, sign_ins, presented.user_agent)
            await until_one_ends(evicted, tab.listen(), updating, seeing)
