"""What one viewer is still to be sent: flow control, and skipping ahead.

The kernel's buffers hide megabytes, so only the viewer's acknowledgements tell how far behind it
is. At most a window of output is unacknowledged. The rest waits here, and once that is both large
and old it is dropped in favour of a snapshot. The program never waits, and memory is bounded.
"""

from collections import deque
from collections.abc import Callable, Iterator
from enum import Enum, auto
from time import monotonic

from conductor.protocol import MAX_OUTPUT_BYTES, OUTPUT, control

MIN_WINDOW_BYTES = 128 * 1024
MAX_WINDOW_BYTES = 2 * 1024 * 1024
WINDOW_S = 0.05  # the window holds what the viewer has lately drawn in this time
SKIP_BYTES = 64 * 1024
SKIP_AGE_S = 0.15
MAX_QUEUE_BYTES = 16 * 1024 * 1024  # the frames themselves are shared by all viewers

_READY = control("ready")


class Phase(Enum):
    BEHIND = auto()  # needs a snapshot, and ignores output
    WAITING = auto()  # has asked for one, and ignores output
    LIVE = auto()


class Outbox:
    def __init__(
        self, *, scrollback: bool, lossless: bool = False, clock: Callable[[], float] = monotonic
    ) -> None:
        """A `lossless` one is for a reader that takes every frame at once, or holds up the loop."""
        self.phase = Phase.BEHIND
        self.lossless = lossless
        self.wants_scrollback = scrollback
        self.gathers = False  # output that has waited goes in as few frames as can be
        self._clock = clock
        self._notices: dict[str, bytes] = {}
        self._snapshot: deque[bytes] = deque()  # never skipped
        self._live: deque[tuple[float, bytes]] = deque()
        self._live_bytes = 0
        self._last: bytes | None = None
        self._sent = self._acked = 0
        self._window = MIN_WINDOW_BYTES
        self._measured_at, self._measured_acked = clock(), 0

    # Filling

    def notify(self, topic: str, frame: bytes) -> None:
        """Send ahead of all output. It replaces an unsent notice on the same topic."""
        self._notices[topic] = frame

    def put(self, frame: bytes) -> None:
        """Output, or a message whose place within the output matters."""
        if self.phase is Phase.LIVE:
            self._live.append((self._clock(), frame))
            self._live_bytes += len(frame)
            self._skip_if_late()

    def put_snapshot(self, frames: list[bytes]) -> None:
        self._snapshot.extend(frames)
        self._snapshot.append(_READY)
        self.wants_scrollback = False
        self.phase = Phase.LIVE

    def put_last(self, frame: bytes) -> None:
        """Send once the viewer has the whole screen."""
        self._last = frame

    def fall_behind(self) -> None:
        self._live.clear()
        self._live_bytes = 0
        self.phase = Phase.BEHIND

    def acknowledge(self, total: int) -> None:
        self._acked = max(self._acked, min(total, self._sent))
        now = self._clock()
        if (elapsed := now - self._measured_at) >= WINDOW_S / 4:
            drawn = int((self._acked - self._measured_acked) * WINDOW_S / elapsed)
            self._window = min(max(drawn, MIN_WINDOW_BYTES), MAX_WINDOW_BYTES)
            self._measured_at, self._measured_acked = now, self._acked

    # Emptying

    def take(self) -> bytes | None:
        """The next frame that may be sent now."""
        if self._notices:
            return self._notices.pop(next(iter(self._notices)))
        self._skip_if_late()
        if self._snapshot:
            return self._counted(self._snapshot.popleft()) if self._has_room else None
        if self._live:
            return self._counted(self._take_live()) if self._has_room else None
        if self.phase is Phase.LIVE and self._last:
            frame, self._last = self._last, None
            return frame
        return None

    @property
    def complete(self) -> bool:
        return self.phase is Phase.LIVE and not (self._snapshot or self._live or self._last)

    @property
    def ready_for_snapshot(self) -> bool:
        """A snapshot is taken only when it can be sent at once, so that it is still fresh."""
        return self.phase is Phase.BEHIND and not self._snapshot and self._has_room

    @property
    def _has_room(self) -> bool:
        return self.lossless or self._sent - self._acked < self._window

    def _take_live(self) -> bytes:
        parts = [self._live.popleft()[1]]
        self._live_bytes -= (length := len(parts[0]))
        while self.gathers and self._live and parts[0].startswith(OUTPUT):
            frame = self._live[0][1]
            if not frame.startswith(OUTPUT) or (length := length + len(frame)) > MAX_OUTPUT_BYTES:
                break
            self._live_bytes -= len(self._live.popleft()[1])
            parts.append(frame[1:])
        return b"".join(parts)

    def _counted(self, frame: bytes) -> bytes:
        if frame.startswith(OUTPUT):
            self._sent += len(frame) - 1
        return frame

    def _skip_if_late(self) -> None:
        if (
            self._live_bytes > SKIP_BYTES
            and not self.lossless
            and (
                self._live_bytes > MAX_QUEUE_BYTES or self._clock() - self._live[0][0] > SKIP_AGE_S
            )
        ):
            self.fall_behind()


def output_frames(data: bytes) -> Iterator[bytes]:
    """Cut between characters: xterm.js loses some that arrive in two writes."""
    start = 0
    while start < len(data):
        end = start + MAX_OUTPUT_BYTES
        while end < len(data) and data[end] & 0xC0 == 0x80:
            end -= 1
        yield OUTPUT + data[start:end]
        start = end
