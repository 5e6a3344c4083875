"""`conductor host`."""

import asyncio
import os
import signal
import sys
import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path

import uvloop

from conductor import settings
from conductor.agents.catalog import Catalog
from conductor.background import Tasks, set_within
from conductor.cli.client import Client
from conductor.cli.console import Console
from conductor.errors import ConductorError, Forbidden, Invalid
from conductor.host.command import Command
from conductor.host.local import LocalHost, LocalSession
from conductor.host.uplink import Endpoint
from conductor.host.visits import Visits
from conductor.paths import absolute
from conductor.protocol import Role, plain
from conductor.session.files.rules import FileRules
from conductor.session.state import Activity, Conversation, Knowledge, Profile, State, now
from conductor.settings import Settings
from conductor.terminal.folder import KeeperFolder
from conductor.transport import endpoints, ice
from conductor.transport.dialing import Dialer
from conductor.transport.keys import HostKey
from conductor.workspace.files.fence import host_fence
from conductor.workspace.repository.history import Start

PUBLISH_WAIT_S = 3
PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGHUP)


def run(options: Namespace) -> int:
    words = options.words[1:] if options.words[:1] == ["--"] else options.words
    if not words:
        raise Invalid("usage", "Name the command to run, as in: conductor host -- claude")
    chosen = _settings(options)
    command = Command.recognise(words, Catalog(chosen), options.agent, options.signal_pattern)
    endpoint = _endpoint(options)
    with tempfile.TemporaryDirectory(prefix="conductor-host-", ignore_cleanup_errors=True) as path:
        hosting = Hosting(options, chosen, endpoint, command, KeeperFolder(Path(path)))
        return uvloop.run(hosting.run())


def _settings(options: Namespace) -> Settings:
    flags = {
        "dataDir": options.data_dir,
        "fileView": options.file_view,
        "fileEdit": options.file_edit,
        "iceServers": options.stun,
        "ice.udpPort": options.ice_udp_port,
        "ice.publicIp": options.ice_public_ip,
    }
    config = absolute(options.server_config) if options.server_config else None
    return settings.load(config, {key: value for key, value in flags.items() if value}, os.environ)


def _endpoint(options: Namespace) -> Endpoint:
    token = (options.token or os.environ.get("CONDUCTOR_HOST_TOKEN", "")).strip()
    if not (server := options.server or os.environ.get("CONDUCTOR_SERVER")):
        client = Client(options.data_dir)
        client.ensure_server()
        url = client.request("GET", "/api/server")["url"]
        return Endpoint(url, token, socket=client.data.socket, relay_only=options.relay_only)
    url = endpoints.checked(server, insecure=options.insecure)
    if options.server_is_mine and not endpoints.is_this_machine(url):
        raise Invalid("usage", "--server-is-mine is only for a server on this machine.")
    if endpoints.in_the_clear(url):
        _say(f"What passes between this host and {url} travels in the clear, and unverified.")
    return Endpoint(url, token, options.insecure, relay_only=options.relay_only)


def _say(words: str) -> None:
    print(f"conductor: {words}", file=sys.stderr)


class Hosting:
    def __init__(
        self,
        options: Namespace,
        chosen: Settings,
        endpoint: Endpoint,
        command: Command,
        folder: KeeperFolder,
    ) -> None:
        self._options = options
        self._settings = chosen
        self._command = command
        self._folder = folder
        self._console = Console(attached=not options.no_local and os.isatty(0) and os.isatty(1))
        dialer = Dialer(chosen.ice, enabled=not endpoint.relay_only)
        mine = options.server_is_mine or bool(endpoint.socket)
        fence = host_fence(chosen, os.environ)
        try:
            fence.places()
        except Forbidden as doubt:
            _say(doubt.message)
        self._file_rules = FileRules(chosen.file_view, chosen.file_edit, fence, owner_is_ours=mine)
        self._host = LocalHost(
            endpoint,
            Visits(HostKey(), dialer, partial(ice.all_servers, chosen)),
            self._console.remark,
            trusting=bool(endpoint.token or endpoint.socket) and not options.switchyard,
            mine=mine,
        )
        self._errands = Tasks()
        self._session: LocalSession | None = None
        self._early_signal = 0

    async def run(self) -> int:
        host, loop = self._host, asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGUSR1, lambda: self._errands.start(self._link()))
        for number in PASSED_ON:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                loop.add_signal_handler(number, self._on_signal, number)
        connecting = asyncio.create_task(host.uplink.run())
        try:
            await host.answered.wait()
            if self._early_signal:
                return 128 + self._early_signal
            if host.uplink.problem:  # before anything has started
                raise host.uplink.problem
            session = self._session = await self._start()
            if self._early_signal:
                session.signal(self._early_signal)
            async with self._console.attached_to(session, before=self._announce(session)):
                await session.over()
            await asyncio.wait([self._errands.start(host.part())])
        finally:
            connecting.cancel()
            await asyncio.gather(connecting, return_exceptions=True)
        if session.state.status != "exited":
            stopped = session.state.status == "stopped"
            self._console.say("Stopped from the workbench." if stopped else "Lost.")
        return 1 if session.state.exit_code is None else session.state.exit_code

    def _on_signal(self, number: int) -> None:
        if not self._session:
            self._early_signal = number
            self._host.answered.set()
        elif self._session.state.running:
            self._session.signal(number)
        else:
            self._errands.cancel()

    async def _start(self) -> LocalSession:
        host, command, size = self._host, self._command, self._console.size
        launch, wiring, conversation = await asyncio.to_thread(
            command.launch, self._settings, self._folder, host.id, size
        )
        start = await asyncio.to_thread(Start.now, wiring.cwd)
        await asyncio.to_thread(self._folder.start, launch, wiring.files)
        agent, name = command.agent, plain(self._options.name or wiring.cwd.name) or "hosted"
        cwd, *args = (plain(word, 4096) for word in (launch.cwd, *command.args))
        profile = Profile(
            host.id, name, agent.id, agent.title, agent.badge, cwd, args, now(), kind="hosted"
        )
        knowledge = Knowledge(conversation=Conversation(conversation), start=start)
        state = State(size, knowledge=knowledge)
        limit = self._settings.max_viewers_per_session
        session = LocalSession(agent, profile, state, self._folder, host, limit)
        session.open_files(self._file_rules, launch.cwd)
        session.follow()
        await session.reached()
        if session.start_error:
            raise Invalid(
                "launch_failed", f"{launch.argv[0]} could not be run: {session.start_error}."
            )
        notes = (Activity("note", note) for note in wiring.notes)
        session.note(Activity("status", f"{agent.title} started"), *notes)
        return session

    async def _announce(self, session: LocalSession) -> None:
        host = self._host
        host.offer(session)
        await set_within(host.answered, PUBLISH_WAIT_S)
        url, terms = host.uplink.endpoint.url, host.uplink.terms
        if terms and terms.switchyard:
            hint = "" if self._options.link else f" For a view link: kill -USR1 {os.getpid()}"
            standing = "Waiting for" if host.uplink.refusals else "Hosted through"
            self._console.say(f"{standing} the switchyard at {url}, which cannot read it.{hint}")
        else:
            self._console.say(f"Hosted at {url}/sessions/{host.id}")
        if self._options.link:
            await self._link()
        if not (self._console.attached or self._options.no_local):
            self._console.say(
                "Input or output is not a terminal, so the program uses neither: "
                "only viewers see it and type."
            )

    async def _link(self) -> None:
        role: Role = self._options.link or "view"
        again = f"for another: kill -USR1 {os.getpid()}"
        try:
            link = await self._host.make_link(role)
        except ConductorError as error:
            self._console.say(f"No link was made: {error.message} Ask {again}")
        else:
            self._console.say(f"{role.capitalize()} link, good for 2 hours ({again}): {link}")
