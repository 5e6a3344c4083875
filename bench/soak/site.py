"""The server under test, with a scratch home and an environment built from nothing."""

import asyncio
import json
import shlex
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from tests.support.nursery import Forked, Nursery

STUB = [sys.executable, "-S", "-X", "utf8", "-P", str(Path(__file__).with_name("stub.py"))]
AGENT = {
    "id": "stub",
    "command": [*STUB, "terminal"],
    "allowArgs": True,
    "screen": {"input": r"(?m)^> ?(.*)\z"},
}
TOKEN = "the-soaks-own-workbench-token"


class DidNotStart(Exception):
    pass


class Site:
    def __init__(
        self, folder: Path, data: Path, settings: dict[str, Any], constants: dict[str, int]
    ) -> None:
        self.home, self.data, self.log = folder / "home", data, folder / "server-output.txt"
        self.records, self.project = self.home / "records", self.home / "project"
        self.process: Forked | None = None
        self.serving = asyncio.Event()
        self.start_s = 0.0  # how long the last start took
        for path in (self.records, self.project, self.home / "bin"):
            path.mkdir(parents=True)
        (harness := self.home / "bin/claude").write_text(
            f'#!/bin/sh\nexec {shlex.join(STUB)} claude "$@"\n'
        )
        harness.chmod(0o755)
        config = folder / "conductor.json"
        config.write_text(json.dumps({"catalog": {"agents": [AGENT]}} | settings))
        self._env = {
            "HOME": str(self.home),
            "PATH": f"{harness.parent}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "CONDUCTOR_DATA_DIR": str(data),
            "CONDUCTOR_CONFIG": str(config),
            "CONDUCTOR_WORKBENCH_TOKEN": TOKEN,
        }
        # Bound for good, so that nobody else is given the port while no server runs.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._reservation.getsockname()[1]}"
        self._nursery = Nursery(self.home, constants=constants)
        self._make_repository()

    def _make_repository(self) -> None:
        author = ["-c", "user.name=Owner", "-c", "user.email=owner@example.com"]
        for words in (["init", "-q"], [*author, "commit", "-qm", "Begin", "--allow-empty"]):
            subprocess.run(["git", *words], cwd=self.project, env=self._env, check=True)

    async def begin_start(self) -> None:
        """Forked with its imports made, so that the time goes on what a fault can disturb."""
        serve = ["serve", "--listen", self.address, "--print-listen", "--exit-on-stdin-close"]
        with self.log.open("ab") as log:
            how = {"stderr": log, "cwd": self.project, "env": self._env}
            self.process = await asyncio.to_thread(
                self._nursery.start, ["conductor", *serve], **how
            )

    async def start(self) -> None:
        await self.begin_start()
        began = time.monotonic()
        if not await asyncio.to_thread(self.process.stdout.readline):
            await self.stop()
            raise DidNotStart(self.log.read_text().splitlines()[-1])
        self.start_s = time.monotonic() - began
        self.serving.set()

    async def stop(self, number: int = signal.SIGKILL) -> None:
        self.serving.clear()
        if process := self.process:
            process.send_signal(number)
            await asyncio.to_thread(process.wait, None)
            process.stdin.close()
            process.stdout.close()
            self.process = None

    async def close(self) -> None:
        """End every process that has our scratch home as its own."""
        while ours := [process for process in psutil.process_iter() if self._is_ours(process)]:
            for process in ours:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            await asyncio.sleep(0.05)
        self._nursery.close()
        self._reservation.close()

    def _is_ours(self, process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return process.environ().get("HOME") == str(self.home)
        return False


def is_alive(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
