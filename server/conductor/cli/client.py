"""How local commands reach their server: over its Unix socket, starting it if none runs."""

import os
import re
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, TypeVar

from conductor import __version__, landmarks
from conductor.cli import lock
from conductor.cli.exchange import Exchange
from conductor.errors import ConductorError, Unavailable
from conductor.paths import STANDALONE_MARK, DataDir, absolute

REQUEST_TIMEOUT_S = 60
START_TIMEOUT_S = 60
STOP_TIMEOUT_S = 20
RESTART_WAIT_S = 2  # for whoever stopped a server to start the next, before we do

T = TypeVar("T")


class NoServer(Unavailable):
    pass


class NoAnswer(Unavailable):
    pass


class Client:
    def __init__(self, data_dir: str | os.PathLike[str] | None, token: str = "") -> None:
        self._given_token = token
        self.data = DataDir(absolute(landmarks.data_root(data_dir)))
        self.tool = ""  # the MCP tool that does the same, for a caller whose sandbox refuses it

    @property
    def token(self) -> str:
        return self._given_token or landmarks.own_token(self.data.root)

    def request(self, method: str, path: str, body: object = None) -> Any:
        return self._first(method, path, body, time.monotonic() + REQUEST_TIMEOUT_S)

    def patiently(self, method: str, path: str, body: object = None) -> Any:
        """Once, however long it takes."""
        return self._first(method, path, body, None)

    def _first(self, method: str, path: str, body: object, deadline: float | None) -> Any:
        with closing(self.follow(method, path, body, deadline)) as values:
            return next(values, None)

    def follow(
        self, method: str, path: str, body: object = None, deadline: float | None = None
    ) -> Generator[Any]:
        """Each value of the answer. The connection lasts until this is closed."""
        with self._explained(), Exchange(self.data.socket, deadline) as exchange:
            status = exchange.ask(method, path, body, self.token)
            for value in exchange.values():
                if error := isinstance(value, dict) and value.get("error"):
                    kind = NoServer if error["code"] == "server_stopping" else ConductorError
                    raise kind(error["code"], error["message"])
                yield value
            if status >= 400:
                raise ValueError(f"its status was {status}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, NotADirectoryError, ConnectionError):
            raise NoServer("no_server", f"No server is running for {self.data.root}.") from None
        except (OSError, ValueError) as error:
            message = f"The server of {self.data.root} did not answer: {error}."
            if isinstance(error, PermissionError) and "CODEX_THREAD_ID" in os.environ:
                tools = f"MCP tool {self.tool}" if self.tool else "MCP tools"
                message += f" Codex's sandbox allows no sockets: use Conductor's {tools}, or"
                message += " run Codex with --sandbox danger-full-access."
            raise NoAnswer("no_answer", message) from None

    def reliably(self, action: Callable[[], T]) -> T:
        """Do what is safe to ask for twice, with a server that is started, or restarts, for it."""
        while True:
            self.ensure_server()
            with suppress(NoServer):
                return action()
            lock.wait_until_free(self.data, RESTART_WAIT_S)
            deadline = time.monotonic() + RESTART_WAIT_S
            while time.monotonic() < deadline and lock.is_free(self.data):
                time.sleep(5 * lock.POLL_S)

    def ask(self, method: str, path: str, body: object = None) -> Any:
        """A request that is safe to repeat, however long it takes."""
        return self.reliably(lambda: self.patiently(method, path, body))

    def describe(self, route: str = "/api/server") -> dict[str, Any] | None:
        """The server, if there is one. One that is starting or stopping is waited for."""
        deadline = time.monotonic() + START_TIMEOUT_S
        while True:
            try:
                return dict(self.request("GET", route))
            except NoServer:
                if lock.is_free(self.data):
                    return None
                if time.monotonic() > deadline:
                    message = f"A process holds {self.data.lock} but does not answer. End it."
                    raise Unavailable("no_answer", message) from None
                time.sleep(lock.POLL_S)

    def shut_down(self, *, sessions: bool = False) -> dict[str, int]:
        answer = self.request("POST", "/api/shutdown", {"sessions": sessions})
        lock.wait_until_free(self.data, STOP_TIMEOUT_S)
        return dict(answer)

    def sign_in_url(self) -> str:
        """It signs one browser in, once."""
        return str(self.request("POST", "/api/sign-in-codes")["url"])

    def ensure_server(self) -> None:
        if not self._is_served():
            with lock.starting(self.data):  # the others wait, rather than each load a server
                if not self._is_served():
                    self._start_server()

    def _is_served(self) -> bool:
        """An older server that a command started is stopped, but never from inside a session."""
        server = self.describe("/api/health" if self.token else "/api/server")
        if (
            server
            and server.get("onDemand")
            and _numbers(server["version"]) < _numbers(__version__)
        ):
            with suppress(NoServer):
                self.shut_down()
            return False
        return bool(server)

    def _start_server(self) -> None:
        """It closes these pipes once it listens or fails, so its errors are the caller's."""
        import subprocess

        from conductor.agents.identity import without_identity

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
        if not self.describe("/api/health"):  # if it lost a race with `serve`, that will do
            cause = attempt.stderr.replace("conductor: ", "").strip()
            raise Unavailable("no_server", cause or f"The server stopped. See {self.data.log}.")


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def sessions_run_on(count: int) -> str:
    if count == 0:
        return "No session is running."
    subject = "1 session keeps" if count == 1 else f"{count} sessions keep"
    return f"{subject} running. `conductor shutdown --sessions` ends sessions too."
