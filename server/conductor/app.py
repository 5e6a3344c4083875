"""Builds a server from its parts."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from conductor import __version__, api, pages
from conductor.agents.catalog import Catalog
from conductor.agents.hook_files import HookFiles
from conductor.agents.probes import Probes
from conductor.api import metrics as metrics_api
from conductor.api import reach
from conductor.api import switchyard as switchyard_api
from conductor.auth.gate import Gate
from conductor.auth.links import Links
from conductor.auth.sign_ins import SignIns
from conductor.auth.tokens import digest
from conductor.commons.commons import Commons
from conductor.commons.edits import Edits
from conductor.commons.identities import Identities
from conductor.commons.knowledge import Knowledge
from conductor.commons.members import Members
from conductor.commons.pads.pads import Pads
from conductor.commons.radar.pictures import Pictures
from conductor.commons.radar.radar import Radar
from conductor.commons.verbs import Verbs
from conductor.conclave.children import Children
from conductor.conclave.results import Results
from conductor.council.chair import Chair
from conductor.council.councils import Councils
from conductor.council.seating import Seating
from conductor.crews.control import Control
from conductor.crews.driver import Driver
from conductor.crews.forming import Forming
from conductor.crews.launching import Launching
from conductor.crews.lobby import Lobbies
from conductor.crews.runs import Runs
from conductor.crews.saved import Crews
from conductor.crews.starter import Starter
from conductor.errors import ConductorError
from conductor.gateway.gateway import Gateway
from conductor.gateway.keys import Keys
from conductor.host.hosts import Hosts
from conductor.host.pasting import Pasting
from conductor.hub.changes import Changes
from conductor.hub.chats import Chats
from conductor.hub.events import Events
from conductor.hub.inbox import Inbox
from conductor.hub.integrations import Integrations
from conductor.hub.launcher import Launcher
from conductor.hub.preparation import Preparer
from conductor.hub.push.courier import Courier
from conductor.hub.push.pusher import Pusher
from conductor.hub.push.subscriptions import Subscriptions
from conductor.hub.records import Records
from conductor.hub.sessions import Sessions
from conductor.hub.team import Team
from conductor.hub.webhooks import Webhooks
from conductor.hub.worktrees import Worktrees
from conductor.ledger.ledger import Ledger
from conductor.pages import switchyard as switchyard_pages
from conductor.pages.browsers import Browsers
from conductor.pages.commons.regions import CommonsRegions
from conductor.pages.councils.regions import CouncilRegions
from conductor.pages.crews.regions import CrewRegions
from conductor.pages.problems import problem_page, wants_page
from conductor.pages.radar import RadarRegions
from conductor.pages.regions import Regions
from conductor.pages.spending import Spending
from conductor.paths import DataDir, shipped
from conductor.serving.addresses import Addresses
from conductor.serving.assets import Assets
from conductor.serving.door import Door
from conductor.serving.guard import Guard
from conductor.serving.metrics import Metrics
from conductor.serving.parts import Instance
from conductor.serving.problems import as_problem, problem_for
from conductor.serving.proxies import Proxied
from conductor.serving.rendezvous import Rendezvous, endpoint_of
from conductor.serving.traffic import Traffic
from conductor.session.files.rules import FileRules
from conductor.settings import Settings
from conductor.store.database import Database
from conductor.studies.room import Room
from conductor.studies.studies import Studies
from conductor.switchyard import opening
from conductor.switchyard.exchange import Exchange
from conductor.transport.keys import HostKey
from conductor.turns.asking import Asking
from conductor.turns.facilities import Facilities
from conductor.turns.headless import Headless
from conductor.turns.rows import TurnLog
from conductor.workspace.files.fence import server_fence
from conductor.workspace.roots import Roots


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
    catalog, roots, changes = Catalog(settings), Roots(settings), Changes()
    data = DataDir(settings.data_dir)
    database, probes = Database(data.database), Probes()
    integrations, webhooks = Integrations(HookFiles(data)), Webhooks(settings.webhooks)
    events = Events(database)
    events.listeners.append(webhooks.offer)
    records = Records(database, events, changes.announce)
    sessions = Sessions(settings, catalog, records, changes)
    file_rules = FileRules(
        settings.file_view, settings.file_edit, server_fence(settings, os.environ)
    )
    sessions.on_add.append(lambda session: session.open_files(file_rules))
    preparer = Preparer(settings, roots, integrations, addresses.public)
    launcher = Launcher(catalog, probes, preparer, records, sessions)
    links = Links(database)
    links.on_activity.append(sessions.note)
    sessions.on_removal.append(links.forget_target)
    sign_ins = SignIns(database, token, changes.announce)
    cookie_name = f"conductor_{digest(str(settings.data_dir))[:8]}"
    subscriptions = Subscriptions(database, sign_ins, changes.announce)
    pusher = Pusher(subscriptions, Courier(data.push_key, settings.push), sessions)
    events.listeners.append(pusher.offer)
    browsers = Browsers(sign_ins, subscriptions, cookie_name)

    inbox = Inbox(database, sessions)
    ledger = Ledger(database, sessions, settings.usage_retention)
    records.riders.append(ledger.for_terminal)
    facilities = Facilities(settings, records, TurnLog(database), preparer, probes, ledger)
    headless = sessions.makers["headless"] = Headless(facilities, catalog, sessions, events)
    results = Results(facilities, sessions)
    facilities.on_result.append(results.on_result)
    sessions.on_removal.append(results.forget)
    sessions.on_resume += [inbox.hand_on, results.hand_on]
    keys = Keys(database, token, settings, roots, changes.announce)
    gateway = Gateway(database, keys, headless, sessions, catalog)

    worktrees = Worktrees(database, roots, sessions, launcher, changes)
    crews, runs = Crews(database, catalog, changes), Runs(database, links, changes)
    driver = Driver(runs, sessions, worktrees, Starter(runs, sessions, launcher, worktrees))
    launching = Launching(runs, driver, catalog, probes, roots, launcher, worktrees, links)
    control = Control(runs, driver, launching, sessions, worktrees)
    records.on_record.append(driver.on_session)
    sessions.on_removal.append(driver.on_session)
    events.listeners.append(driver.on_event)
    links.on_activity.append(driver.on_link)
    launcher.resumers.append(control.resume_session)
    ledger.accounts.append(runs.account)

    commons = Commons(database, sessions, changes)
    edits = Edits(commons)
    pads = Pads(database, commons)
    members = Members(commons, edits, sessions)
    sessions.on_add.append(members.on_added)
    records.on_record.append(members.on_session)
    sessions.on_removal.append(members.on_session)
    events.listeners.append(members.on_event)
    radar = Radar(Pictures(database), commons, sessions, worktrees, data)
    commons.on_change.append(radar.on_commons)
    worktrees.on_hand_back.append(radar.teller.on_hand_back)
    radar_regions = RadarRegions(radar.pictures, runs)

    studies = Studies(database, Room(Asking(headless, sessions), data.copies))
    ledger.accounts.append(studies.account)
    sessions.on_resume.append(studies.hand_on)

    councils = Councils(database, sessions, changes)
    chair = Chair(councils, Seating(Asking(headless, sessions), worktrees, catalog), data.root)
    sessions.on_resume.append(councils.hand_on)
    ledger.accounts.append(councils.account)

    chats = Chats(database, sessions, changes)
    lobbies = Lobbies(runs, sessions, control, chats, changes)
    sessions.on_add.append(chats.on_added)
    records.on_record += [chats.on_session, lobbies.on_session]
    events.listeners.append(lobbies.on_event)
    runs.on_removal.append(lobbies.forget)
    hosts = sessions.makers["hosted"] = Hosts(sessions, records, launcher)
    gate, door = Gate(token, sign_ins, links, sessions, runs), Door(sessions, runs, lobbies)
    pasting = Pasting(settings, links)
    if endpoint := endpoint_of(settings):
        key = await asyncio.to_thread(HostKey.kept_in, data.host_key)
        addresses.rendezvous = Rendezvous(endpoint, key, settings, gate, door, links, changes)
        links.checks.append(addresses.rendezvous.before_link)
    addresses.edge.on_change.append(changes.announce)
    publishing: list[asyncio.Task[None]] = []
    crew_regions = CrewRegions(crews, runs, catalog, sessions, worktrees, events, lobbies)
    commons_regions = CommonsRegions(commons, pads)
    spending = Spending(ledger, sessions, runs, councils)

    app = routes(as_switchyard=settings.switchyard.enabled)
    app.add_middleware(Guard, settings=settings, edge=addresses.edge)
    exchange, metrics = Exchange(settings), Metrics()
    if settings.switchyard.enabled:
        metrics.watch_switchyard(exchange)
    else:
        metrics.watch_workbench(sessions, runs, events)
    app.add_middleware(Traffic, metrics=metrics, logged=settings.log.requests)
    app.add_middleware(Proxied, settings=settings, routes=app)  # the outermost
    parts = [
        *(addresses, catalog, changes, events, integrations, links, probes, roots),
        *(headless, launcher, ledger, results, sessions, sign_ins, studies, webhooks),
        *(control, crews, launching, runs, worktrees),
        *(commons, edits, pads, Identities(commons, sessions), Knowledge(commons), Verbs(commons)),
        *(chair, councils),
        Forming(settings, crews, runs, launching, links),
        Children(headless, sessions, inbox, results),
        Team(settings, sessions, inbox),
        *(door, gate, hosts, pasting, pusher, settings, gateway),
        *(exchange, metrics),
        Instance(cookie_name, on_demand, shut_down),
        Regions(
            *(sessions, events, links, addresses, crew_regions, commons_regions),
            *(browsers, spending, radar_regions, keys, CouncilRegions(councils, chair.seating)),
        ),
        *(radar, radar_regions),
    ]
    app.state.parts = {type(part): part for part in parts}

    async def wind_down() -> None:
        webhooks.stop()
        for part in (events, headless, inbox, results, driver, runs, worktrees, pusher):
            part.close()
        chair.close()
        chats.close()
        ledger.close()
        members.close()
        await radar.close()
        studies.close()
        gateway.close()
        await sessions.release()
        for task in publishing:
            task.cancel()
        await asyncio.gather(pasting.close(), *publishing, return_exceptions=True)

    async with AsyncExitStack() as cleanup:
        cleanup.callback(probes.close)
        if settings.switchyard.enabled:
            await cleanup.enter_async_context(opening.opened(exchange))
        await asyncio.to_thread(integrations.hooks.write)
        await webhooks.start()
        cleanup.push_async_callback(database.close)
        await database.open()
        for stored in (events, sign_ins, subscriptions, links, crews, runs, worktrees, chats):
            await stored.load()
        await councils.load()
        if settings.examples:
            await crews.add_examples()
        cleanup.push_async_callback(wind_down)
        cleanup.callback(links.close)
        await commons.load()
        await radar.load()
        await studies.load()
        await headless.load()
        await sessions.adopt()
        headless.start()
        driver.start()
        ledger.start()
        members.start()
        chair.carry_on()
        radar.start(members)
        await inbox.load()
        await results.load()
        await studies.go_on()
        await gateway.start()
        if addresses.rendezvous:
            publishing.append(asyncio.create_task(addresses.rendezvous.run()))
        yield Running(app, sessions, sign_ins, wind_down)


def routes(*, as_switchyard: bool = False) -> FastAPI:
    app = FastAPI(
        title="Conductor",
        version=__version__,
        description="Send the workbench token, or a link's, as `Authorization: Bearer <token>`.",
        docs_url=None,  # both load their scripts from other origins
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for folder in ("static", "vendor"):  # first, since most requests are theirs
        app.mount(f"/{folder}", Assets(directory=shipped("web") / folder))
    app.include_router(reach.router)
    app.include_router(metrics_api.router)
    for area in (switchyard_api, switchyard_pages) if as_switchyard else (api, pages):
        app.include_router(area.router)
    for kind in (ConductorError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _on_failure)
    return app


async def _on_failure(request: HTTPConnection, error: Exception) -> Response:
    problem = as_problem(request, error)
    if isinstance(request, Request) and wants_page(request):
        return problem_page(request, problem)
    return problem_for(request.scope, problem)
