"""What a keeper and its client share: frames on the socket, and files in the keeper's folder.

A server adopts keepers that an older release started, so everything here may grow but never
change. Both sides ignore frames and messages that they do not know.
"""

import json
import struct
from collections.abc import Iterator
from typing import IO, Any, Literal, NamedTuple

from conductor.protocol import Message

VERSION = 2  # 2 added looks, operations and reports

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
    tied: bool = False  # to its first follower: unread until that says "begin", and ended with it
    umask: int | None = None  # None leaves it the keeper's


class PipeLaunch(NamedTuple):
    argv: list[str]
    cwd: str
    env: dict[str, str]
    umask: int | None = None  # None leaves it the keeper's


def read_order(stream: IO[bytes]) -> Any:
    """Ends a new keeper whose server was killed before it had said what to run."""
    try:
        return json.load(stream)
    except ValueError:
        raise SystemExit("The order was cut short, so nothing has been started.") from None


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


class Look(NamedTuple):
    """The terminal at one moment, for deciding what may be typed."""

    text: str
    before_cursor: str = ""  # the text from the top of the screen up to it
    styled: str = ""  # the text with its SGR sequences, if that was asked for
    cols: int = 80
    fingerprint: int = 0  # of the text and the cursor's place
    cursor_shown: bool = False
    bracketed_paste: bool = False
    mid_frame: bool = False  # the program has said that it is still drawing
    line_mode: bool = False  # the kernel collects a line before the program sees it
    seq: int = 0  # the journal's last entry
    strokes: int = 0  # how often viewers have typed


class Guard(NamedTuple):
    """What must still hold. Patterns are matched against the squeezed screen."""

    strokes: int  # no viewer has typed since; checked only before the first key
    after: int  # no journal entry since this one...
    topics: list[str]  # ...is of these types, or for "question" is one that asks
    present: list[str]
    at_most: dict[str, int]  # how often each pattern may match...
    typed: str = ""  # ...outside this text, which may quote a dialog


class Operation(NamedTuple):
    id: str
    keys: str
    enter: bool  # after a pause, and another check of the guard
    guard: Guard

    def fields(self) -> Message:
        return self._asdict() | {"guard": self.guard._asdict()}

    @classmethod
    def parse(cls, message: Message) -> "Operation":
        guard = Guard(*(message["guard"][name] for name in Guard._fields))
        return cls(message["id"], message["keys"], message["enter"], guard)


# Refused: nothing was typed, and it may be asked for again. Held: the text was, but not its Enter.
Outcome = Literal["typed", "held", "refused", "repeated"]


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
