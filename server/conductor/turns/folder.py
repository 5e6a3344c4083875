"""A headless session's files. They go when the session is removed. Everything here blocks."""

import json
import mmap
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from conductor.agents.engines.reader import Entry
from conductor.errors import DiskFull, Unavailable, is_disk_full
from conductor.paths import open_private, write_private
from conductor.terminal.folder import KeeperFolder
from conductor.turns.rows import Turn

SECRETS_FILE = "environment.json"
TRANSCRIPT_FILE = "transcript.jsonl"
RAW_TURNS_KEPT = 10  # with their input and output as they were, which the transcript retells


class Secrets(NamedTuple):
    env: dict[str, str]  # for every turn
    token: str  # the session's own
    parent_env: dict[str, str]  # what it takes to reach the parent's inbox; no turn sees it
    umask: int | None = None  # for every turn


class HeadlessFolder(KeeperFolder):
    """A keeper runs in the folder itself only while a person has taken the session over."""

    def create(self, secrets: Secrets, continuing: Path | None) -> None:
        try:
            (self.path / "turns").mkdir(mode=0o700, parents=True)
            self.path.chmod(0o700)
            write_private(self.path / SECRETS_FILE, json.dumps(secrets._asdict()).encode())
            if continuing and (continuing / TRANSCRIPT_FILE).exists():
                shutil.copy(continuing / TRANSCRIPT_FILE, self.path)
        except OSError as error:
            if is_disk_full(error):
                raise DiskFull(self.path) from None
            raise Unavailable("launch_failed", f"Cannot write {self.path}: {error}.") from None

    def secrets(self) -> Secrets:
        try:
            return Secrets(**json.loads((self.path / SECRETS_FILE).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            message = f"The session's environment cannot be read: {error}."
            raise Unavailable("environment_lost", message) from None

    def attempt(self, turn: Turn) -> KeeperFolder:
        return KeeperFolder(self.path / "turns" / f"{turn.number}{'-anew' * turn.anew}")

    def append(self, entries: Iterable[Entry]) -> None:
        with open(self.path / TRANSCRIPT_FILE, "a", opener=open_private) as file:
            file.writelines(map(_line, entries))

    def drop_attempts(self, newest_turn: int) -> None:
        for path in (self.path / "turns").glob("[0-9]*"):
            if int(path.name.removesuffix("-anew")) <= newest_turn - RAW_TURNS_KEPT:
                KeeperFolder(path).remove()

    def drop_entries(self, through_turn: int) -> None:
        kept = [*takewhile(lambda entry: entry.turn > through_turn, self.newest_first())]
        write_private(self.path / TRANSCRIPT_FILE, "".join(map(_line, reversed(kept))).encode())

    def newest_first(self) -> Iterator[Entry]:
        """An entry that was written twice, around a restart, comes once."""
        seen = set()
        for line in self._lines_backwards():
            with suppress(ValueError, TypeError):
                entry = Entry(**json.loads(line))
                if (entry.turn, entry.index) not in seen:
                    seen.add((entry.turn, entry.index))
                    yield entry

    def latest(self, count: int) -> list[Entry]:
        return list(islice(self.newest_first(), count))[::-1]

    def _lines_backwards(self) -> Iterator[bytes]:
        with suppress(FileNotFoundError), (self.path / TRANSCRIPT_FILE).open("rb") as file:
            if end := os.fstat(file.fileno()).st_size:
                with mmap.mmap(file.fileno(), end, access=mmap.ACCESS_READ) as text:
                    while (start := text.rfind(b"\n", 0, end)) >= 0:
                        yield text[start + 1 : end]
                        end = start


def _line(entry: Entry) -> str:
    """It begins with its line break, so one that was cut short spoils no other."""
    return f"\n{json.dumps(vars(entry))}"
