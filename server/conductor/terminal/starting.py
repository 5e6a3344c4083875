"""Starting a keeper's process. These calls block, and raise OSError or SubprocessError."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from conductor.paths import STANDALONE_MARK
from conductor.terminal import wire

START_TIMEOUT_S = 60

# All that a keeper needs of our environment: enough to find the same Python and packages.
_INHERITED = ("HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH")


def start_keeper(folder: Path, launch: wire.Launch, listener: int, log: IO[bytes]) -> None:
    order = json.dumps(launch._asdict()).encode()
    _run(["keeper", str(folder), str(listener)], log, input=order, pass_fds=[listener])


class PipeKeepers:
    """Our line to the process that forks them, which is started when it is first needed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._orders: socket.socket | None = None

    def start(self, folder: Path, launch: wire.PipeLaunch, listener: int, log: IO[bytes]) -> None:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs, self._lock:
                self._hand_over([theirs.fileno(), listener, log.fileno()], log)
            ours.settimeout(START_TIMEOUT_S)
            ours.sendall(json.dumps([str(folder), launch._asdict()]).encode())
            ours.shutdown(socket.SHUT_WR)
            if not ours.recv(1):
                raise subprocess.CalledProcessError(1, "pipe_keeper")

    def _hand_over(self, fds: list[int], log: IO[bytes]) -> None:
        if self._orders:
            with suppress(ConnectionError):  # it has been killed
                socket.send_fds(self._orders, [b"."], fds)
                return
            self._orders.close()
        self._orders, theirs = socket.socketpair()
        with theirs:
            _run(["pipe_keeper"], log, stdin=theirs)
        socket.send_fds(self._orders, [b"."], fds)


def _run(words: list[str], log: IO[bytes], **how: Any) -> None:
    """Until it has detached."""
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    subprocess.run(
        [sys.executable, "-P", "-m", f"conductor.terminal.{words[0]}", *words[1:]],
        stdout=log,
        stderr=log,
        cwd="/",
        env=env | {STANDALONE_MARK: "1"},
        start_new_session=True,
        timeout=START_TIMEOUT_S,
        check=True,
        **how,
    )
