"""Named sessions and the inbox as requests, for `conductor session` and the MCP tools."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import Any
from urllib.parse import urlencode

from conductor.cli.client import NoAnswer
from conductor.cli.conclave.caller import new_key
from conductor.cli.conclave.verbs import Show
from conductor.cli.destination import Destination, path_at, surroundings
from conductor.errors import Unavailable
from conductor.protocol import Message

_PATHS = ("settings", "debugFile", "mcpConfig")


class Named:
    def __init__(self, client: Destination) -> None:
        self._client = client

    def start(self, name: str | None, engine: str, cwd: str, options: Message) -> Message:
        server = self._client
        body: Message = {"name": name, "engine": engine, "cwd": path_at(server, cwd)}
        body |= {"options": _with_whole_paths(server, options), "key": new_key()}
        return self._ask("POST", "/api/headless", body | surroundings(server))

    def all(self) -> Message:
        return self._ask("GET", "/api/headless")

    def headless(self, name: str, method: str = "GET", rest: str = "", body: Any = None) -> Message:
        return self._ask(method, f"/api/headless/{self._id(name)}{rest}", body)

    def any_kind(self, name: str, method: str, rest: str, body: Any = None) -> Message:
        return self._ask(method, f"/api/sessions/{self._id(name)}{rest}", body)

    def switch(self, name: str, options: Message) -> Message:
        body = {"options": _with_whole_paths(self._client, options)}
        return self.headless(name, "PATCH", body=body)

    def stop(self, name: str, *, children: bool) -> Message:
        """Never twice, since that would remove it."""
        if (found := self._find(name))["status"] != "stopped":
            query = urlencode({"children": children})
            self._client.request("DELETE", f"/api/sessions/{found['id']}?{query}")
        return found | {"status": "stopped"}

    def resume(self, name: str) -> Message:
        return dict(self._client.request("POST", f"/api/sessions/{self._id(name)}/resume"))

    def status(self, name: str, turn: int | None) -> Message:
        return self.headless(name, rest="" if turn is None else f"?{_query(turn=turn)}")

    def grep(self, name: str, pattern: str, limit: int) -> Message:
        return self.headless(name, rest=f"/grep?{_query(pattern=pattern, limit=limit)}")

    def team_send(self, name: str, to: str, text: str, summary: str) -> Message:
        body = {"to": to, "text": text, "summary": summary, "key": new_key()}
        return self.any_kind(name, "POST", "/messages", body)

    def inbox(self, name: str, *, read_too: bool) -> Message:
        return self.any_kind(name, "GET", f"/inbox?{_query(read=read_too)}")

    def mark_read(self, name: str, inbox: Message) -> None:
        if messages := inbox["messages"]:
            self.any_kind(name, "POST", "/inbox/read", {"through": messages[-1]["id"]})

    def turn(
        self,
        name: str,
        route: str,
        body: Message,
        timeout_s: float,
        show: Show,
        on_piece: Callable[[str], None] | None = None,
    ) -> Message:
        """Queue a turn by `route`, and show and return its result."""
        session = self._find(name)
        base, deadline = f"/api/headless/{session['id']}", time.monotonic() + timeout_s
        number = self._ask("POST", f"{base}/{route}", body | {"key": new_key()})["turn"]
        streamed = 0
        late = Unavailable(
            "timeout",
            f"Turn {number} has not ended after {timeout_s:g} s, and goes on. "
            f"`conductor session status {name} --turn {number}` will show its result; "
            f"`conductor session cancel {name}` stops it.",
        )

        def attempt() -> Message:
            nonlocal streamed
            path = f"{base}/turns/{number}?{_query(stream=bool(on_piece), skip=streamed)}"
            with closing(self._client.follow("GET", path, deadline=deadline)) as answer:
                while "piece" in (line := next(answer)) and on_piece:
                    streamed += len(line["piece"])
                    on_piece(line["piece"])
                show(line["result"])
                if line["unread"]:  # a child's, which would otherwise go to its parent too
                    told = {"id": session["name"], "turn": number}
                    self._ask("POST", "/api/conclave/acknowledge", told)
                return dict(line["result"])

        try:
            return self._client.reliably(attempt)
        except NoAnswer:
            if time.monotonic() < deadline:
                raise
            raise late from None

    def _id(self, name: str) -> str:
        return str(self._find(name)["id"])

    def _find(self, name: str) -> Message:
        return self._ask("GET", f"/api/names?{_query(name=name)}")

    def _ask(self, method: str, path: str, body: object = None) -> Message:
        return self._client.ask(method, path, body) or {}


def _query(**fields: object) -> str:
    return urlencode(fields, errors="replace")


def _with_whole_paths(server: Destination, options: Message) -> Message:
    """They were written from here, and are read from the session's directory."""

    def whole(name: str, value: Any) -> Any:
        if name not in _PATHS or not isinstance(value, str) or value.lstrip()[:1] in ("", "{"):
            return value
        paths = value.split(",") if name == "mcpConfig" else [value]
        return ",".join(path_at(server, path.strip()) for path in paths)

    return {name: whole(name, value) for name, value in options.items()}
