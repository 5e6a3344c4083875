"""Starting a program on pipes, and the files beside it, whose names may never change."""

import os
import signal
import subprocess

from conductor.terminal.parenting import adopt_orphans, catch, reset_signals

STDIN_FILE = "message"
STDOUT_FILE = "stream"  # there from just before the program starts
STDERR_FILE = "stderr"


class Piped:
    def __init__(
        self, folder: str, argv: list[str], cwd: str, env: dict[str, str], umask: int | None = None
    ) -> None:
        """All but `folder` are the fields of a PipeLaunch."""

        def private(name: str, flags: int) -> int:
            return os.open(f"{folder}/{name}", flags, 0o600)

        self.signals = catch(signal.SIGCHLD, signal.SIGTERM)
        adopt_orphans()
        self.stream = open(STDOUT_FILE, "xb", opener=private)  # noqa: SIM115
        with (
            open(STDIN_FILE, "rb", opener=private) as stdin,
            open(STDERR_FILE, "wb", opener=private) as stderr,
        ):
            self.output, write_end = os.pipe()
            self.process = subprocess.Popen(
                argv,
                stdin=stdin,
                stdout=write_end,
                stderr=stderr,
                cwd=cwd,
                env=env,
                umask=-1 if umask is None else umask,
                start_new_session=True,
                preexec_fn=reset_signals,
            )
        os.close(write_end)
        os.set_blocking(self.output, False)
