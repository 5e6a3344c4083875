"""A fresh server for one measurement, and what its processes cost."""

import asyncio
import contextlib
import os
import socket
import subprocess
from pathlib import Path

import psutil

from bench.adapters import Adapter

WORKLOAD = {"sh", "dash", "bash", "cat", "yes", "stty"}


class Server:
    def __init__(self, adapter: type[Adapter], home: Path):
        self.adapter, self.home, self.process, self.terminals = adapter, home, None, []
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]

    async def start(self) -> None:
        if not (command := self.adapter.command(self.port, self.home)):
            return
        null = subprocess.DEVNULL
        env = {"HOME": str(self.home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        self.process = psutil.Popen(
            command, stdin=null, stdout=null, stderr=null, cwd=self.home, env=env
        )
        while self.process.poll() is None:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            await asyncio.sleep(0.02)
        raise RuntimeError(f"{command[0]} exited with {self.process.returncode}")

    def stop(self) -> None:
        family = self.family()
        for terminal in self.terminals:
            terminal.close()
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        if self.process:
            self.process.wait()

    async def open(self, terminal: Adapter, slow: bool = False) -> Adapter:
        await terminal.open(self.port, slow)
        self.terminals.append(terminal)
        await terminal.consumed(len(await terminal.recv()))  # the prompt
        return terminal

    async def terminal(self, slow: bool = False) -> Adapter:
        terminal = await self.open(self.adapter(), slow)
        await terminal.send(b"echo RE''ADY\n")
        await read_until(terminal, b"READY")
        return terminal

    def keepers(self) -> list[psutil.Process]:
        """Conductor's are nobody's children, but their command line names our scratch home."""
        return [
            process
            for process in psutil.process_iter(["cmdline"])
            if "conductor.terminal.keeper" in (line := process.info["cmdline"] or [])
            and any(word.startswith(f"{self.home}/") for word in line)
        ]

    def family(self) -> list[psutil.Process]:
        tops = [self.process, *self.keepers()] if self.process else []
        return [process for top in tops for process in (top, *top.children(recursive=True))]

    def usage(self) -> tuple[float, float]:
        """CPU-seconds and RSS in MB of the server and its own subprocesses."""
        cpu = rss = 0.0
        for process in self.family():
            with contextlib.suppress(psutil.NoSuchProcess):
                if process.name() not in WORKLOAD:
                    cpu += sum(process.cpu_times()[:2])
                    rss += process.memory_info().rss / 1e6
        return cpu, rss


async def read_until(terminal: Adapter, marker: bytes) -> tuple[int, int]:
    """Read until `marker` shows; return the bytes and messages received."""
    tail, size, messages = b"", 0, 0
    while marker not in tail:
        data = await terminal.recv()
        await terminal.consumed(len(data))
        tail = tail[-len(marker) :] + data
        size, messages = size + len(data), messages + 1
    return size, messages
