"""The terminal that a command runs in, lent to a session's program and then put back as it was."""

import os
import re
import select
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any

from conductor.protocol import MAX_CELLS, MAX_INPUT_BYTES, SNAPSHOT_PREFIX, Size

CURSOR_WAIT_S = 0.5

_CURSOR_REPORT = re.compile(rb"\x1b\[(\d{1,5});\d+R")

# Undoes what a program may have set. A full reset would, but also wipes the user's scrollback.
_PLAIN = b"".join(
    [
        b"\x18\x1b]8;;\x1b\\",  # any open sequence or hyperlink
        b"\x1b7\x1b[?1049l",  # the alternate screen; leaving restores a cursor, so save one
        b"\x1b7\x1b[r\x1b[?69l\x1b8\x1b[?6l\x1b8",  # margins and origin mode, which move it
        b"\x1b[?1;5;9;1000;1002;1003;1004;1005;1006;1015;1016;2004;2026l\x1b[?7;25h",
        b"\x1b[4l\x1b>\x1b[>4m\x1b[0 q\x1b[m\x1b(B\x0f",  # insert, keys, cursor, pen, charset
        b"\x1b]104\x1b\\\x1b]110\x1b\\\x1b]111\x1b\\\x1b]112\x1b\\",  # colours
    ]
)


class LocalTerminal:
    def __init__(self) -> None:
        self._painted = False
        self._size = Size(80, 24)
        self._before: list[Any] = []

    @property
    def size(self) -> Size:
        with suppress(OSError):  # it may have been closed under us
            cols, rows = os.get_terminal_size(1)
            self._size = Size(min(cols or 80, MAX_CELLS), min(rows or 24, MAX_CELLS))
        return self._size

    def read(self) -> bytes:
        """Empty once the terminal has gone."""
        with suppress(OSError):
            return os.read(0, MAX_INPUT_BYTES)
        return b""

    def draw(self, output: bytes, *, repaint: bool) -> None:
        """`repaint` marks the start of a snapshot, whose reset is traded for a gentler one."""
        if repaint:
            # The first time, what the user had on screen moves up into their scrollback.
            clear = b"\x1b[H\x1b[J" if self._painted else b"\n" * self.size.rows + b"\x1b[H"
            output = _PLAIN + clear + output.removeprefix(SNAPSHOT_PREFIX)
            self._painted = True
        self.write(output)

    def announce(self, words: str) -> None:
        """On the top row, until the next snapshot."""
        self.write(b"\x18\x1b7\x1b[H\x1b[0;7m\x1b[2K " + words.encode() + b" \x1b8")

    def write(self, output: bytes) -> None:
        """Unbuffered, so that nothing is left to fail at exit if the terminal has gone."""
        with suppress(OSError):
            while output:
                try:
                    output = output[os.write(1, output) :]
                except BlockingIOError:  # another program has made it so
                    select.select([], [1], [])

    def cursor_row(self) -> tuple[int, bytes]:
        """From 0, or 0 if the terminal does not say; and whatever was typed meanwhile."""
        self.write(b"\x1b[6n")
        typed, deadline = b"", monotonic() + CURSOR_WAIT_S
        while not (report := _CURSOR_REPORT.search(typed)):
            if not select.select([0], [], [], max(deadline - monotonic(), 0))[0]:
                return 0, typed
            if not (piece := self.read()):
                return 0, typed
            typed += piece
        return min(int(report[1]), MAX_CELLS) - 1, _CURSOR_REPORT.sub(b"", typed, 1)

    @contextmanager
    def raw(self) -> Iterator[None]:
        with suppress(termios.error):  # if it has gone already, reading says so
            self._before = termios.tcgetattr(0)
            tty.setraw(0, termios.TCSANOW)
        try:
            yield
        finally:
            self._restore()

    @contextmanager
    def as_it_was(self) -> Iterator[None]:
        """For a while, within `raw`."""
        self._restore()
        yield
        with suppress(termios.error):
            tty.setraw(0, termios.TCSANOW)

    def _restore(self) -> None:
        self.write(_PLAIN)
        if self._before:
            with suppress(termios.error):
                termios.tcsetattr(0, termios.TCSAFLUSH, self._before)
