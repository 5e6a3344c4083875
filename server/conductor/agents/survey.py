"""What an adapter can see of its agent from outside: its transcript and its open files."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from conductor.agents.adapters.base import Adapter
from conductor.errors import Invalid
from conductor.protocol import MISREADINGS
from conductor.reports import Report, checked


class Survey:
    """Lasts as long as the transcript is the same file, and reads each line of it once."""

    def __init__(self, pid: int, conversation: str, transcript: str) -> None:
        self.conversation = conversation
        self.transcript = transcript
        self.notes: dict[str, Any] = {}  # the adapter's own
        self._pid = pid
        self._offset = 0

    def run(self, adapter: Adapter) -> Report:
        """Blocks. These are other programs' formats, so whatever does not fit tells nothing."""
        began_at = None
        while began_at != self._offset:  # a line that made the adapter raise is behind us now
            began_at = self._offset
            with suppress(Invalid, OSError, *MISREADINGS):
                return checked(adapter.survey(self))
        return {}

    def new_lines(self, *, containing: bytes) -> Iterator[dict[str, Any]]:
        path = Path(self.transcript)
        if not path.is_file():
            return
        with path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):  # still being written
                    return
                self._offset += len(line)
                if containing in line:
                    with suppress(ValueError, RecursionError):
                        yield json.loads(line)

    def open_files(self) -> list[str]:
        """Of the agent and its own children, which is where a launcher script puts the program."""
        with suppress(psutil.Error, ValueError):
            agent = psutil.Process(self._pid)
            return [file.path for p in (agent, *agent.children()) for file in p.open_files()]
        return []
