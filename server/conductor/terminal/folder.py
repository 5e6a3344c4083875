"""A keeper's folder as seen from outside: starting one there, and reading what it left behind.

Everything here blocks, so call it from a thread.
"""

import json
import shutil
import socket
import struct
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from conductor.errors import DiskFull, Unavailable, is_disk_full
from conductor.paths import connect_unix, listen_unix, open_private, write_private
from conductor.protocol import MISREADINGS, Message
from conductor.terminal import vetting, wire
from conductor.terminal.starting import PipeKeepers, start_keeper

CONNECT_TIMEOUT_S = 2

_PIPE_KEEPERS = PipeKeepers()


class Ending(NamedTuple):
    journal: list[Message]
    text: str


class KeeperFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def socket_path(self) -> Path:
        return self.path / wire.SOCKET_FILE

    def start(
        self, launch: wire.Launch | wire.PipeLaunch, files: Mapping[str, str] | None = None
    ) -> None:
        """Start a keeper. We listen on its behalf, so it is reachable as soon as it exists.

        `files` are put in the folder first, for the program to read.
        """
        log_path = self.path / wire.LOG_FILE
        try:
            self.path.mkdir(mode=0o700, exist_ok=True)
            for name, text in (files or {}).items():
                write_private(self.path / name, text.encode(), lasting=False)
            with (
                listen_unix(self.socket_path) as listener,
                open(log_path, "ab", opener=open_private) as log,
            ):
                if isinstance(launch, wire.Launch):
                    start_keeper(self.path, launch, listener.fileno(), log)
                else:
                    _PIPE_KEEPERS.start(self.path, launch, listener.fileno(), log)
        except subprocess.CalledProcessError as error:
            lines = log_path.read_text(errors="replace").splitlines() or [str(error)]
            raise Unavailable("launch_failed", f"The keeper did not start: {lines[-1]}") from None
        except (OSError, subprocess.TimeoutExpired) as error:
            if is_disk_full(error):
                raise DiskFull(self.path) from None
            raise Unavailable("launch_failed", f"The keeper did not start: {error}") from None

    def connect(self) -> socket.socket | None:
        """None means that the keeper is certainly gone; an OSError, that we could not tell."""
        try:
            return connect_unix(self.socket_path, CONNECT_TIMEOUT_S)
        except (FileNotFoundError, ConnectionRefusedError):
            return None

    def ending(self) -> Ending:
        try:
            ending = json.loads((self.path / wire.ENDING_FILE).read_bytes())
            journal = [*filter(vetting.is_entry, ending["journal"])]
        except (FileNotFoundError, *MISREADINGS):
            return Ending([], "")
        text = ending["text"] if isinstance(ending.get("text"), str) else ""
        return Ending(journal, text.encode(errors="replace").decode())

    def last_screen(self) -> wire.Snapshot | None:
        try:
            return wire.Snapshot.unpack((self.path / wire.SCREEN_FILE).read_bytes())
        except (OSError, struct.error):
            return None

    def forget_ending(self) -> None:
        """Make room for another keeper."""
        for name in (wire.ENDING_FILE, wire.SCREEN_FILE):
            (self.path / name).unlink(missing_ok=True)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
