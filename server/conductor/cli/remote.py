"""Requests to the server that --server names, or else to this machine's."""

import json
import os
import urllib.error
import urllib.request
from argparse import Namespace
from collections.abc import Callable
from http.client import HTTPException
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from conductor.cli.client import Client
from conductor.errors import ConductorError, Invalid, Unavailable

TIMEOUT_S = 900  # a launch checks out a worktree for each member


class Remote:
    def __init__(self, base: str, token: str, *, insecure: bool) -> None:
        try:
            parts = urlsplit(base)
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            sound = False
        if not sound:
            raise Invalid("usage", "--server must be an http:// or https:// address.")
        here = _is_this_machine(parts.hostname or "")
        if parts.scheme == "http" and not (here or insecure):
            raise Invalid(
                "insecure",
                f"The token would travel to {parts.hostname} in the clear. "
                "Use https://, or add --insecure.",
            )
        if not (token.isascii() and token.isprintable() and token):
            raise Invalid("usage", "Give its token in CONDUCTOR_WORKBENCH_TOKEN, or with --token.")
        self._base = base.rstrip("/")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        proxies = urllib.request.ProxyHandler({} if here else None)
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


def _is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
