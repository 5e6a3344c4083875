"""Starting a program on pipes, and the files beside it, whose names may never change."""

import os
import signal
import subprocess

from conductor.terminal.parenting import adopt_orphans, catch, reset_signals

STDIN_FILE = "message"
STDOUT_FILE = "stream"  # there from just before the program starts
STDERR_FILE = "stderr"  # its end, once the program has ended


class Piped:
    def __init__(
        self, folder: str, argv: list[str], cwd: str, env: dict[str, str], umask: int | None = None
    ) -> None:
        """All but `folder` are the fields of a PipeLaunch."""

        def private(name: str, flags: int) -> int:
            return os.open(f"{folder}/{name}", flags, 0o600)

        self.signals = catch(signal.SIGCHLD, signal.SIGTERM)
        adopt_orphans()
        self.stream = open(STDOUT_FILE, "xb", buffering=0, opener=private)  # noqa: SIM115
        with open(STDIN_FILE, "rb", opener=private) as stdin:
            # Pipes and not files, or a full disk would be the program's own error.
            (self.output, stdout), (self.errors, stderr) = os.pipe(), os.pipe()
            self.process = subprocess.Popen(
                argv,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=cwd,
                env=env,
                umask=-1 if umask is None else umask,
                start_new_session=True,
                preexec_fn=reset_signals,
            )
        for ours, theirs in ((self.output, stdout), (self.errors, stderr)):
            os.close(theirs)
            os.set_blocking(ours, False)
