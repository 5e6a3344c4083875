"""What a keeper and its client share: frames on the socket, and files in the keeper's folder.

A server adopts keepers that an older release started, so everything here may grow but never
change. Both sides ignore frames and messages that they do not know.
"""

import json
import struct
from collections.abc import Iterator
from typing import NamedTuple

from conductor.protocol import Message

VERSION = 1

SOCKET_FILE = "keeper.sock"
LOG_FILE = "keeper.log"
ENDING_FILE = "ending.json"  # the journal and the last screen as text
SCREEN_FILE = "screen.vt"  # the last screen as a snapshot

OUTPUT = 1
INPUT = 2  # INPUT_HEAD, then the bytes
CONTROL = 3  # a JSON object keyed by "t"
SNAPSHOT = 4  # SNAPSHOT_HEAD, then the bytes
LAST_SNAPSHOT = 5  # the same, sent unasked when the program has ended

HEAD = struct.Struct(">BI")  # kind, length
INPUT_HEAD = struct.Struct(">8sQ")  # who types, and how many bytes they sent before these
SNAPSHOT_HEAD = struct.Struct(">?HH")  # with scrollback, columns, rows


class Launch(NamedTuple):
    """What a new keeper reads from standard input, which keeps the environment out of `ps`."""

    argv: list[str]
    cwd: str
    env: dict[str, str]
    cols: int
    rows: int
    scrollback_bytes: int


class Snapshot(NamedTuple):
    full: bool
    cols: int
    rows: int
    data: bytes

    def pack(self) -> bytes:
        return SNAPSHOT_HEAD.pack(self.full, self.cols, self.rows) + self.data

    @classmethod
    def unpack(cls, payload: bytes) -> "Snapshot":
        full, cols, rows = SNAPSHOT_HEAD.unpack_from(payload)
        return cls(full, cols, rows, payload[SNAPSHOT_HEAD.size :])


def frame(kind: int, payload: bytes | bytearray) -> bytes:
    return HEAD.pack(kind, len(payload)) + payload


def control(kind: str, **fields: object) -> bytes:
    return frame(CONTROL, json.dumps({"t": kind, **fields}).encode())


def parse_control(payload: bytes) -> Message:
    message = json.loads(payload)
    if not isinstance(message, dict):
        raise ValueError("a control frame must hold a JSON object")
    return message


class Decoder:
    """Cuts a byte stream back into frames."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._needed = 0

    def feed(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        if self._partial:
            self._partial += data
            if len(self._partial) < self._needed:
                return
            data = bytes(self._partial)
        start, self._needed = 0, HEAD.size
        while len(data) - start >= HEAD.size:
            kind, length = HEAD.unpack_from(data, start)
            end = start + HEAD.size + length
            if end > len(data):
                self._needed = end - start
                break
            yield kind, data[end - length : end]
            start = end
        self._partial = bytearray(data[start:])
