"""The worktree of `--worktree`, made by Claude Code itself so that its settings and hooks apply.

It is made before the session is, since changes, files and the commons go by a session's directory.
"""

import json
import subprocess
from contextlib import suppress
from pathlib import Path

from conductor.agents.engines.reader import uncoloured
from conductor.errors import Invalid
from conductor.protocol import MISREADINGS
from conductor.terminal.wire import PipeLaunch
from conductor.workspace import git

_NO_MODEL_NEEDED = "/usage"
_LEAVING_NOTHING_ELSE = (
    *("-p", "--verbose", "--output-format=stream-json"),
    *("--no-session-persistence", "--strict-mcp-config"),
)


def is_called(directory: Path, name: str) -> bool:
    return directory.parts[-3:] == (".claude", "worktrees", name.replace("/", "+"))


def make(launch: PipeLaunch, name: str, flags: list[str]) -> Path:
    """Blocks. If a hook has put it elsewhere, each turn goes there from the launch's directory."""
    try:
        done = subprocess.run(
            [*launch.argv, *_LEAVING_NOTHING_ELSE, *flags, f"--worktree={name}"],
            input=_NO_MODEL_NEEDED,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=launch.cwd,
            env=launch.env,
            umask=-1 if launch.umask is None else launch.umask,
            start_new_session=True,
            timeout=git.TIMEOUT_S,  # as for a checkout of our own
            check=False,
        )
    except subprocess.TimeoutExpired as late:
        raise Invalid("no_worktree", f"Claude Code made no worktree in {late.timeout} s.") from None
    except (OSError, ValueError) as error:
        raise Invalid("no_worktree", f"Cannot run {launch.argv[0]}: {error}.") from None
    for line in done.stdout.split("\n"):
        with suppress(*MISREADINGS):
            if (event := json.loads(line))["subtype"] == "init":
                place = Path(event.get("cwd", launch.cwd))
                return place if is_called(place, name) else Path(launch.cwd)
    cause = uncoloured(done.stderr).strip() or f"It exited with code {done.returncode}."
    raise Invalid("no_worktree", f"Claude Code made no worktree. {cause}")
