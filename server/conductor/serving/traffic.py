"""Counting and logging requests, by their route: a path or a query may hold anything."""

import logging
from http import HTTPMethod
from time import perf_counter

from fastapi.routing import iter_route_contexts
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from conductor.serving.metrics import Metrics

log = logging.getLogger("conductor.requests")


class Traffic:
    def __init__(self, app: ASGIApp, metrics: Metrics, *, logged: bool) -> None:
        self._app = app
        self._metrics = metrics
        self._logged = logged
        self._paths: dict[int, str] = {}  # a route itself does not know its router's prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._request(scope, receive, send)
        else:
            await self._socket(scope, receive, send)

    async def _request(self, scope: Scope, receive: Receive, send: Send) -> None:
        """It counts as its answer begins, since a stream's may last for days."""
        began, answered = perf_counter(), False

        def count(status: int) -> None:
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"
            route, seconds = self._route(scope), perf_counter() - began
            self._metrics.requests.labels(method, route, status).inc()
            self._metrics.request_seconds.observe(seconds)
            self._log(scope, method, status, seconds)

        async def send_and_count(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                count(message["status"])
            await send(message)

        try:
            await self._app(scope, receive, send_and_count)
        except Exception:
            if not answered:
                count(500)
            raise

    async def _socket(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = perf_counter()
        try:
            with self._metrics.sockets.track_inprogress():
                await self._app(scope, receive, send)
        finally:
            self._log(scope, "WS", "closed", perf_counter() - began)

    def _route(self, scope: Scope) -> str:
        if not self._paths:
            for each in iter_route_contexts(scope["app"].routes):
                self._paths[id(each.original_route)] = each.path or "other"
        return self._paths.get(id(scope.get("route")), "other")

    def _log(self, scope: Scope, method: str, status: int | str, seconds: float) -> None:
        if self._logged:
            fields = {
                "client": (scope.get("client") or ["local"])[0],
                "method": method,
                "route": self._route(scope),
                "status": status,
                "ms": round(1000 * seconds, 1),
            }
            words = "%(client)s %(method)s %(route)s %(status)s %(ms)s ms"
            log.info(words, fields, extra={"fields": fields})
