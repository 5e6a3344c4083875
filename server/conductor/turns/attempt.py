"""One process of one turn: starting it under a keeper, reading its output, and judging it."""

import asyncio
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from conductor.agents import engines
from conductor.agents.agent import Agent
from conductor.agents.engines.base import Brief
from conductor.agents.engines.options import Options
from conductor.agents.engines.reader import Call, Spent
from conductor.agents.probes import Finding, Probes
from conductor.agents.tool_calls import files_report
from conductor.agents.wiring import Wiring
from conductor.errors import ConductorError, DiskFull, Invalid
from conductor.protocol import Message
from conductor.reports import Report, checked
from conductor.session.state import Conversation, Profile, State
from conductor.terminal import wire
from conductor.terminal.piped import STDERR_FILE, STDIN_FILE, STDOUT_FILE
from conductor.turns.caps import Caps
from conductor.turns.facilities import Facilities
from conductor.turns.folder import HeadlessFolder, Secrets
from conductor.turns.rows import Turn

READ_BYTES = 1024 * 1024
READ_EVERY_S = 0.02
EAGER_READS = 20  # the first of a turn, which somebody may be waiting for, are not paced
MAX_STDERR_BYTES = 1024 * 1024
LOST = "The turn was lost: the machine restarted, or its keeper was killed."


class Verdict(NamedTuple):
    succeeded: bool
    text: str


@dataclass
class Worker:
    """The session on whose behalf an attempt is made."""

    agent: Agent
    profile: Profile
    state: State
    folder: HeadlessFolder
    facilities: Facilities
    confined: bool = False

    def environment(self, secrets: Secrets) -> dict[str, str]:
        """Blocks."""
        env, preparer = secrets.env | self.agent.env, self.facilities.preparer
        place = Path(self.profile.cwd)
        return env | preparer.identity(
            self.agent, place, self.profile.id, secrets.token, env.get("PATH", os.defpath)
        )

    def brief(self, options: Options, *, anew: bool, spent_usd: float = 0) -> Brief:
        known = Conversation() if anew else self.state.knowledge.conversation
        options = engines.load(self.profile.agent_id).options_in(Path(self.profile.cwd), options)
        brief = Brief(options, known.id, spent_usd, tuple(known.chosen), known.usual_model)
        return replace(brief, confined=self.confined and brief.mode != "bypassPermissions")


async def examine(agent: Agent, env: dict[str, str], probes: Probes) -> Finding:
    """The program as this environment finds it, which need not be the server's."""
    search_path = (env | agent.env).get("PATH", os.defpath)
    if not (path := await asyncio.to_thread(shutil.which, agent.argv[0], path=search_path)):
        return Finding()
    theirs = {"command": [path], "env": {"PATH": search_path}}
    return await probes.check(agent.model_copy(update=theirs))


class Attempt:
    def __init__(
        self, worker: Worker, turn: Turn, caps: Caps, on_progress: Callable[[], None]
    ) -> None:
        self._worker = worker
        self._turn = turn
        self._caps = caps
        self._on_progress = on_progress
        self._folder = worker.folder.attempt(turn)
        self.reader = caps.engine.reader(turn.usage_before)
        self.calls: list[Report] = []  # the files of each that the reader has as done
        self.launched = False  # the agent's program was started
        self._read_bytes = 0
        self._keeper: asyncio.StreamWriter | None = None
        self._stopping = False
        self._breach = ""

    @property
    def usage(self) -> Spent:
        return self._caps.priced(self.reader.usage, self._turn.usage_before)

    @property
    def choices(self) -> set[str]:
        """What the conversation may keep of this turn's options."""
        options = self._caps.options
        return {*options, Brief(options, "").mode} if self.launched else set()

    def stop(self) -> None:
        self._stopping = True
        if self._keeper and not self._keeper.is_closing():
            self._keeper.write(b"stop")

    async def run(self) -> Verdict:
        """Go on from wherever an earlier server left it. The program is started only once."""
        was_tried = await asyncio.to_thread(self._folder.path.exists)
        ending = await self._follow() if was_tried else {}
        if not (ending or self.launched or self._stopping):
            try:
                await self._start()
            except DiskFull:  # the turn waits for room
                raise
            except ConductorError as error:
                return Verdict(False, error.message)
            ending = await self._follow()
        if self._breach or not ending or "error" in ending or ending["status"] != "exited":
            self.launched &= "error" not in ending
            return Verdict(False, self._breach or ending.get("error", LOST))
        stderr = await asyncio.to_thread(self._stderr)
        return Verdict(*self.reader.verdict(ending["exitCode"], stderr))

    async def _start(self) -> None:
        worker = self._worker
        self._caps.require_funds(self._turn.usage_before)
        secrets, finding = await asyncio.to_thread(worker.folder.secrets), Finding()
        if self._caps.engine.needs_version:
            finding = await examine(worker.agent, secrets.env, worker.facilities.probes)
        spent_usd = self._turn.usage_before.get("costUsd", 0)
        brief = worker.brief(self._caps.options, anew=self._turn.anew, spent_usd=spent_usd)
        await asyncio.to_thread(self._launch, secrets, brief, finding.version)

    def _launch(self, secrets: Secrets, brief: Brief, version: str) -> None:
        agent, profile, engine = self._worker.agent, self._worker.profile, self._caps.engine
        wiring = Wiring(
            adapter=engine.name,
            hooks=self._worker.facilities.preparer.integrations.hooks,
            folder=self._folder.path,
            cwd=Path(profile.cwd),
            version=version,
            yolo=brief.mode == "bypassPermissions",
            mcp=False,
            env=self._worker.environment(secrets),
            command=agent.argv,
            args=list(profile.args),
        )
        wiring.env["CONDUCTOR_NOTIFY_WIRED"] = engine.name  # the stream says all that hooks would
        arguments = engine.arguments(wiring, brief)
        turn = self._turn
        message = turn.message if turn.is_command else engine.as_words(turn.message)
        argv = [*wiring.command, *arguments]
        launch = wire.PipeLaunch(argv, profile.cwd, wiring.env, secrets.umask)
        self._folder.start(launch, wiring.files | {STDIN_FILE: message})

    async def _follow(self) -> Message:
        """Until the keeper is gone. Returns what it said of the end, if anything."""
        if sock := await asyncio.to_thread(self._folder.connect):
            news, self._keeper = await asyncio.open_unix_connection(sock=sock)
            try:
                if self._stopping:
                    self.stop()
                reads = count(1)
                with suppress(ConnectionError):
                    while await news.read(4096):
                        await self._read()
                        if next(reads) > EAGER_READS:
                            await asyncio.sleep(READ_EVERY_S)
            finally:
                self._keeper.close()
        await self._read()
        self.reader.feed(b"\n")
        journal = (await asyncio.to_thread(self._folder.ending)).journal
        return journal[-1]["fields"] if journal else {}

    async def _read(self) -> None:
        while not self._breach and (data := await asyncio.to_thread(self._unread)):
            self._read_bytes += len(data)
            self.reader.feed(data)
            if done := self.reader.done[len(self.calls) :]:
                self.calls += await asyncio.to_thread(list, map(self._files_of, done))
            if breach := self._caps.breach(self.reader, self.usage, self._read_bytes):
                self._breach = breach
                self.stop()
            self._on_progress()

    def _files_of(self, call: Call) -> Report:
        try:
            return checked(files_report(*call, self._worker.profile.cwd))
        except (Invalid, ValueError):  # a name that no file can have
            return {}

    def _unread(self) -> bytes:
        with suppress(FileNotFoundError), (self._folder.path / STDOUT_FILE).open("rb") as file:
            self.launched = True
            return os.pread(file.fileno(), READ_BYTES, self._read_bytes)
        return b""

    def _stderr(self) -> str:
        """Its end, which is where the cause is."""
        with suppress(OSError), (self._folder.path / STDERR_FILE).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            file.seek(max(0, size - MAX_STDERR_BYTES))
            return file.read().decode(errors="replace")
        return ""
