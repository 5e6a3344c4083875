"""Running git for a viewer who waits: with a limit on its time and on its output."""

import os
import selectors
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import IO, NamedTuple

from conductor.errors import Unavailable

TIMEOUT_S = 15
MAX_OUTPUT_BYTES = 64 * 1024 * 1024
MAX_COMPLAINT_BYTES = 1500

_CHECK_EVERY_S = 0.1
_OPENING_A_FIFO = ("wait_for_partner", "fifo_open")  # as Linux names that wait


class GitFailed(Unavailable):
    """What git `said` may name any file, so it is no part of the message."""

    def __init__(self, message: str, said: str = "") -> None:
        super().__init__("git_failed", message)
        self.said = said


class GitStuck(GitFailed):
    """It was killed, and would fare no better if it were run again."""


class Command(NamedTuple):
    directory: Path
    env: Mapping[str, str]
    timeout_s: float = TIMEOUT_S
    program: Sequence[str] = ("git",)
    stdin: IO[bytes] | None = None

    def run(self, *arguments: str, fine: Sequence[int] = (0,), first: int | None = None) -> bytes:
        """Its output, or only the `first` bytes of that."""
        name, limit = f"git {arguments[0]}", MAX_OUTPUT_BYTES if first is None else first
        with self._start(arguments) as process:
            try:
                output, complaint = self._collect(process, name, limit)
            except GitStuck:
                process.kill()
                raise
            if len(output) > limit:
                process.kill()
        if len(output) > limit and first is None:
            raise GitStuck(f"{name} printed more than {MAX_OUTPUT_BYTES >> 20} MiB.")
        if len(output) <= limit and process.returncode not in fine:
            said = complaint.decode(errors="replace").strip()
            raise GitFailed(f"{name} failed.", said)
        return bytes(output[:limit])

    def line(self, *arguments: str) -> str:
        """For a command that exits with 1 if it finds nothing."""
        return os.fsdecode(self.run(*arguments, fine=(0, 1))).removesuffix("\n")

    def items(self, *arguments: str, fine: Sequence[int] = (0,)) -> list[str]:
        """For a command that is given -z."""
        return os.fsdecode(self.run(*arguments, fine=fine)).split("\0")[:-1]

    def fed(self, names: Iterable[str], *arguments: str) -> list[str]:
        """For a command that takes -z and --stdin."""
        with tempfile.TemporaryFile() as file:
            file.writelines(os.fsencode(name) + b"\0" for name in names)
            file.seek(0)
            return self._replace(stdin=file).items(*arguments, "-z", "--stdin")

    def _start(self, arguments: Sequence[str]) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                [*self.program, "-C", self.directory, *arguments],
                env=self.env,
                stdin=self.stdin or subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            raise GitFailed(f"git could not be run: {error.strerror}.") from None

    def _collect(
        self, process: subprocess.Popen[bytes], name: str, limit: int
    ) -> tuple[bytearray, bytearray]:
        """Until both pipes close, or the output is longer than `limit`."""
        assert process.stdout
        assert process.stderr
        output, complaint, deadline = bytearray(), bytearray(), monotonic() + self.timeout_s
        with selectors.DefaultSelector() as pipes:
            pipes.register(process.stdout, selectors.EVENT_READ, output)
            pipes.register(process.stderr, selectors.EVENT_READ, complaint)
            while pipes.get_map() and len(output) <= limit:
                if monotonic() > deadline:
                    raise GitStuck(f"{name} took more than {self.timeout_s:g} s, and was stopped.")
                if not (ready := pipes.select(_CHECK_EVERY_S)) and _opens_a_fifo(process.pid):
                    raise GitStuck(
                        f"{name} met a FIFO in place of one of git's own files, "
                        "such as .gitignore, .gitattributes or an included configuration."
                    )
                for pipe, _ in ready:
                    if chunk := os.read(pipe.fd, 1 << 16):
                        pipe.data.extend(chunk)
                    else:
                        pipes.unregister(pipe.fileobj)
                del complaint[:-MAX_COMPLAINT_BYTES]
        return output, complaint


def _opens_a_fifo(pid: int) -> bool:
    """On other systems, the time limit ends that wait."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/wchan").read_text() in _OPENING_A_FIFO
    return False
