"""Builds a server from its features, starts it, and winds it down."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from fastapi import FastAPI

from conductor.agents.probes import Probes
from conductor.app.assembly import Assembly
from conductor.app.features import FEATURES
from conductor.app.routing import routes
from conductor.auth.gate import Gate
from conductor.auth.links import Links
from conductor.auth.sign_ins import SignIns
from conductor.auth.tokens import digest
from conductor.background import Tasks
from conductor.host.pasting import Pasting
from conductor.hub.changes import Changes
from conductor.hub.integrations import Integrations
from conductor.hub.sessions import Sessions
from conductor.hub.webhooks import Webhooks
from conductor.serving.addresses import Addresses
from conductor.serving.door import Door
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
    publishing = Tasks()

    async def wind_down() -> None:
        for close in server.closing:
            close()
        for release in (*server.releasing, server[Sessions].release):
            await release()
        await asyncio.gather(publishing.close(), server[Pasting].close())

    async with AsyncExitStack() as cleanup:
        await _open(server, cleanup)
        cleanup.push_async_callback(wind_down)
        cleanup.callback(server[Links].close)
        await server[Sessions].adopt()
        for start in server.starting:
            start()
        for resume in server.resuming:
            await resume()
        if addresses.rendezvous:
            publishing.start(addresses.rendezvous.run())
        yield Running(app, server[Sessions], server[SignIns], wind_down)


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
    await asyncio.to_thread(server[Integrations].hooks.write)
    await server[Webhooks].start()
    cleanup.push_async_callback(server.database.close)
    await server.database.open()
    for load in server.loading:
        await load()


def _application(server: Assembly) -> FastAPI:
    settings = server.settings
    app = routes(as_switchyard=settings.switchyard.enabled)
    app.add_middleware(Guard, settings=settings, edge=server[Addresses].edge)
    app.add_middleware(Traffic, metrics=server[Metrics], logged=settings.log.requests)
    app.add_middleware(Proxied, settings=settings, routes=app)  # the outermost
    app.state.parts = server.parts
    return app
