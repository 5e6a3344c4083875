"""Delivering a report from inside a session: to its keeper, which holds it for the server."""

import json
import os
import time

from conductor.cli.exchange import connect
from conductor.errors import ConductorError, Limited, Unavailable
from conductor.reports import Report
from conductor.terminal import wire

RETRY_AFTER_S = (0.1, 0.25, 0.5, 1, 2)
DEADLINE_S = 4.8
OUTSIDE = "This is not a Conductor session, so nothing was done."


class Reporter:
    def __init__(self, socket_path: str, url: str, token: str) -> None:
        self._socket_path = socket_path
        self._url = url
        self._token = token

    @classmethod
    def from_environment(cls) -> "Reporter | None":
        """None outside a session."""
        path, url, token = (
            os.environ.get(f"CONDUCTOR_NOTIFY_{name}", "") for name in ("SOCKET", "URL", "TOKEN")
        )
        return cls(path, url, token) if path or (url and token) else None

    def send(self, report: Report) -> None:
        """A state that is turned away is tried again, since a lost one would stay wrong."""
        deadline = time.monotonic() + DEADLINE_S
        for pause in (0, *(RETRY_AFTER_S if "state" in report else ())):
            time.sleep(pause)
            if (left := deadline - time.monotonic()) <= 0:
                break
            if self._deliver(report, left):
                return
        raise Limited("too_many_reports", "This session reports too often. Report less.")

    def _deliver(self, report: Report, timeout: float) -> bool:
        try:
            if os.path.exists(self._socket_path) or not self._url:  # noqa: PTH110
                return self._to_keeper(report, timeout)
            return self._to_server(report, timeout)
        except OSError as error:
            raise Unavailable("not_reported", f"The report was not delivered: {error}.") from None

    def _to_keeper(self, report: Report, timeout: float) -> bool:
        keeper, decoder = connect(self._socket_path, timeout), wire.Decoder()
        try:
            keeper.sendall(wire.control("report", id=0, report=report))
            while data := keeper.recv(4096):
                for _, reply in decoder.feed(data):
                    return bool(json.loads(reply)["value"])
        finally:
            keeper.close()
        raise ConnectionError("the session has ended")

    def _to_server(self, report: Report, timeout: float) -> bool:
        """From where the keeper's socket cannot be seen, such as a container."""
        import urllib.error
        import urllib.request

        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        request = urllib.request.Request(self._url, json.dumps(report).encode(), headers)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            opener.open(request, timeout=timeout).close()
        except urllib.error.HTTPError as refusal:
            if refusal.code != 429:
                raise ConductorError("not_reported", f"The server said {refusal}.") from None
            return False
        return True
