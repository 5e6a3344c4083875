"""Running another program to its end, with each way in which that fails put into words."""

import subprocess
from collections.abc import Sequence
from pathlib import PurePath

from conductor.errors import Unavailable

TIMEOUT_S = 180
SHOWN_LINES = 6  # of what a failing program said

_NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # on Windows, one would flash up


class Failed(Unavailable):
    pass


class Missing(Failed):
    pass


def run(command: Sequence[str], given: bytes = b"", timeout_s: float = TIMEOUT_S) -> str:
    """What it printed."""
    name = PurePath(command[0]).name
    try:
        ended = subprocess.run(
            command,
            input=given,
            capture_output=True,
            timeout=timeout_s,
            creationflags=_NO_CONSOLE,
            check=False,
        )
    except OSError as error:
        raise Missing("no_program", f"Cannot run {name}: {error.strerror}.") from None
    except subprocess.TimeoutExpired:
        raise Failed("no_answer", f"{name} did not finish within {timeout_s:g} s.") from None
    if ended.returncode:
        said = (_text(ended.stderr) or _text(ended.stdout)).splitlines()[-SHOWN_LINES:]
        raise Failed("failed", "\n".join(said) or f"{name} ended with status {ended.returncode}.")
    return _text(ended.stdout)


def _text(output: bytes) -> str:
    """wsl.exe speaks UTF-16 for itself, and passes on the UTF-8 of what it runs."""
    encoding = "utf-16-le" if b"\0" in output else "utf-8"
    return output.decode(encoding, "replace").lstrip("\ufeff").strip()
