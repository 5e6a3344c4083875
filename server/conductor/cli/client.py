"""How local commands reach their server: over its Unix socket, starting it if none runs."""

import http.client
import json
import os
import re
import subprocess
import sys
import time
from typing import Any

from conductor import __version__
from conductor.agents.identity import without_identity
from conductor.cli import lock
from conductor.errors import ConductorError, Unavailable
from conductor.paths import (
    DEFAULT_DATA_DIR,
    STANDALONE_MARK,
    DataDir,
    absolute,
    connect_unix,
)

REQUEST_TIMEOUT_S = 60
START_TIMEOUT_S = 60
STOP_TIMEOUT_S = 20


class NoServer(Unavailable):
    pass


class Client:
    def __init__(self, data_dir: str | os.PathLike[str] | None) -> None:
        root = data_dir or os.environ.get("CONDUCTOR_DATA_DIR") or DEFAULT_DATA_DIR
        self.data = DataDir(absolute(os.fspath(root)))

    @property
    def token(self) -> str:
        """Inside one of this server's sessions, a command has only that session's rights."""
        session_id = os.environ.get("CONDUCTOR_SESSION_ID")
        if session_id and os.path.isdir(self.data.sessions / session_id):  # noqa: PTH112
            return os.environ.get("CONDUCTOR_NOTIFY_TOKEN", "")
        return ""

    def request(self, method: str, path: str, body: object = None) -> Any:
        headers = {"Content-Type": "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        connection = http.client.HTTPConnection("localhost")
        try:
            connection.sock = connect_unix(self.data.socket, REQUEST_TIMEOUT_S)
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            answer = json.loads(response.read() or b"null")
        except (FileNotFoundError, NotADirectoryError, ConnectionError):
            raise NoServer("no_server", f"No server is running for {self.data.root}.") from None
        except (OSError, http.client.HTTPException) as error:
            message = f"The server of {self.data.root} did not answer: {error}."
            raise Unavailable("no_answer", message) from None
        finally:
            connection.close()
        if response.status >= 400:
            raise ConductorError(answer["error"]["code"], answer["error"]["message"])
        return answer

    def describe(self) -> dict[str, Any] | None:
        """The server, if there is one. One that is starting or stopping is waited for."""
        deadline = time.monotonic() + START_TIMEOUT_S
        while True:
            try:
                return dict(self.request("GET", "/api/server"))
            except NoServer:
                if lock.is_free(self.data):
                    return None
                if time.monotonic() > deadline:
                    message = f"A process holds {self.data.lock} but does not answer. End it."
                    raise Unavailable("no_answer", message) from None
                time.sleep(lock.POLL_S)

    def shut_down(self, *, sessions: bool = False) -> dict[str, int]:
        answer = self.request("POST", "/api/shutdown", {"sessions": sessions})
        lock.is_free(self.data, STOP_TIMEOUT_S)
        return dict(answer)

    def ensure_server(self) -> None:
        server = self.describe()
        if server and server["onDemand"] and _numbers(server["version"]) < _numbers(__version__):
            self.shut_down()
            server = None
        if not server:
            self._start_server()

    def _start_server(self) -> None:
        """It closes these pipes once it listens or fails, so its errors are the caller's."""
        env = without_identity(os.environ) | {STANDALONE_MARK: "1"}
        if config := env.get("CONDUCTOR_CONFIG"):
            env["CONDUCTOR_CONFIG"] = str(absolute(config))
        serve = ["serve", "--on-demand", "--data-dir", str(self.data.root)]
        home = absolute("~")
        attempt = subprocess.run(
            [sys.executable, "-P", "-m", "conductor", *serve],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            cwd=home if home.is_dir() else "/",
            env=env,
            start_new_session=True,
            check=False,
        )
        if not self.describe():  # if it lost a race with another command, that one's will do
            cause = attempt.stderr.replace("conductor: ", "").strip()
            raise Unavailable("no_server", cause or f"The server stopped. See {self.data.log}.")


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def sessions_run_on(count: int) -> str:
    if count == 0:
        return "No session is running."
    subject = "1 session keeps" if count == 1 else f"{count} sessions keep"
    return f"{subject} running. `conductor shutdown --sessions` ends sessions too."
