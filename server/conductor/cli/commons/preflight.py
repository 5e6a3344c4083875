"""Checking what is about to be committed or pushed, in one pass and without a heartbeat."""

import subprocess
from collections.abc import Sequence

from conductor.cli.commons import lines
from conductor.cli.commons.caller import Caller
from conductor.cli.commons.output import Told
from conductor.errors import Invalid

FAILING = {"soft": ("hard", "soft"), "hard": ("hard",), "never": ()}
USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
UPSTREAM = "@{upstream}"


def preflight(
    caller: Caller,
    paths: Sequence[str] = (),
    *,
    staged: bool = False,
    upstream: bool = False,
    base: str | None = None,
    operation: str = "commit",
    fail_on: str = "soft",
    full: bool = False,
) -> Told:
    """Unless a source of paths is named, the operation implies one."""
    if (named := bool(paths) + staged + upstream + (base is not None)) > 1:
        raise Invalid("usage", "Give just one of paths, --staged, --upstream and --base.")
    if upstream or (not named and operation == "push"):
        base = UPSTREAM
    elif not named and operation == "pr":
        base = _usual_base(caller.cwd)
    source = "as given" if paths else "staged" if base is None else f"{base}...HEAD"
    names = list(paths) or _changed(caller.cwd, base)
    answer = caller.post("check", paths=names, touch=False, fromGit=not paths)
    failed = answer["level"] in FAILING[fail_on]
    answer |= {"source": source, "operation": operation, "failOn": fail_on, "failed": failed}
    return Told(answer, lines.preflight(answer, full=full), int(failed))


def _changed(cwd: str, base: str | None) -> list[str]:
    """From the top of the checkout. A renamed file counts under both its names."""
    if _git(cwd, "rev-parse", "--is-inside-work-tree").strip() != "true":
        raise Invalid("no_repository", f"{cwd} is not in a checkout.")
    if base is not None and not _exists(cwd, base):
        cause = "This branch has no upstream" if base == UPSTREAM else f'"{base}" is not a commit'
        raise Invalid("bad_ref", f"{cause}. Name one with --base.")
    which = ["--cached"] if base is None else ["--end-of-options", f"{base}...HEAD"]
    names = _git(cwd, "diff", "--name-only", "--no-renames", "--no-relative", "-z", *which, "--")
    return names.split("\0")[:-1]


def _usual_base(cwd: str) -> str:
    if base := next((base for base in USUAL_BASES if _exists(cwd, base)), None):
        return base
    raise Invalid("bad_ref", "There is no main or master to compare with. Name one with --base.")


def _exists(cwd: str, ref: str) -> bool:
    try:
        return bool(_git(cwd, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}"))
    except Invalid:
        return False


def _git(cwd: str, *arguments: str) -> str:
    try:
        ran = subprocess.run(["git", "-C", cwd, *arguments], capture_output=True, check=False)
    except OSError as error:
        raise Invalid("git_failed", f"Cannot run git: {error.strerror}.") from None
    if ran.returncode:
        cause = ran.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise Invalid("git_failed", f"git failed: {cause.removeprefix('fatal: ')}")
    return ran.stdout.decode(errors="replace")
