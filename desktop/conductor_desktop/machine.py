"""The machine that the server runs on, as the app sees it. These calls block."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from conductor.errors import ConductorError
from conductor_desktop import programs
from conductor_desktop.preferences import Preferences

STEWARD = ("-P", "-m", "conductor_desktop.steward")

Progress = Callable[[str], None]


class Server(NamedTuple):
    url: str
    running: int  # sessions
    ours: bool  # the app started it, and so stops it
    on_demand: bool  # if not, someone runs `conductor serve`, and its settings are theirs


class Machine:
    """This one. Each call runs a steward, which a subclass may run elsewhere."""

    def __init__(self, folder: Path, preferences: Preferences, data_dir: str = "") -> None:
        self.folder = folder
        self.preferences = preferences
        self.given_data_dir = data_dir  # by a flag or a variable, which outranks the preference
        self.data_dir = data_dir or preferences.data_dir
        self.warning = ""  # of something that the server can do without

    def prepare(self, progress: Progress) -> None:
        """Comes before any other call."""

    def check(self) -> None:
        """Raises if a server could not start with these preferences."""
        self._ask("check")

    def start(self) -> Server:
        """Or join the one that runs."""
        return Server(**self._ask("start"))

    def find(self) -> Server | None:
        found = self._ask("find")
        return Server(**found) if found else None

    def sign_in_url(self) -> str:
        return str(self._ask("sign_in_url"))

    def switchyard(self) -> str:
        """The one that sessions are published to, if any."""
        return str(self._ask("switchyard"))

    def folders(self, path: str) -> tuple[str, list[str]]:
        """The nearest directory at or above `path`, and the names of those in it."""
        directory, names = self._ask("folders", path=path)
        return directory, names

    def leave(self, *, stop_agents: bool = False, restarting: bool = False) -> None:
        """Stops the server if it is the app's. For a restart, a command's too."""
        self._ask("leave", stop_agents=stop_agents, restarting=restarting)

    def _steward(self) -> list[str]:
        return [sys.executable, *STEWARD]

    def _brief(self) -> dict[str, Any]:
        variables = self.preferences.variables()
        return {"data_root": self.data_dir, "app_folder": str(self.folder), "variables": variables}

    def _ask(self, verb: str, **arguments: object) -> Any:
        request = {"brief": self._brief(), "verb": verb, "arguments": arguments}
        answer = json.loads(programs.run(self._steward(), json.dumps(request).encode()))
        if "error" in answer:
            raise ConductorError(**answer["error"])
        return answer["result"]
