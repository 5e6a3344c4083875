"""Running git. These calls block.

An agent can write a repository's configuration, so Git runs none of the programs that it names.
OwnersGit does, and is for what the owner has just asked for.
"""

import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal

from conductor.errors import Conflict, Unavailable

GLANCE_TIMEOUT_S = 2
TIMEOUT_S = LANDING_WAIT_S = 600
MAX_COMPLAINT_CHARS = 1500
UNMERGED = ("DD", "AU", "UD", "UA", "DU", "AA", "UU")  # as `git status` has them

Kind = Literal["repository", "empty"]

_NO_PROGRAMS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "diff.ignoreSubmodules": "dirty",  # each has a configuration of its own
    "log.showSignature": "false",
    "submodule.recurse": "false",
}
_STAND_INS = {"required": "false", "driver": "git merge-file -- %A %O %B"}
_NAMED_PROGRAMS = r"^(filter\..*\.(clean|smudge|process|required)|merge\..*\.driver)$"
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")


class OwnersGit:
    """As in the owner's shell: with hooks, filters, merge drivers and signing."""

    _program: tuple[str, ...] = ("git",)
    _own_session = True  # so that no hook or signer asks at the server's terminal

    def __init__(self, directory: Path, *, holding: int | None = None) -> None:
        """A lock on the descriptor `holding` lasts while git runs, even if we are killed."""
        self.directory = directory
        self._inherited = () if holding is None else (holding,)

    def run(self, *arguments: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
        """Its output, without the last line break. A failure is raised in git's own words."""
        return self.attempt(*arguments, stdin=stdin, env=env, fine=(0,))[1]

    def items(self, *arguments: str, stdin: str = "") -> list[str]:
        """For a command that is given -z, and may exit with 1 if it finds nothing."""
        return self.attempt(*arguments, stdin=stdin)[1].split("\0")[:-1]

    def commit_of(self, name: str) -> str:
        """Empty if there is none."""
        return self.attempt("rev-parse", "--verify", "-q", f"{name}^{{commit}}")[1]

    def branch(self) -> str:
        """Empty if none is checked out."""
        return self.attempt("symbolic-ref", "-q", "HEAD")[1].removeprefix("refs/heads/")

    def own_file(self, name: str) -> Path:
        return self.directory / self.run("rev-parse", "--git-path", name)

    def attempt(
        self,
        *arguments: str,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        fine: tuple[int, ...] = (0, 1),
    ) -> tuple[int, str]:
        with _explained(f"git {arguments[0]}"):
            result = subprocess.run(
                [*self._program, "-C", self.directory, *arguments],
                env={**self._environment, **(env or {})},
                input=os.fsencode(stdin),
                capture_output=True,
                timeout=TIMEOUT_S,
                pass_fds=self._inherited,
                start_new_session=self._own_session,
                process_group=None if self._own_session else 0,
                check=False,
            )
        if result.returncode not in fine:
            raise _complaint(f"git {arguments[0]}", result.stdout + result.stderr)
        return result.returncode, os.fsdecode(result.stdout).removesuffix("\n")

    def see_through(self, script: str, *arguments: str, stdin: str) -> None:
        """Steps that belong together, as a shell script. It runs to its end even if we are killed.

        So it has files where `run` has pipes: a hook that wrote to a broken one would die.
        """
        with _explained("git"), tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as said:
            given.write(os.fsencode(stdin))
            given.seek(0)
            shell = subprocess.Popen(
                ["/bin/sh", "-c", script, "sh", *arguments],
                cwd=self.directory,
                env=self._environment,
                stdin=given,
                stdout=said,
                stderr=said,
                start_new_session=True,
            )
            try:
                shell.wait(LANDING_WAIT_S)
            except subprocess.TimeoutExpired:
                threading.Thread(target=shell.wait, daemon=True).start()
                words = f"git or one of its hooks is still at work after {LANDING_WAIT_S} s."
                raise Unavailable("git_failed", f"{words} It goes on. Look again later.") from None
            if shell.returncode:
                said.seek(0)
                raise _complaint("git", said.read())

    @cached_property
    def _environment(self) -> dict[str, str]:
        return inherited_environment()


class Git(OwnersGit):
    """Without hooks, filters or merge drivers, and behind the terminals for the processor."""

    _program = ("nice", "git")
    _own_session = False  # Linux shares the processor out by session, and only then by niceness

    @cached_property
    def _environment(self) -> dict[str, str]:
        named = OwnersGit(self.directory).items(
            "config", "-z", "--name-only", "--get-regexp", _NAMED_PROGRAMS
        )
        settings = _NO_PROGRAMS | {key: _STAND_INS.get(key.split(".")[-1], "") for key in named}
        env = inherited_environment()
        given = env.get("GIT_CONFIG_COUNT", "")  # such as safe.directory; the later ones win
        env |= as_variables(settings, after=int(given) if given.isdecimal() else 0)
        env.pop("GIT_CONFIG_PARAMETERS", None)  # it would override ours
        env["SSH_ASKPASS_REQUIRE"] = "force"  # a partial clone's fetch must not use our terminal
        return env | {"GIT_OPTIONAL_LOCKS": "0"}  # an agent's own git may be at work there


@contextmanager
def _explained(command: str) -> Iterator[None]:
    try:
        yield
    except subprocess.TimeoutExpired:
        raise Unavailable("git_failed", f"{command} took {TIMEOUT_S} s.") from None
    except OSError as error:
        raise Unavailable("git_failed", f"git could not be run: {error.strerror}.") from None


def _complaint(command: str, output: bytes) -> Conflict:
    said = output.decode(errors="replace").strip()
    return Conflict("git_failed", f"{command}: {said[-MAX_COMPLAINT_CHARS:]}")


def as_variables(settings: Mapping[str, str], after: int = 0) -> dict[str, str]:
    """The environment in which git has these settings, `after` so many that it has already."""
    env = {"GIT_CONFIG_COUNT": str(after + len(settings))}
    for number, (key, value) in enumerate(settings.items(), after):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


def inherited_environment() -> dict[str, str]:
    ours = (*_LOCATING, "CONDUCTOR_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {"GIT_TERMINAL_PROMPT": "0"}


# Quick questions, whose answer is None if anything goes wrong


def kind(directory: Path) -> Kind | None:
    """Whether this is the top of a repository, and whether that has a commit."""
    if not os.path.lexists(directory / ".git"):
        return None
    return "repository" if _glance(directory, "rev-parse", "--verify", "-q", "HEAD") else "empty"


def branch(directory: Path) -> str | None:
    """The branch that is checked out, or the commit if there is no branch."""
    return _glance(directory, "symbolic-ref", "--short", "-q", "HEAD") or _glance(
        directory, "rev-parse", "--short", "HEAD"
    )


def top(directory: Path) -> Path | None:
    """Of the checkout that this directory is in."""
    found = _glance(directory, "rev-parse", "--show-toplevel")
    return Path(found) if found else None


def main_checkout(directory: Path) -> Path | None:
    """The top of the repository, or of the one that this is a worktree of."""
    common = _glance(directory, "rev-parse", "--path-format=absolute", "--git-common-dir")
    return Path(common).parent if common and Path(common).name == ".git" else top(directory)


def remotes(directory: Path) -> str:
    """Each one's name and address, a line for fetching and a line for pushing."""
    return _glance(directory, "remote", "--verbose") or ""


def _glance(directory: Path, *arguments: str) -> str | None:
    try:
        result = subprocess.run(
            ["git", "-C", directory, *arguments],
            env=inherited_environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=GLANCE_TIMEOUT_S,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return result.stdout.decode(errors="replace").strip()
