"""Builds a server from its features, starts it, and winds it down."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import NamedTuple

from fastapi import FastAPI

from conductor.agents.probes import Probes
from conductor.app.assembly import Assembly, Step
from conductor.app.features import FEATURES
from conductor.app.routing import routes
from conductor.auth.gate import Gate
from conductor.auth.links import Links
from conductor.auth.sign_ins import SignIns
from conductor.auth.tokens import digest
from conductor.background import Tasks
from conductor.errors import DiskFull
from conductor.host.pasting import Pasting
from conductor.hub.changes import Changes
from conductor.hub.errands import RETRY_S
from conductor.hub.integrations import Integrations
from conductor.hub.sessions import Sessions
from conductor.hub.webhooks import Webhooks
from conductor.serving.addresses import Addresses
from conductor.serving.door import Door
from conductor.serving.farewell import Farewell
from conductor.serving.guard import Guard
from conductor.serving.metrics import Metrics
from conductor.serving.parts import Instance
from conductor.serving.proxies import Proxied
from conductor.serving.rendezvous import Rendezvous, endpoint_of
from conductor.serving.traffic import Traffic
from conductor.settings import Settings
from conductor.switchyard import opening
from conductor.switchyard.exchange import Exchange
from conductor.transport.keys import HostKey

__all__ = ["Running", "routes", "running"]

log = logging.getLogger(__name__)


class Running(NamedTuple):
    """What the process around the application needs of it."""

    app: FastAPI
    sessions: Sessions
    sign_ins: SignIns
    wind_down: Callable[[], Awaitable[None]]  # end what would keep connections open


@asynccontextmanager
async def running(
    settings: Settings,
    token: str,
    addresses: Addresses,
    *,
    on_demand: bool,
    shut_down: Callable[[], None],
) -> AsyncIterator[Running]:
    opening.check(settings)
    server = Assembly(settings, token)
    cookie_name = f"conductor_{digest(str(settings.data_dir))[:8]}"
    server.add(addresses, Probes(), Instance(cookie_name, on_demand, shut_down))
    for feature in FEATURES:
        feature(server)
    addresses.rendezvous = await _rendezvous(server)
    app = _application(server)
    background = Tasks()

    async def wind_down() -> None:
        for close in server.closing:
            close()
        for release in (*server.releasing, server[Sessions].release):
            await release()
        await asyncio.gather(background.close(), server[Pasting].close())

    async def now_or_with_room(step: Step) -> None:
        """A full disk must not keep a server from starting: its agents may be what frees it."""
        try:
            await step()
        except DiskFull as error:
            log.error("%s", error)
            background.start(_once_there_is_room(step))

    async with AsyncExitStack() as cleanup:
        await now_or_with_room(partial(asyncio.to_thread, server[Integrations].hooks.write))
        await _open(server, cleanup)
        cleanup.push_async_callback(wind_down)
        cleanup.callback(server[Links].close)
        await server[Sessions].adopt()
        await now_or_with_room(server[Sessions].finish_resumes)
        for start in server.starting:
            start()
        for resume in server.resuming:
            await now_or_with_room(resume)
        if addresses.rendezvous:
            background.start(addresses.rendezvous.run())
        yield Running(app, server[Sessions], server[SignIns], wind_down)


async def _once_there_is_room(step: Step) -> None:
    while True:
        await asyncio.sleep(RETRY_S)
        with suppress(DiskFull):
            await step()
            return


async def _rendezvous(server: Assembly) -> Rendezvous | None:
    if not (endpoint := endpoint_of(server.settings)):
        return None
    key, links = await asyncio.to_thread(HostKey.kept_in, server.data.host_key), server[Links]
    rendezvous = Rendezvous(
        endpoint, key, server.settings, server[Gate], server[Door], links, server[Changes]
    )
    links.checks.append(rendezvous.before_link)
    return rendezvous


async def _open(server: Assembly, cleanup: AsyncExitStack) -> None:
    cleanup.callback(server[Probes].close)
    if server.settings.switchyard.enabled:
        await cleanup.enter_async_context(opening.opened(server[Exchange]))
    await server[Webhooks].start()
    cleanup.push_async_callback(server.database.close)
    await server.database.open()
    for load in server.loading:
        await load()


def _application(server: Assembly) -> FastAPI:
    settings = server.settings
    app = routes(as_switchyard=settings.switchyard.enabled)
    app.add_middleware(Farewell)
    app.add_middleware(Guard, settings=settings, edge=server[Addresses].edge)
    app.add_middleware(Traffic, metrics=server[Metrics], logged=settings.log.requests)
    app.add_middleware(Proxied, settings=settings, routes=app)  # the outermost
    app.state.parts = server.parts
    return app
