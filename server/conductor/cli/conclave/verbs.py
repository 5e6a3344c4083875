"""Conclave's verbs as requests, for the command and the MCP tools. Each outlasts a restart."""

import math
import os
import time
from collections.abc import Callable
from contextlib import closing

from conductor.cli.client import Client
from conductor.cli.conclave.caller import UMASK, address, directory, new_key
from conductor.errors import Invalid
from conductor.protocol import Message

Show = Callable[[Message], None]  # a result counts as delivered once this has returned

_RESULTS = ("done", "failed", "cancelled")


class Verbs:
    def __init__(self, client: Client) -> None:
        self._client = client

    def spawn(self, harness: str, message: str, cwd: str, knobs: Message, show: Show) -> Message:
        body = {"harness": harness, "message": message, "cwd": directory(cwd), **knobs}
        told = self._ask("spawn", body | _origin() | {"umask": UMASK})
        show(told)
        if told["status"] in _RESULTS:
            self._acknowledge(told)
        return told

    def send(self, to: str, message: str) -> Message:
        return self._ask("send", {"to": to, "message": message} | _origin())

    def wait(self, child: str, timeout: float | None, show: Show) -> Message:
        if timeout is not None and math.isnan(timeout):
            raise Invalid("bad_timeout", "--timeout takes a number of seconds.")
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)

        def attempt() -> Message:
            left = max(deadline - time.monotonic(), 0)
            body = {"id": child, "timeout": left if left < 1e9 else None}
            with closing(self._client.follow("POST", "/api/conclave/wait", body)) as answer:
                told: Message = next(answer)
                if told["status"] not in _RESULTS:
                    told["after"] = timeout
                show(told)
                if told["status"] in _RESULTS:
                    self._acknowledge(told)  # while the connection still holds it for us
                return told

        return self._client.reliably(attempt)

    def cancel(self, child: str) -> Message:
        return self._ask("cancel", {"id": child})

    def children(self, *, everyones: bool) -> Message:
        return self._ask("list", _caller() | {"all": everyones})

    def doctor(self) -> Message:
        return self._ask("doctor", _origin())

    def _acknowledge(self, result: Message) -> None:
        self._ask("acknowledge", {"id": result["id"], "turn": result["turn"]})

    def _ask(self, verb: str, body: Message) -> Message:
        return self._client.ask("POST", f"/api/conclave/{verb}", body) or {}


def _caller() -> Message:
    return {"address": address(), "child": os.environ.get("CONCLAVE_SELF", "")}


def _origin() -> Message:
    return _caller() | {"env": dict(os.environ), "key": new_key()}
