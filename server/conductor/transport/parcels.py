"""Messages of any size between a viewer and a session's files (docs/protocol.md).

A parcel is a line of JSON and a body. It travels in small pieces, of which few are unacknowledged
at a time, so that a large file holds up neither the terminal nor a small answer.
"""

import json
from collections import deque
from collections.abc import Callable, Iterator
from time import monotonic
from typing import NamedTuple

from conductor.errors import Invalid, TooLarge
from conductor.protocol import PIECE, Message

NEWS = 0  # the number of a parcel that answers no request
PIECE_BYTES = 16 * 1024
WINDOW_BYTES = 128 * 1024
TYPING_WINDOW_BYTES = 32 * 1024  # a viewer acknowledges at least this often
TYPING_S = 0.5
MAX_ARRIVING_BYTES = 4 * 1024 * 1024
MAX_ARRIVING_PARCELS = 16

_HEAD_BYTES = 6  # the frame's type, the parcel's number, and whether this piece is its last


class Parcel(NamedTuple):
    fields: Message
    body: bytes = b""

    def packed(self) -> bytes:
        return b"%s\n%s" % (json.dumps(self.fields, separators=(",", ":")).encode(), self.body)

    @classmethod
    def unpack(cls, packed: bytes) -> "Parcel":
        line, _, body = packed.partition(b"\n")
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise Invalid("bad_frame", "A parcel must begin with a line that is a JSON object.")
        return cls(fields, body)


class Arrivals:
    """Puts parcels together again."""

    def __init__(self) -> None:
        self._parts: dict[int, bytearray] = {}

    def add(self, frame: bytes) -> tuple[int, bytes] | None:
        """The number and the whole of a parcel, once this was its last piece."""
        if len(frame) < _HEAD_BYTES:
            raise Invalid("bad_frame", "A piece begins with its parcel's number and one flag.")
        number = int.from_bytes(frame[1:5])
        self._parts.setdefault(number, bytearray()).extend(frame[_HEAD_BYTES:])
        held = sum(map(len, self._parts.values()))
        if held > MAX_ARRIVING_BYTES or len(self._parts) > MAX_ARRIVING_PARCELS:
            raise TooLarge(
                "parcel_too_large",
                f"At most {MAX_ARRIVING_PARCELS} parcels, of {MAX_ARRIVING_BYTES} bytes in all, "
                "may be on their way.",
            )
        return (number, bytes(self._parts.pop(number))) if frame[5] else None


class Departures:
    """Parcels take turns, piece by piece. Those with the same number keep their order."""

    def __init__(self) -> None:
        self.held_bytes = 0
        self._queues: dict[int, deque[Iterator[bytes]]] = {}
        self._sent = self._acked = 0
        self._typing_until = 0.0

    def put(self, number: int, packed: bytes, gone: Callable[[], None] = lambda: None) -> None:
        self.held_bytes += len(packed)
        self._queues.setdefault(number, deque()).append(self._pieces(number, packed, gone))

    def acknowledge(self, total: int) -> None:
        self._acked = max(self._acked, min(total, self._sent))

    def give_way(self) -> None:
        """The viewer is typing, and each echo waits behind all the pieces that have left."""
        self._typing_until = monotonic() + TYPING_S

    def take(self) -> bytes | None:
        """The next frame that may be sent now."""
        window = TYPING_WINDOW_BYTES if monotonic() < self._typing_until else WINDOW_BYTES
        if not self._queues or self._sent - self._acked >= window:
            return None
        queue = self._queues.pop(number := next(iter(self._queues)))
        frame = next(queue[0])
        if frame[5]:
            queue.popleft()
        if queue:
            self._queues[number] = queue
        self._sent += len(frame) - 1
        return frame

    def _pieces(self, number: int, packed: bytes, gone: Callable[[], None]) -> Iterator[bytes]:
        for start in range(0, len(packed), PIECE_BYTES):
            piece = packed[start : start + PIECE_BYTES]
            self.held_bytes -= len(piece)
            if last := start + PIECE_BYTES >= len(packed):
                gone()
            yield PIECE + number.to_bytes(4) + bytes([last]) + piece
