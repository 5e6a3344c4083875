"""Behind a reverse proxy: whose forwarded headers are believed, and the path that we are under."""

import re
from functools import cached_property
from urllib.parse import urlsplit

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from conductor.errors import Invalid
from conductor.serving.guard import is_local
from conductor.serving.problems import json_problem
from conductor.settings import Settings
from conductor.settings.values import BASE_PATH


class Proxied:
    """After this a request looks as its client made it, and no route reads a forwarded header."""

    def __init__(self, app: ASGIApp, settings: Settings, routes: FastAPI) -> None:
        self._app = app
        self._believing = ProxyHeadersMiddleware(app, settings.trusted_proxies)  # type: ignore[arg-type]
        self._base = settings.base_path or urlsplit(settings.public_url or "").path
        self._routes = routes

    @cached_property
    def _areas(self) -> set[str]:
        """Not at the start: listing the routes makes FastAPI build them all."""
        return {_area(route.path or "") for route in iter_route_contexts(self._routes.routes)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        base, app = "" if is_local(scope) else self._base, self._app
        if (client := scope.get("client")) and client[0] in self._believing.trusted_hosts:
            headers, app = MutableHeaders(scope=scope), self._believing  # type: ignore[assignment]
            if host := _nearest(headers, "x-forwarded-host"):
                headers["host"] = host
            if prefix := _nearest(headers, "x-forwarded-prefix"):
                if not re.fullmatch(BASE_PATH, prefix):
                    words = "The proxy's X-Forwarded-Prefix must be a path, such as /agents."
                    return await json_problem(Invalid("bad_prefix", words))(scope, receive, send)
                base = prefix.rstrip("/")
        if base:
            scope["root_path"], scope["path"] = base, base + self._below(base, scope["path"])
        return await app(scope, receive, send)

    def _below(self, base: str, path: str) -> str:
        """A proxy may pass the base on or take it off, and we may have a page of the same name."""
        if path == base and _area(base) not in self._areas:
            return "/"
        rest = path.removeprefix(base)
        return rest if rest.startswith("/") and _area(rest) in self._areas else path


def _area(path: str) -> str:
    return path[1:].partition("/")[0]


def _nearest(headers: MutableHeaders, name: str) -> str:
    """Where a proxy has added its value to a client's own, the last."""
    return ",".join(headers.getlist(name)).rpartition(",")[2].strip()
