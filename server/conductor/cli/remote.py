"""Requests to the server that --server names, or else to this machine's."""

import json
import os
import urllib.error
import urllib.request
from argparse import Namespace
from collections.abc import Callable
from http.client import HTTPException
from typing import Any

from conductor.cli.client import Client
from conductor.errors import ConductorError, Invalid, Unavailable
from conductor.transport import endpoints

TIMEOUT_S = 900  # a launch checks out a worktree for each member


class Remote:
    def __init__(self, base: str, token: str, *, insecure: bool) -> None:
        self._base = endpoints.checked(base, insecure=insecure)
        if not (token.isascii() and token.isprintable() and token):
            raise Invalid("usage", "Give its token in CONDUCTOR_WORKBENCH_TOKEN, or with --token.")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        proxies = urllib.request.ProxyHandler({} if endpoints.is_this_machine(base) else None)
        self._opener = urllib.request.build_opener(proxies, _NoRedirects)

    def request(self, method: str, path: str, body: object = None) -> Any:
        content = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self._base + path, content, self._headers, method=method)
        try:
            try:
                response = self._opener.open(request, timeout=TIMEOUT_S)
            except urllib.error.HTTPError as refusal:
                response = refusal
            with response:
                answer = json.load(response)
                if response.status >= 300:
                    raise ConductorError(answer["error"]["code"], answer["error"]["message"])
                return answer
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise Unavailable("no_answer", f"{self._base} did not answer: {cause}.") from None
        except (ValueError, LookupError, TypeError):
            raise Unavailable("no_answer", f"{self._base} is not a Conductor server.") from None


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        """The token would go along."""


def named_server(options: Namespace) -> str:
    return str(options.server or os.environ.get("CONDUCTOR_SERVER", ""))


def requester(options: Namespace) -> Callable[..., Any]:
    if server := named_server(options):
        token = options.token or os.environ.get("CONDUCTOR_WORKBENCH_TOKEN", "")
        return Remote(server, token.strip(), insecure=options.insecure).request
    client = Client(options.data_dir, options.token or "")
    client.ensure_server()
    return client.patiently
