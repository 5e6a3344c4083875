"""Whether an agent's program is installed, and whether it is really that agent."""

import asyncio
import os
import re
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Literal, NamedTuple

from conductor.agents import adapters
from conductor.agents.agent import Agent
from conductor.agents.environment import TOOL_FOLDERS, environment, find_program
from conductor.errors import Invalid
from conductor.protocol import plain

FRESH_S = 30
PATIENCE_S = 2  # after which a listing takes the agent for installed
VERSION_TIMEOUT_S = 10
MAX_ANSWER_BYTES = 4096
MAX_REMEMBERED = 256

Verdict = Literal["unchecked", "confirmed", "mismatch", "impostor", "windows"]


class Finding(NamedTuple):
    available: bool = True
    path: str = ""
    verdict: Verdict = "unchecked"
    version: str = ""
    words: str = ""  # what to show: "Claude Code 2.1.358", or what is wrong


class Probes:
    def __init__(self) -> None:
        # Threads of its own, since a stalled mount on PATH can hold one for minutes.
        self._threads = ThreadPoolExecutor(4, thread_name_prefix="probe")
        self._recent: dict[object, tuple[float, asyncio.Future[Finding]]] = {}
        self._answers: dict[tuple[str, float], str] = {}

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def check(self, agent: Agent) -> Finding:
        """Afresh, and however long it takes."""
        return await asyncio.shield(self._start(agent))

    async def glance(self, agents: list[Agent]) -> list[Finding]:
        futures = []
        for agent in agents:
            at, future = self._recent.get(_key(agent), (0, None))
            futures.append(future if future and monotonic() < at + FRESH_S else self._start(agent))
        if futures:
            await asyncio.wait(futures, timeout=PATIENCE_S)
        return [future.result() if future.done() else Finding() for future in futures]

    def _start(self, agent: Agent) -> asyncio.Future[Finding]:
        if len(self._recent) > MAX_REMEMBERED:
            self._recent, self._answers = {}, {}
        future = asyncio.get_running_loop().run_in_executor(self._threads, self.examine, agent)
        self._recent[_key(agent)] = monotonic(), future
        return future

    def examine(self, agent: Agent) -> Finding:
        """Blocks."""
        program = agent.command[0]
        if "/" in program and not program.startswith(("/", "~")):
            return Finding(words="Looked up at launch, in the session's directory")
        env = environment(agent, [], os.environ)
        try:
            path = find_program(agent, env, Path("/"))
        except Invalid as error:
            return _on_windows(program) or Finding(available=False, words=error.message)
        # OpenCode's version decides how it is kept from its daemon, adapter or no adapter.
        name = agent.adapter or ("opencode" if Path(program).name == "opencode" else "")
        if not (name and agent.probe):
            return Finding(path=path)
        answer = self._version_answer(path, env["PATH"])
        return Finding(path=path) if answer is None else _judge(name, path, answer)

    def _version_answer(self, path: str, search_path: str) -> str | None:
        with suppress(OSError, subprocess.TimeoutExpired):
            key = path, Path(path).stat().st_mtime
            if (answer := self._answers.get(key)) is None:
                answer, exit_code = _ask_version(path, search_path)
                if not exit_code:  # what a failure lacked may be installed, or on another PATH
                    self._answers[key] = answer
            return answer
        return None


def _key(agent: Agent) -> object:
    return agent.command[0], agent.adapter, agent.probe, agent.env.get("PATH")


def _on_windows(program: str) -> Finding | None:
    """The desktop app keeps Windows' part of the PATH from a server inside WSL, and names it."""
    if not (path := shutil.which(program, path=os.environ.get("CONDUCTOR_WINDOWS_PATH", ""))):
        return None
    words = f"{path} is installed on Windows, and is not used. Install it inside WSL"
    return Finding(available=False, verdict="windows", words=words)


def _judge(name: str, path: str, answer: str) -> Finding:
    adapter = adapters.load(name)
    said = f'"{path} --version" printed "{plain(answer, 120)}"'
    if adapter.impostor and re.search(adapter.impostor, answer):
        return Finding(False, path, "impostor", words=f"Another program has that name: {said}")
    if match := re.search(adapter.version, answer):
        return Finding(True, path, "confirmed", match[1], f"{adapter.title} {match[1]}")
    if adapter.tested:
        return Finding(True, path, "mismatch", words=f"Not {adapter.title}: {said}")
    return Finding(path=path)


def _ask_version(path: str, search_path: str) -> tuple[str, int]:
    """With none of the user's secrets. It keeps what tells a version manager where to look."""
    env = {name: os.environ[name] for name in TOOL_FOLDERS if name in os.environ}
    env |= {"PATH": search_path, "HOME": os.environ.get("HOME", "/"), "NO_COLOR": "1"}
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [path, "--version"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd="/",
            env=env,
            start_new_session=True,
        )
        try:
            process.wait(VERSION_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise
        output.seek(0)
        return output.read(MAX_ANSWER_BYTES).decode(errors="replace").strip(), process.returncode
