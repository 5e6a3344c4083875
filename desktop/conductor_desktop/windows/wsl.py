"""The server's machine on Windows: a WSL 2 distribution. These calls block."""

import re
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any

from conductor.errors import Conflict, Invalid, Unavailable
from conductor.landmarks import WSL_DATA_DIR
from conductor_desktop import programs
from conductor_desktop.machine import STEWARD, Machine, Progress, Server
from conductor_desktop.preferences import Preferences
from conductor_desktop.windows import firewall, is_on_windows, wheel
from conductor_desktop.windows.forwarder import Forwarder

PROGRAM_DIR = ".local/share/conductor/app"  # commands run in the home directory
INSTALL_TIMEOUT_S = 900
HOW_TO_GET_WSL = (
    "Run `wsl --install` in a terminal, restart Windows, and open the distribution once to make "
    "your user."
)

# Arguments: where to install, the wheel's name, its fingerprint. The wheel is on standard input.
_INSTALL = """
set -e
mkdir -p "$1" && cd "$1" && cat > "$2"
python3 -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || {
  echo 'It needs Python 3.11 or later, with venv: sudo apt install python3-venv' >&2; exit 1; }
python3 -m venv .
bin/python -m pip install --quiet --disable-pip-version-check --force-reinstall --no-deps "$2"
bin/python -m pip install --quiet --disable-pip-version-check "$2"
rm "$2" && echo "$3" > fingerprint
"""


def distributions() -> dict[str, int]:
    """Each with its version of WSL, the default first. The listing's words are translated."""
    try:
        listing = programs.run(["wsl.exe", "--list", "--verbose"])
    except programs.Failed as error:
        message = f"Conductor's server needs WSL 2. {HOW_TO_GET_WSL}\n{error.message}"
        raise Unavailable("no_wsl", message) from None
    rows = re.findall(r"(?m)^(\*?) *(\S+) .* (\d)\s*$", listing)
    rows.sort(key=lambda row: not row[0])
    return {name: int(number) for _, name, number in rows if not name.startswith("docker-desktop")}


def choose(wanted: str) -> str:
    found = distributions()
    name = wanted or max(found, key=found.__getitem__, default="")
    if not name:
        raise Unavailable("no_wsl", f"WSL has no distribution. {HOW_TO_GET_WSL}")
    if name not in found:
        raise Unavailable("no_wsl", f"WSL has no distribution {name}. Pick another in Settings.")
    if found[name] < 2:
        raise Unavailable("no_wsl", f"{name} runs on WSL 1. Run `wsl --set-version {name} 2`.")
    return name


def own_address() -> str:
    """Windows' address on its default route, or "" without one."""
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect(("192.0.2.1", 9))  # which picks a route, and sends nothing
        return str(probe.getsockname()[0])
    return ""


class Wsl(Machine):
    def __init__(self, folder: Path, preferences: Preferences, data_dir: str = "") -> None:
        super().__init__(folder, preferences, data_dir)
        self.data_dir = self.data_dir or WSL_DATA_DIR
        self._distribution = ""
        self._app_folder = self._windows_home = ""  # as the distribution names them
        self._outside = self._inside = ""  # addresses, if there is a NAT between them
        self._forwarder: Forwarder | None = None

    def prepare(self, progress: Progress) -> None:
        progress("Starting WSL…")
        self._distribution = choose(self.preferences.distribution)
        if self._installed() != wheel.fingerprint():
            progress(f"Setting Conductor up in {self._distribution}. This takes a few minutes…")
            self._install()
        self._app_folder = self._run("wslpath", "-u", str(self.folder))
        if self.preferences.windows_folders:
            self._windows_home = self._run("wslpath", "-u", str(Path.home()))
        self._outside = self.warning = ""
        with suppress(programs.Failed):
            outside, inside = own_address(), self._run("hostname", "-I").split()
            if outside and inside and outside not in inside:  # mirrored networking shares it
                self._outside, self._inside = outside, inside[0]

    def check(self) -> None:
        chosen = self.preferences
        if not chosen.windows_folders:
            for path in filter(is_on_windows, (*chosen.allowed_roots, chosen.default_cwd)):
                message = f"{path} is a Windows folder. Switch those on, or pick another."
                raise Invalid("bad_setting", message)
        super().check()

    def start(self) -> Server:
        server = super().start()
        if self._outside and server.ours and not self._forwarder:
            try:
                self._forwarder = Forwarder(self._outside, self._inside, firewall.ICE_PORTS)
            except Conflict as error:
                self.warning = f"{error.message} Guests may need a switchyard's relay."
        return server

    def leave(self, *, stop_agents: bool = False, restarting: bool = False) -> None:
        """Never by `wsl --terminate`, which would end the user's other shells."""
        if self._forwarder:
            self._forwarder.close()
            self._forwarder = None
        if self._app_folder:
            super().leave(stop_agents=stop_agents, restarting=restarting)

    def _installed(self) -> str:
        with suppress(programs.Failed):
            return self._run("cat", f"{PROGRAM_DIR}/fingerprint")
        return ""

    def _install(self) -> None:
        script = ("sh", "-c", _INSTALL, "sh", PROGRAM_DIR, wheel.NAME, wheel.fingerprint())
        try:
            programs.run(self._command(*script), wheel.pack(), INSTALL_TIMEOUT_S)
        except programs.Failed as error:
            message = f"Conductor could not be set up in {self._distribution}.\n{error.message}"
            raise Unavailable("not_installed", message) from None

    def _command(self, *words: str) -> list[str]:
        return ["wsl.exe", "--distribution", self._distribution, "--cd", "~", "--exec", *words]

    def _run(self, *words: str) -> str:
        return programs.run(self._command(*words))

    def _steward(self) -> list[str]:
        if not self._app_folder:
            raise Unavailable("no_wsl", "Conductor is not set up in WSL yet.")
        return self._command(f"{PROGRAM_DIR}/bin/python", *STEWARD)

    def _brief(self) -> dict[str, Any]:
        brief = super()._brief()
        if self._outside:
            brief["variables"]["CONDUCTOR_ICE_UDP_PORT"] = firewall.PORTS_IN_WORDS
            brief["variables"]["CONDUCTOR_ICE_PUBLIC_IP"] = self._outside
        inside = {"app_folder": self._app_folder, "windows_home": self._windows_home}
        return brief | inside | {"in_wsl": True}
