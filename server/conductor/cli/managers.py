"""systemd and launchd, each for the user's own services."""

import os
import plistlib
import re
import subprocess
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

from conductor.agents.edits import MARK, OwnFile
from conductor.agents.installing import Result, change_file, holds
from conductor.errors import Conflict, Unavailable
from conductor.paths import DataDir, abbreviate, absolute

UNLOAD_WAIT_S, UNLOAD_POLL_S = 30, 0.1


class Job(NamedTuple):
    command: list[str]
    env: dict[str, str]
    data: DataDir


class Manager(ABC):
    file: Path
    log_command: str
    advice = ""
    _program: tuple[str, ...]

    @abstractmethod
    def text(self, job: Job) -> str: ...

    @abstractmethod
    def pid(self) -> int:
        """The server's, or 0."""

    @abstractmethod
    def _start(self) -> None:
        """From the file as it is now, even if the service runs."""

    @abstractmethod
    def _stop(self) -> None: ...

    def install(self, job: Job) -> None:
        self._require_manager()
        if problem := change_file(self.file, OwnFile(self.text(job), "").added_to, Result()):
            raise Conflict("service_file", problem)
        self._start()

    def uninstall(self) -> None:
        if not holds(self.file, OwnFile(MARK, "")):
            raise Conflict("service_file", f"{self.file} is your own, so it was left as it is.")
        self._stop()
        self.file.unlink()

    @abstractmethod
    def _require_manager(self) -> None: ...

    def _ask(self, *words: str, needed: bool = True) -> str | None:
        """What it printed. None if it failed, and that was not `needed`."""
        command = [*self._program, *words]
        try:
            ran = subprocess.run(command, capture_output=True, text=True, check=False)
            cause = " ".join(ran.stderr.split()) or f"exit code {ran.returncode}"
            if ran.returncode == 0:
                return ran.stdout
        except OSError as error:
            cause = str(error.strerror)
        if needed:
            raise Unavailable("service_failed", f"`{' '.join(command)}` failed: {cause}.")
        return None


class Systemd(Manager):
    UNIT = "conductor.service"
    log_command = f"journalctl --user -u {UNIT}"
    advice = "To keep it and its agents after you log out, run `loginctl enable-linger`."
    _program = ("systemctl", "--user")

    def __init__(self) -> None:
        config = absolute(os.environ.get("XDG_CONFIG_HOME") or "~/.config")
        self.file = config / "systemd/user" / self.UNIT

    def text(self, job: Job) -> str:
        lines = [
            f"# {MARK}, and replaces it. `systemctl --user edit conductor` keeps your changes.",
            *("[Unit]", "Description=Conductor, a workbench for coding agents", ""),
            "[Service]",
            f"ExecStart=:{' '.join(map(_quoted, job.command))}",  # with ":", a $ is only itself
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in job.env.items()),
            *("WorkingDirectory=~", "Restart=on-failure", "RestartSec=2"),
            "# Agents outlive the server, and it outlives an agent that runs out of memory.",
            *("KillMode=process", "OOMPolicy=continue", ""),
            *("[Install]", "WantedBy=default.target", ""),
        ]
        return "\n".join(lines)

    def pid(self) -> int:
        return int(self._ask("show", "--value", "--property=MainPID", self.UNIT, needed=False) or 0)

    def _require_manager(self) -> None:
        self._ask("show", "--property=Version")

    def _start(self) -> None:
        self._ask("daemon-reload")
        self._ask("enable", self.UNIT)
        self._ask("restart", self.UNIT)

    def _stop(self) -> None:
        self._ask("disable", "--now", self.UNIT)


def _quoted(word: str) -> str:
    escaped = re.sub(r'[\\"\x00-\x1f]', lambda found: f"\\x{ord(found[0]):02x}", word)
    return f'"{escaped.replace("%", "%%")}"'


class Launchd(Manager):
    LABEL = "local.conductor"
    LOG = "~/Library/Logs/conductor.log"
    log_command = f"tail {LOG}"
    _program = ("launchctl",)

    def __init__(self) -> None:
        self.file = absolute(f"~/Library/LaunchAgents/{self.LABEL}.plist")
        self._domain = f"gui/{os.getuid()}"
        self._name = f"{self._domain}/{self.LABEL}"

    def text(self, job: Job) -> str:
        described = {
            "Label": self.LABEL,
            "ProgramArguments": job.command,
            "EnvironmentVariables": job.env,
            "WorkingDirectory": str(absolute("~")),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "AbandonProcessGroup": True,  # agents outlive the server
            "ProcessType": "Interactive",  # or macOS throttles it, and every agent with it
            "StandardErrorPath": str(absolute(self.LOG)),
        }
        mark = f"<!-- {MARK}, and replaces it. -->\n"
        return plistlib.dumps(described).decode().replace("<plist", f"{mark}<plist", 1)

    def pid(self) -> int:
        found = re.search(r"(?m)^\s*pid = (\d+)", self._described() or "")
        return int(found[1]) if found else 0

    def _described(self) -> str | None:
        return self._ask("print", self._name, needed=False)

    def _require_manager(self) -> None:
        self._ask("print", self._domain)

    def _start(self) -> None:
        self._stop()
        self._ask("bootstrap", self._domain, str(self.file))
        self._ask("kickstart", self._name)

    def _stop(self) -> None:
        """`bootout` may return before the service has gone."""
        self._ask("bootout", self._name, needed=False)
        deadline = time.monotonic() + UNLOAD_WAIT_S
        while self._described() is not None:
            if time.monotonic() > deadline:
                raise Unavailable(
                    "service_failed", f"launchd did not unload {abbreviate(self.file)}."
                )
            time.sleep(UNLOAD_POLL_S)


MANAGERS: dict[str, type[Manager]] = {"systemd": Systemd, "launchd": Launchd}
