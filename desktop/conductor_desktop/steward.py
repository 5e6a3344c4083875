"""Does for the app what must be done beside the server: one JSON request in, one answer out.

It is a process of its own so that the app is the same whether the server is here or inside WSL.
"""

import hashlib
import json
import os
import re
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from conductor import data_dir
from conductor.cli.client import Client
from conductor.errors import ConductorError, Invalid
from conductor.paths import DESKTOP_MARK, absolute
from conductor.transport import endpoints
from conductor_desktop.search_path import users_path
from conductor_desktop.windows import is_on_windows

if TYPE_CHECKING:
    from conductor.settings import Settings


class Steward:
    def __init__(
        self,
        data_root: str,
        app_folder: str,
        variables: dict[str, str],
        in_wsl: bool = False,
        windows_home: str = "",  # if Windows folders are allowed
    ) -> None:
        self._client = Client(data_root)
        self._in_wsl = in_wsl
        self._windows_home = windows_home
        self._has_settings = bool(variables or windows_home)
        self._digest = hashlib.sha256(json.dumps([variables, windows_home]).encode()).hexdigest()
        os.environ.update(variables, CONDUCTOR_DESKTOP_DIR=app_folder)

    def check(self) -> None:
        from conductor.workspace.roots import Roots

        settings = self._settings()
        if self._windows_home:
            settings = settings.model_copy(update={"allowed_roots": self._roots(settings)})
        Roots(settings)
        if (yard := settings.rendezvous).enabled and yard.server:
            names = {"name": "The switchyard", "switch": '"rendezvous.insecure" to the config file'}
            endpoints.checked(yard.server, insecure=yard.insecure, **names)
        data_dir.prepare(self._client.data)

    def start(self) -> dict[str, Any] | None:
        server = self._client.describe()
        outdated = server and server["onDemand"] and not self._suits(server)
        if outdated or not server:
            self.check()
        if outdated:
            self._client.shut_down()
        if not server or server["onDemand"]:  # which gives way if it is an older version
            self._set_environment()
            self._client.ensure_server()
        return self.find()

    def find(self) -> dict[str, Any] | None:
        if not (server := self._client.describe()):
            return None
        return {
            "url": server["url"],
            "running": server["running"],
            "ours": server["onDemand"] and bool(_mark_of(server)),
            "on_demand": server["onDemand"],
        }

    def sign_in_url(self) -> str:
        return self._client.sign_in_url()

    def switchyard(self) -> str:
        yard = self._settings().rendezvous
        return yard.server if yard.enabled else ""

    def folders(self, path: str) -> tuple[str, list[str]]:
        wanted = absolute(path or "~")
        for directory in (wanted, *wanted.parents):
            with suppress(OSError), os.scandir(directory) as entries:
                names = [entry.name for entry in entries if os.path.isdir(entry)]  # noqa: PTH112
                return str(directory), sorted(names, key=lambda n: (n[0] == ".", n.casefold()))
        return "/", []

    def leave(self, stop_agents: bool, restarting: bool) -> None:
        if not (server := self.find()):
            return
        if server["on_demand" if restarting else "ours"]:
            self._client.shut_down(sessions=stop_agents)
        elif stop_agents:
            for session_id in self._running():
                if session_id in self._running():  # an older server knows no `keep`
                    self._client.request("DELETE", f"/api/sessions/{session_id}?keep=true")

    def _running(self) -> list[str]:
        listed = self._client.request("GET", "/api/sessions")["sessions"]
        return [s["id"] for s in listed if s["status"] == "running" and s["kind"] != "hosted"]

    def _suits(self, server: dict[str, Any]) -> bool:
        """One that a command started will do, unless the app has settings for it."""
        mark = _mark_of(server)
        return mark == self._digest if mark else not self._has_settings

    def _settings(self) -> "Settings":
        """What a server that started now would read."""
        from conductor.cli.serve import load_settings

        options = Namespace(config=None, data_dir=str(self._client.data.root), on_demand=True)
        try:
            return load_settings(options)
        except Invalid as error:  # to whoever fills in the form, the variable means nothing
            raise Invalid(error.code, re.sub(r"In CONDUCTOR_\w+: ", "", error.message)) from None

    def _roots(self, settings: "Settings") -> list[Path]:
        return [*(settings.allowed_roots or [absolute("~")]), Path(self._windows_home)]

    def _set_environment(self) -> None:
        path = users_path()
        if self._in_wsl:
            os.environ["CONDUCTOR_WINDOWS_PATH"] = ":".join(filter(is_on_windows, path))
            path = [entry for entry in path if not is_on_windows(entry)]
        if self._windows_home:
            roots = self._roots(self._settings())
            os.environ["CONDUCTOR_ALLOWED_ROOTS"] = json.dumps(roots, default=str)
        os.environ.update({"PATH": ":".join(path), DESKTOP_MARK: self._digest})


def _mark_of(server: dict[str, Any]) -> str:
    with suppress(psutil.Error):
        return psutil.Process(server["pid"]).environ().get(DESKTOP_MARK, "")
    return ""


def main() -> None:
    request = json.load(sys.stdin)
    try:
        verb = getattr(Steward(**request["brief"]), request["verb"])
        answer = {"result": verb(**request["arguments"])}
    except ConductorError as error:
        answer = {"error": {"code": error.code, "message": error.message}}
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
