"""One HTTP request on a Unix socket. Importing http.client takes longer than a whole command."""

from __future__ import annotations

import _socket  # `socket` alone takes a third of the time that Python needs to start
import json
import os
import time
from collections.abc import Iterator

from conductor.landmarks import MAX_SOCKET_PATH_BYTES

TYPE_CHECKING = False  # importing typing is slow
if TYPE_CHECKING:
    from typing import Any, Self


class Exchange:
    """Every method may raise OSError; a ConnectionError means that the server has gone."""

    def __init__(self, socket_path: str | os.PathLike[str], deadline: float | None) -> None:
        """`deadline` is on the monotonic clock."""
        self._deadline = deadline
        self._socket = connect(os.fspath(socket_path), self._time_left())
        self._unread = bytearray()
        self._headers: dict[bytes, bytes] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def ask(self, method: str, path: str, body: object, token: str) -> int:
        """Returns the status."""
        content = b"" if body is None else json.dumps(body).encode()
        head = [f"{method} {path} HTTP/1.1", "Host: localhost", "Content-Type: application/json"]
        head += [
            f"Content-Length: {len(content)}",
            *[f"Authorization: Bearer {token}"] * bool(token),
        ]
        self._socket.sendall("\r\n".join([*head, "", ""]).encode() + content)
        status = int(self._line().split()[1])
        while line := self._line():
            name, _, value = line.partition(b":")
            self._headers[name.lower()] = value.strip()
        return status

    def values(self) -> Iterator[Any]:
        """The body's JSON values, one a line, each as soon as it has come."""
        unfinished = b""
        for piece in self._pieces():
            *lines, unfinished = (unfinished + piece).split(b"\n")
            yield from map(json.loads, lines)
        if unfinished:
            yield json.loads(unfinished)

    def _pieces(self) -> Iterator[bytes]:
        if self._headers.get(b"transfer-encoding") != b"chunked":
            yield self._read(int(self._headers.get(b"content-length", 0)))
            return
        while size := int(self._line(), 16):
            yield self._read(size + 2)[:-2]

    def _time_left(self) -> float | None:
        if self._deadline is None:
            return None
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError("timed out")
        return left

    def _line(self) -> bytes:
        while (end := self._unread.find(b"\n")) < 0:
            self._receive()
        return self._read(end + 1).strip()

    def _read(self, size: int) -> bytes:
        while len(self._unread) < size:
            self._receive()
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data

    def _receive(self) -> None:
        self._socket.settimeout(self._time_left())
        if not (data := self._socket.recv(1 << 16)):
            raise ConnectionResetError
        self._unread += data


def connect(path: str, timeout: float | None) -> _socket.socket:
    if len(os.fsencode(path)) > MAX_SOCKET_PATH_BYTES:
        from conductor.paths import absolute, connect_unix

        return connect_unix(absolute(path), timeout)
    sock = _socket.socket(_socket.AF_UNIX)
    try:
        sock.settimeout(timeout)
        sock.connect(path)
    except OSError:
        sock.close()
        raise
    return sock
