"""Questions to git that run nothing a repository's configuration names. These calls block."""

import os
import subprocess
from pathlib import Path
from typing import Literal

TIMEOUT_S = 2

Kind = Literal["repository", "empty"]


def kind(directory: Path) -> Kind | None:
    """Whether this is the top of a repository, and whether that has a commit."""
    if not os.path.lexists(directory / ".git"):
        return None
    return "repository" if _git(directory, "rev-parse", "--verify", "-q", "HEAD") else "empty"


def branch(directory: Path) -> str | None:
    """The branch that is checked out, or the commit if there is no branch."""
    return _git(directory, "symbolic-ref", "--short", "-q", "HEAD") or _git(
        directory, "rev-parse", "--short", "HEAD"
    )


def main_checkout(directory: Path) -> Path | None:
    """The top of the repository, or of the one that this is a worktree of."""
    common = _git(directory, "rev-parse", "--path-format=absolute", "--git-common-dir")
    if common and Path(common).name == ".git":
        return Path(common).parent
    top = _git(directory, "rev-parse", "--show-toplevel")
    return Path(top) if top else None


def _git(directory: Path, *arguments: str) -> str | None:
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        result = subprocess.run(
            ["git", "-C", directory, *arguments],
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_S,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return result.stdout.decode(errors="replace").strip()
