"""hooks/ in the data directory: the files that agents are handed, and the binary that they name.

These choose the commands that agents run, so the folder must be ours alone. These calls block.
"""

import json
import logging
import os
import re
import shlex
import stat
import sys
from pathlib import Path

from conductor import __version__
from conductor.errors import DiskFull, Forbidden, Invalid, is_disk_full
from conductor.paths import DataDir, shipped, write_private

log = logging.getLogger(__name__)

_PLACEHOLDER = '"@CONDUCTOR_COMMAND@"'
_IMPORT = r'import \{ \w+ \} from "[./]+/(common/\w+\.js)";\n'
_NESTED_PLUGINS = ("opencode/index.js", "commons/opencode.js", "commons/opencode/index.js")


def skill_text() -> str:
    return (shipped("skills") / "conductor/SKILL.md").read_text()


def own_binary() -> Path | None:
    """The `conductor` command that belongs to this Python, wherever an installer put it."""
    candidates = (Path(sys.executable).with_name("conductor"), Path(sys.argv[0]).absolute())
    return next((c for c in candidates if c.name == "conductor" and os.access(c, os.X_OK)), None)


def hook_argv(binary: str, adapter: str, event: str, *, unless_wired: bool) -> list[str]:
    hook = f"{adapter}:{event}" if event else adapter
    return [binary, "notify", "--hook", hook, *(["--unless-wired"] if unless_wired else [])]


def commons_hook(binary: str, moment: str) -> str:
    return shlex.join([binary, "commons", "hook", moment])


def filled(name: str, argv: list[str]) -> str:
    """A shipped plugin as one file that stands alone, with the command that it is to run."""

    def inlined(found: re.Match[str]) -> str:
        common = (shipped("hooks") / found[1]).read_text()
        return common.replace("export ", "").replace(_PLACEHOLDER, json.dumps(argv))

    return re.sub(_IMPORT, inlined, (shipped("hooks") / name).read_text())


def _write_command(path: Path, module: str) -> None:
    script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m {module} "$@"\n'
    write_private(path, script.encode())
    path.chmod(0o700)


class HookFiles:
    def __init__(self, data: DataDir) -> None:
        self.folder = data.hooks
        self.skill = self.folder / "skills/conductor/SKILL.md"
        self.commands = self.folder / "bin"  # for a session whose PATH lacks them
        self._manifest = self.folder / "manifest.json"
        self.binary = str(own_binary() or self.folder / "conductor")

    def write(self) -> None:
        try:
            self._write()
        except OSError as error:
            if is_disk_full(error):
                raise DiskFull(self.folder) from None
            message = f"Cannot write {self.folder}: {error.strerror}. Remove it."
            raise Invalid("data_dir_unusable", message) from None

    def _write(self) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self._require_ours()
        try:
            self.folder.chmod(0o700)
        except OSError as error:
            log.warning("Cannot make %s private: %s", self.folder, error.strerror)
        self.commands.mkdir(exist_ok=True)
        _write_command(self.commands / "conductor", "conductor")
        _write_command(self.commands / "conclave", "conductor.cli.conclave")
        if not own_binary():
            _write_command(Path(self.binary), "conductor")
        plugins = {plugin.name: plugin.stem for plugin in shipped("hooks").glob("*.js")}
        for name, adapter in (plugins | dict.fromkeys(_NESTED_PLUGINS, "opencode")).items():
            argv = hook_argv(self.binary, adapter, "", unless_wired=False)
            (self.folder / name).parent.mkdir(exist_ok=True)
            write_private(self.folder / name, filled(name, argv).encode())
        self.skill.parent.mkdir(parents=True, exist_ok=True)
        write_private(self.skill, skill_text().encode())
        manifest = {"version": __version__, "binary": self.binary}
        write_private(self._manifest, json.dumps(manifest).encode())

    def servers_binary(self) -> tuple[str, list[str]]:
        """The binary that the server's hooks name, or else ours, and what to warn of."""
        if self.folder.exists():
            self._require_ours()
            if stat.S_IMODE(self.folder.stat().st_mode) != 0o700:
                raise Forbidden(
                    "hooks_unsafe", f"{self.folder} is not private. Run chmod 700 on it."
                )
        try:
            manifest = json.loads(self._manifest.read_bytes())
            binary, version = str(manifest["binary"]), manifest.get("version")
        except (OSError, ValueError, LookupError, TypeError):
            return self._instead(f"No server has written hooks in {self.folder}")
        if not os.access(binary, os.X_OK):
            return self._instead(f"{binary}, which the server's hooks name, is gone")
        differs = f"{self.folder} was written by Conductor {version}, and this is {__version__}."
        return binary, [] if version == __version__ else [differs]

    def _instead(self, cause: str) -> tuple[str, list[str]]:
        if not (binary := own_binary()):
            raise Invalid("no_binary", f"{cause}. Run `conductor serve` once first.")
        return str(binary), [f"{cause}, so the hooks name {binary}."]

    def _require_ours(self) -> None:
        if self.folder.stat().st_uid != os.geteuid():
            raise Forbidden(
                "hooks_unsafe",
                f"{self.folder} belongs to another user, and its files choose the commands that "
                "agents run. Remove it, or use another --data-dir.",
            )
