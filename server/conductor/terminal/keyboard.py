"""Input on its way to the program: never blocking, and taken once however often it is sent."""

import os

from conductor.protocol import Message

MAX_TYPISTS = 1024
MAX_BACKLOG_BYTES = 1024 * 1024  # beyond it receipts wait, which makes the senders wait
WRITE_BYTES = 16 * 1024


class Keyboard:
    """Counts each typist's bytes here, beside the process, so the count outlives any server."""

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self.backlog = bytearray()
        self.deferred: bytearray | None = None  # viewers' keys, while they have to wait
        self._totals: dict[bytes, int] = {}  # least recently active first
        self._owed: dict[str, int] = {}
        self.owed_bytes = 0
        self.strokes = 0

    @property
    def owes_receipt(self) -> bool:
        return (
            bool(self._owed) and len(self.backlog) + len(self.deferred or b"") <= MAX_BACKLOG_BYTES
        )

    def total(self, typist: bytes) -> int:
        return self._totals.get(typist, 0)

    def take(self, typist: bytes, offset: int, data: bytes) -> None:
        """Type `data`, less whatever part of it was taken before."""
        taken = self._totals.pop(typist, offset)
        fresh = data[max(0, taken - offset) :]
        if self.deferred is None:
            self.press(fresh)
        else:
            self.deferred += fresh
        self.strokes += 1
        self._totals[typist] = self._owed[typist.hex()] = max(taken, offset + len(data))
        self.owed_bytes += len(data)
        if len(self._totals) > MAX_TYPISTS:
            del self._totals[next(iter(self._totals))]

    def defer(self) -> None:
        self.deferred = bytearray()

    def resume(self) -> None:
        waiting, self.deferred = self.deferred, None
        self.press(bytes(waiting or b""))

    def reply(self, data: bytes) -> None:
        """Answer a terminal query, unless the program asks and asks without ever reading."""
        if len(self.backlog) < MAX_BACKLOG_BYTES:
            self.press(data)

    def press(self, data: bytes) -> None:
        self.backlog += data
        self.flush()

    def receipt(self) -> Message:
        """The totals that changed, and the bytes that arrived, since the last receipt."""
        receipt = {"totals": self._owed, "bytes": self.owed_bytes}
        self._owed, self.owed_bytes = {}, 0
        return receipt

    def flush(self) -> None:
        try:
            while self.backlog:
                del self.backlog[: os.write(self._fd, self.backlog[:WRITE_BYTES])]
        except BlockingIOError:
            pass
        except OSError:  # the program closed its terminal
            self.backlog.clear()
