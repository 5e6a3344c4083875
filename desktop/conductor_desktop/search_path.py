"""The PATH on which agents are found. A launcher's lacks what the user's shell adds, as for nvm."""

import os
import pwd
import signal
import subprocess
import tempfile
from contextlib import suppress

SHELL_TIMEOUT_S = 10

_MARK = "conductor-path"  # start-up files may print anything


def users_path() -> list[str]:
    entries = f"{_ask_shell()}:{os.environ.get('PATH', os.defpath)}".split(":")
    return list(dict.fromkeys(filter(None, entries)))


def _ask_shell() -> str:
    shell = os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell
    # A file, since what the shell starts in the background would hold a pipe open.
    with suppress(OSError), tempfile.TemporaryFile() as output:
        asked = subprocess.Popen(
            [shell, "-ilc", f"echo {_MARK}; /usr/bin/printenv PATH"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            asked.wait(SHELL_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            os.killpg(asked.pid, signal.SIGKILL)
            asked.wait()
        output.seek(0)
        return os.fsdecode(output.read()).partition(f"{_MARK}\n")[2].partition("\n")[0]
    return ""
