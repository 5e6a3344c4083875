"""`conductor doctor`: try each thing that a server needs, and say what to do about a failure."""

import platform
import shutil
import tempfile
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from conductor import __version__, data_dir, server
from conductor.agents.catalog import Catalog
from conductor.agents.probes import Probes
from conductor.cli import edge_checks
from conductor.cli.client import Client
from conductor.cli.prose import write
from conductor.cli.serve import load_settings
from conductor.errors import ConductorError, Invalid, Unavailable
from conductor.paths import DataDir
from conductor.settings import Settings
from conductor.terminal.folder import KeeperFolder
from conductor.terminal.wire import Launch
from conductor.workspace.roots import Roots

KEEPER_WAIT_S = 10


def run(options: Namespace) -> int:
    _line("ok", "conductor", f"{__version__} on Python {platform.python_version()}")
    try:
        settings = load_settings(options)
        catalog, roots = Catalog(settings), Roots(settings)
    except ConductorError as error:
        _line("FAIL", "settings", error.message)
        return 1
    _line("ok", "settings", f"sessions may start in {', '.join(map(str, roots.roots))}")
    passed = [
        _check("data", lambda: _data_dir(settings)),
        _check("server", lambda: _server(settings)),
        _check("terminal", _terminal),
    ]
    if settings.tls.address:
        passed.append(_check("tls", lambda: edge_checks.tls(settings)))
    if settings.reach.mode != "off":
        _check("reach", lambda: edge_checks.reach(settings), needed=False)
    _check("git", _git, needed=False)
    probes, missing = Probes(), []
    for agent in catalog:
        finding = probes.examine(agent)
        if finding.path or finding.available:
            sound = finding.verdict in ("confirmed", "unchecked")
            _line("ok" if sound else "note", agent.id, finding.words or finding.path)
        else:
            missing.append(agent.id)
    if missing:
        _line("note", "missing", f"Not installed, so not offered: {', '.join(missing)}")
    return 0 if all(passed) else 1


def _line(verdict: str, subject: str, words: str) -> None:
    write(f"{verdict:<5}{subject:<11} {words}")


def _check(subject: str, check: Callable[[], str], *, needed: bool = True) -> bool:
    try:
        _line("ok", subject, check())
    except ConductorError as error:
        _line("FAIL" if needed else "note", subject, error.message)
        return False
    return True


def _data_dir(settings: Settings) -> str:
    data_dir.prepare(DataDir(settings.data_dir))
    return f"{settings.data_dir}, {shutil.disk_usage(settings.data_dir).free / 1e9:.1f} GB free"


def _server(settings: Settings) -> str:
    if found := Client(settings.data_dir).describe():
        words = "{version} at {url}, process {pid}, sessions running: {running}".format(**found)
        advice = f". To have {__version__} serve, run `conductor shutdown` and start it again"
        return words if found["version"] == __version__ else words + advice
    server.bind(settings.listen).close()
    return f"not running, and {settings.listen} is free"


def _terminal() -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder = KeeperFolder(Path(scratch, "keeper"))
        folder.start(Launch(["/bin/sh", "-c", r"printf 'wrong\rright'"], scratch, {}, 80, 24, 0))
        if keeper := folder.connect():
            with keeper, suppress(OSError):
                keeper.settimeout(KEEPER_WAIT_S)
                keeper.recv(1)  # it says nothing to a stranger, and closes when it has ended
        if (shown := folder.ending().text.strip()) != "right":
            raise Unavailable("bad_terminal", f"A keeper showed {shown!r}. Reinstall Conductor.")
    return "a keeper ran a program in a PTY and kept its screen"


def _git() -> str:
    if path := shutil.which("git"):
        return path
    raise Invalid("no_git", "Not on PATH, so no branch is shown. Install git.")
