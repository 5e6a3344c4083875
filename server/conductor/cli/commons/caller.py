"""Requests to the commons, with where they come from and from whom."""

from __future__ import annotations

import json
import os
import time

from conductor import landmarks
from conductor.cli.commons import identity
from conductor.cli.exchange import Exchange
from conductor.errors import ConductorError, Invalid

TYPE_CHECKING = False  # importing typing is slow
if TYPE_CHECKING:
    from conductor.cli.client import Client
    from conductor.protocol import Message

QUICK_TIMEOUT_S = 2
SHOWN_CHARS = 60  # before a byte that is not UTF-8

_UNRESERVED = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./")


class Caller:
    def __init__(
        self,
        tool: str,
        session: str = "",
        data_dir: str | None = None,
        *,
        cwd: str = ".",
        native: str = "",
        harness: str = "",
    ) -> None:
        """`tool` is the MCP tool that does the same, without `commons_`. Some verbs have none."""
        self._tool = tool
        self._data_dir = data_dir
        self.cwd = _directory(cwd)
        self.rungs = identity.rungs(session, native, harness)

    @property
    def client(self) -> Client:
        from conductor.cli.client import Client

        client = Client(self._data_dir)
        client.tool = self._tool and f"commons_{self._tool}"
        return client

    def path(self, route: str, **query: object) -> str:
        """What is empty, false or None is left out of the query."""
        fields = {"cwd": self.cwd} | self.rungs | query
        given = ((name, v) for name, v in fields.items() if v not in ("", None) and v is not False)
        return f"/api/commons/{route}?" + "&".join(f"{name}={_quoted(v)}" for name, v in given)

    def ask(self, method: str, route: str, body: object = None, **query: object) -> Message:
        """Once, of a server that is started for it if none runs."""
        for value in body.values() if isinstance(body, dict) else ():
            _utf8(" ".join(value) if isinstance(value, list) else str(value))
        client = self.client
        client.ensure_server()
        return client.request(method, self.path(route, **query), body) or {}

    def get(self, route: str, **query: object) -> Message:
        return self.ask("GET", route, **query)

    def post(self, route: str, **body: object) -> Message:
        return self.ask("POST", route, body)

    def post_quickly(self, route: str, **body: object) -> Message | None:
        """None if no server answers at once. It starts none, and loads no more than it must."""
        root = landmarks.data_root(self._data_dir)
        try:
            deadline = time.monotonic() + QUICK_TIMEOUT_S
            with Exchange(os.path.join(root, landmarks.SOCKET), deadline) as asking:
                status = asking.ask("POST", self.path(route), body, landmarks.own_token(root))
                answer: Message = next(asking.values())
        except (OSError, json.JSONDecodeError, StopIteration):
            return None
        if 400 <= status < 500:
            raise ConductorError(answer["error"]["code"], answer["error"]["message"])
        return answer if status < 400 else None


def _directory(text: str) -> str:
    try:
        return os.path.abspath(os.path.expanduser(text))
    except FileNotFoundError:
        raise Invalid("cwd_missing", "The current directory has been removed.") from None


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        shown = text[max(0, error.start - SHOWN_CHARS) : error.end].encode(errors="replace")
        raise Invalid("not_utf8", f'"{shown.decode()}" is not UTF-8.') from None


def _quoted(value: object) -> str:
    data = _utf8(str(value))
    return "".join(chr(byte) if byte in _UNRESERVED else f"%{byte:02X}" for byte in data)
