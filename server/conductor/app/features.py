"""Each feature's parts, and how they are joined. A feature may use those before it."""

import os
from functools import partial

from conductor.agents.catalog import Catalog
from conductor.agents.hook_files import HookFiles
from conductor.agents.probes import Probes
from conductor.app.assembly import Assembly
from conductor.auth.gate import Gate
from conductor.auth.links import Links
from conductor.auth.sign_ins import SignIns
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
from conductor.pages.browsers import Browsers
from conductor.pages.commons.regions import CommonsRegions
from conductor.pages.councils.regions import CouncilRegions
from conductor.pages.crews.regions import CrewRegions
from conductor.pages.radar import RadarRegions
from conductor.pages.recent import Recent
from conductor.pages.regions import Regions
from conductor.pages.spending import Spending
from conductor.pages.studies.regions import StudyRegions
from conductor.serving.addresses import Addresses
from conductor.serving.door import Door
from conductor.serving.metrics import Metrics
from conductor.serving.parts import Instance
from conductor.session.files.rules import FileRules
from conductor.studies.room import Room
from conductor.studies.studies import Studies
from conductor.switchyard.exchange import Exchange
from conductor.turns.asking import Asking
from conductor.turns.facilities import Facilities
from conductor.turns.headless import Headless
from conductor.turns.rows import TurnLog
from conductor.workspace.files.fence import server_fence
from conductor.workspace.roots import Roots


def sessions_and_events(server: Assembly) -> None:
    settings, data, database = server.settings, server.data, server.database
    catalog, roots, changes, probes = Catalog(settings), Roots(settings), Changes(), server[Probes]
    integrations, webhooks = Integrations(HookFiles(data)), Webhooks(settings.webhooks)
    events = Events(database, changes)
    events.listeners.append(webhooks.offer)
    records = Records(database, events, changes.announce)
    sessions = Sessions(settings, catalog, records, changes)
    rules = FileRules(settings.file_view, settings.file_edit, server_fence(settings, os.environ))
    sessions.on_add.append(lambda session: session.open_files(rules))
    preparer = Preparer(settings, roots, integrations, server[Addresses].public)
    launcher = Launcher(catalog, probes, preparer, records, sessions)
    server[Addresses].edge.on_change.append(changes.announce)
    server.add(catalog, roots, changes, integrations, webhooks, events)
    server.add(records, sessions, preparer, launcher)
    server.loading.append(events.load)
    server.closing += [webhooks.stop, events.close]


def access(server: Assembly) -> None:
    database, sessions, announce = server.database, server[Sessions], server[Changes].announce
    links, sign_ins = Links(database), SignIns(database, server.token, announce)
    links.on_activity.append(sessions.note)
    sessions.on_removal.append(links.forget_target)
    subscriptions = Subscriptions(database, sign_ins, announce)
    pusher = Pusher(subscriptions, Courier(server.data.push_key, server.settings.push), sessions)
    server[Events].listeners.append(pusher.offer)
    browsers = Browsers(sign_ins, subscriptions, server[Instance].cookie_name)
    server.add(links, sign_ins, pusher, browsers)
    server.loading += [sign_ins.load, subscriptions.load, links.load]
    server.closing.append(pusher.close)


def headless_sessions(server: Assembly) -> None:
    settings, database = server.settings, server.database
    sessions, records = server[Sessions], server[Records]
    inbox, ledger = Inbox(database, sessions), Ledger(database, sessions, settings.usage_retention)
    records.riders.append(ledger.for_terminal)
    facilities = Facilities(
        settings, records, TurnLog(database), server[Preparer], server[Probes], ledger
    )
    headless = Headless(facilities, server[Catalog], sessions, server[Events])
    sessions.makers["headless"] = headless
    results = Results(facilities, sessions)
    facilities.on_result.append(results.on_result)
    sessions.on_removal.append(results.forget)
    sessions.on_resume += [inbox.hand_on, results.hand_on]
    server.add(ledger, headless, results, Team(settings, sessions, inbox))
    server.add(Children(headless, sessions, inbox, results))
    server.loading.append(headless.load)
    server.starting += [headless.start, ledger.start]
    server.resuming += [inbox.load, results.load]
    server.closing += [headless.close, inbox.close, results.close, ledger.close]


def crews_and_runs(server: Assembly) -> None:
    database, changes, catalog = server.database, server[Changes], server[Catalog]
    sessions, launcher, links, roots = (
        server[Sessions],
        server[Launcher],
        server[Links],
        server[Roots],
    )
    worktrees = Worktrees(database, roots, sessions, launcher, changes)
    crews = Crews(database, catalog, changes)
    runs = Runs(database, links, changes, server.settings.kept_runs)
    driver = Driver(runs, sessions, worktrees, Starter(runs, sessions, launcher, worktrees))
    launching = Launching(runs, driver, catalog, server[Probes], roots, launcher, worktrees, links)
    control = Control(runs, driver, launching, sessions, worktrees)
    server[Records].on_record.append(driver.on_session)
    sessions.on_removal.append(driver.on_session)
    sessions.on_resume.append(runs.hand_on)
    server[Events].listeners.append(driver.on_event)
    links.on_activity.append(driver.on_link)
    launcher.resumers.append(control.resume_session)
    server[Ledger].accounts.append(runs.account)
    server.add(worktrees, crews, runs, launching, control)
    server.add(Forming(server.settings, crews, runs, launching, links))
    server.loading += [crews.load, runs.load, worktrees.load]
    server.resuming += [crews.add_examples] if server.settings.examples else []
    server.starting.append(driver.start)
    server.closing += [driver.close, runs.close, worktrees.close]


def commons_and_radar(server: Assembly) -> None:
    database, sessions, worktrees = server.database, server[Sessions], server[Worktrees]
    commons = Commons(database, sessions, server[Changes])
    edits = Edits(commons)
    members = Members(commons, edits, sessions)
    sessions.on_add.append(members.on_added)
    sessions.on_resume.append(members.on_resume)
    server[Records].on_record.append(members.on_session)
    sessions.on_removal.append(members.on_session)
    server[Events].listeners.append(members.on_event)
    radar = Radar(Pictures(database), commons, sessions, worktrees, server[Events], server.data)
    commons.on_change.append(radar.on_commons)
    worktrees.on_hand_back.append(radar.teller.on_hand_back)
    worktrees.on_landed.append(radar.on_landed)
    server.add(commons, edits, radar, Pads(database, commons, server.settings.scratchpad_retention))
    server.add(Identities(commons, sessions), Knowledge(commons), Verbs(commons))
    server.loading += [commons.load, radar.load]
    server.starting += [members.start, partial(radar.start, members)]
    server.closing.append(members.close)
    server.releasing.append(radar.close)


def studies_and_councils(server: Assembly) -> None:
    sessions, headless = server[Sessions], server[Headless]
    events, changes = server[Events], server[Changes]
    room = Room(Asking(headless, sessions), server.data.copies)
    studies = Studies(server.database, room, events, changes)
    councils = Councils(server.database, sessions, events, changes)
    seating = Seating(Asking(headless, sessions), server[Worktrees], server[Catalog])
    chair = Chair(councils, seating, events, server.data.root)
    server[Ledger].accounts += [studies.account, councils.account]
    sessions.on_resume += [studies.hand_on, councils.hand_on]
    server[Radar].exemptions.append(councils.plan_of)
    server.add(studies, councils, chair)
    server.loading += [studies.load, councils.load]
    server.starting.append(chair.carry_on)
    server.resuming.append(studies.go_on)
    server.closing += [chair.close, studies.close]


def openai_endpoint(server: Assembly) -> None:
    database, announce = server.database, server[Changes].announce
    keys = Keys(database, server.token, server.settings, server[Roots], announce)
    gateway = Gateway(database, keys, server[Headless], server[Sessions], server[Catalog])
    server.add(keys, gateway)
    server.resuming.append(gateway.start)
    server.closing.append(gateway.close)


def viewers_and_hosts(server: Assembly) -> None:
    sessions, records, changes = server[Sessions], server[Records], server[Changes]
    links, runs = server[Links], server[Runs]
    chats = Chats(server.database, sessions, changes)
    lobbies = Lobbies(runs, sessions, server[Control], chats, changes)
    sessions.on_add.append(chats.on_added)
    records.on_record += [chats.on_session, lobbies.on_session]
    server[Events].listeners.append(lobbies.on_event)
    runs.on_removal.append(lobbies.forget)
    hosts = sessions.makers["hosted"] = Hosts(sessions, records, server[Launcher])
    server.add(lobbies, hosts, Door(sessions, runs, lobbies), Pasting(server.settings, links))
    server.add(Gate(server.token, server[SignIns], links, sessions, runs))
    server.loading.append(chats.load)
    server.closing.append(chats.close)


def switchyard_and_metrics(server: Assembly) -> None:
    server.add(exchange := Exchange(server.settings), metrics := Metrics())
    if server.settings.switchyard.enabled:
        metrics.watch_switchyard(exchange)
    else:
        metrics.watch_workbench(server[Sessions], server[Runs], server[Events])


def page_regions(server: Assembly) -> None:
    sessions, events, runs, councils = (
        server[Sessions],
        server[Events],
        server[Runs],
        server[Councils],
    )
    server.add(radar := RadarRegions(server[Radar].pictures, runs))
    recent = Recent(events, sessions)
    crews = CrewRegions(
        server[Crews], runs, server[Catalog], sessions, server[Worktrees], recent, server[Lobbies]
    )
    regions = Regions(
        sessions,
        events,
        recent,
        server[Links],
        server[Addresses],
        crews=crews,
        commons=CommonsRegions(server[Commons], server[Pads]),
        browsers=server[Browsers],
        spending=Spending(server[Ledger], sessions, runs, councils, server[Studies]),
        radar=radar,
        keys=server[Keys],
        councils=CouncilRegions(councils, server[Chair].seating),
        studies=StudyRegions(server[Studies]),
    )
    server.add(regions)


FEATURES = (
    *(sessions_and_events, access, headless_sessions, crews_and_runs, commons_and_radar),
    *(studies_and_councils, openai_endpoint, viewers_and_hosts, switchyard_and_metrics),
    page_regions,
)
