"""The terminal that a command runs in, lent to a session's program and then put back as it was."""

import os
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from conductor.protocol import MAX_CELLS, MAX_INPUT_BYTES, SNAPSHOT_PREFIX, Size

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

    @property
    def size(self) -> Size:
        cols, rows = os.get_terminal_size(1)
        return Size(min(cols or 80, MAX_CELLS), min(rows or 24, MAX_CELLS))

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
        sys.stdout.buffer.write(output)
        sys.stdout.buffer.flush()


@contextmanager
def raw_terminal() -> Iterator[LocalTerminal]:
    terminal, before = LocalTerminal(), termios.tcgetattr(0)
    tty.setraw(0, termios.TCSANOW)
    try:
        yield terminal
    finally:
        with suppress(OSError, termios.error):  # it may have been closed under us
            terminal.write(_PLAIN + b"\r\n")
            termios.tcsetattr(0, termios.TCSAFLUSH, before)
