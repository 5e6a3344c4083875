"""Requests to the server that --server names, or else to this machine's."""

import json
import os
import time
import urllib.error
import urllib.request
from argparse import Namespace
from collections.abc import Callable, Generator
from contextlib import closing
from http.client import HTTPException
from typing import Any, TypeVar

from conductor.cli.client import Client, NoAnswer
from conductor.errors import ConductorError, Invalid, Unavailable
from conductor.transport import endpoints

TIMEOUT_S = 900  # a launch checks out a worktree for each member

T = TypeVar("T")


class Remote:
    def __init__(self, base: str, token: str, *, insecure: bool) -> None:
        self._base = endpoints.checked(base, insecure=insecure)
        if not (token.isascii() and token.isprintable() and token):
            raise Invalid("usage", "Give its token in CONDUCTOR_WORKBENCH_TOKEN, or with --token.")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.is_this_machine = endpoints.is_this_machine(base)
        proxies = urllib.request.ProxyHandler({} if self.is_this_machine else None)
        self._opener = urllib.request.build_opener(proxies, _NoRedirects)

    @classmethod
    def at(cls, base: str, options: Namespace) -> "Remote":
        token = options.token or os.environ.get("CONDUCTOR_WORKBENCH_TOKEN", "")
        return cls(base, token.strip(), insecure=options.insecure)

    def request(self, method: str, path: str, body: object = None) -> Any:
        with closing(self.follow(method, path, body, time.monotonic() + TIMEOUT_S)) as values:
            return next(values, None)

    ask = request

    def reliably(self, action: Callable[[], T]) -> T:
        """Only once: unlike this machine's, it cannot be started again from here."""
        return action()

    def follow(
        self, method: str, path: str, body: object = None, deadline: float | None = None
    ) -> Generator[Any]:
        """Each value of the answer. The connection lasts until this is closed."""
        content = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self._base + path, content, self._headers, method=method)
        try:
            try:
                response = self._opener.open(request, timeout=_time_left(deadline))
            except urllib.error.HTTPError as refusal:
                response = refusal
            with response:
                if response.status >= 300:
                    raise _refusal(json.load(response))
                for value in map(json.loads, response):
                    if isinstance(value, dict) and value.get("error"):
                        raise _refusal(value)
                    yield value
                    _time_left(deadline)
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            words = f"{self._base} did not answer: {cause}.{endpoints.advice(cause)}"
            raise NoAnswer("no_answer", words) from None
        except (ValueError, LookupError, TypeError):
            raise Unavailable("no_answer", f"{self._base} is not a Conductor server.") from None


def _refusal(answer: Any) -> ConductorError:
    return ConductorError(answer["error"]["code"], answer["error"]["message"])


def _time_left(deadline: float | None) -> float | None:
    if deadline is None:
        return None
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return left


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        """The token would go along."""


def named_server(options: Namespace) -> str:
    return str(options.server or os.environ.get("CONDUCTOR_SERVER", ""))


def requester(options: Namespace) -> Callable[..., Any]:
    if server := named_server(options):
        return Remote.at(server, options).request
    client = Client(options.data_dir, options.token or "")
    client.ensure_server()
    return client.patiently
