"""The screen that a keeper keeps: the one terminal that its program really talks to."""

import io
import zlib
from collections.abc import Callable

from conductor.protocol import MAX_CELLS, SNAPSHOT_PREFIX
from conductor.terminal import queries, signals
from conductor.terminal.dialect import Dialect, osc
from conductor.terminal.ghostty import Emulator
from conductor.terminal.sequences import Splitter
from conductor.terminal.snapshot import repaint
from conductor.terminal.wire import Look


class Screen:
    """Emulates a program's output, and answers its queries so that no viewer has to.

    A viewer that is sent a snapshot, and then everything that `feed` returns from that moment on,
    shows the same as one that was there from the start.

    `on_reply` gets what to write back to the program. `on_event` gets one of:

        "bell"          no fields; bells in one read with no other event between them count as one
        "title"         text; only when it changes
        "notification"  title, body
        "status"        state, and any of kind, id, app, title, message
    """

    def __init__(
        self,
        cols: int,
        rows: int,
        *,
        scrollback_bytes: int,
        on_reply: Callable[[bytes], None],
        on_event: Callable[[str, dict[str, str]], None],
    ) -> None:
        _check_size(cols, rows)
        self._emulator = Emulator.create(cols, rows, scrollback_bytes)
        self._dialect = Dialect(self._emulator)
        self._splitter = Splitter()
        self._on_reply = on_reply
        self._on_event = on_event
        self._title: str | None = None
        self._just_rang = False

    @property
    def cols(self) -> int:
        return self._emulator.cols

    @property
    def rows(self) -> int:
        return self._emulator.rows

    def feed(self, data: bytes) -> bytes:
        """Take the program's next output, and return what to forward to viewers.

        An unfinished character or sequence at the end waits for the read that completes it.
        """
        forward = []
        self._just_rang = False
        for drawing, sequence in self._splitter.split(data):
            if drawing:
                forward.append(self._dialect.draw(drawing))
                if b"\a" in drawing and not self._just_rang:
                    self._just_rang = True
                    self._on_event("bell", {})
            if sequence:
                forward.append(self._interpret(sequence))
        return b"".join(forward)

    def resize(self, cols: int, rows: int) -> None:
        _check_size(cols, rows)
        self._emulator.resize(cols, rows)
        self.compact()

    def compact(self) -> None:
        """Give back most of the scrollback's memory. Worth calling when the output goes quiet."""
        self._emulator.compress_scrollback()

    def snapshot(self, *, scrollback: bool) -> bytes:
        """Output that resets a terminal of the same size, and makes it the same as this one."""
        output = io.BytesIO()  # filled piece by piece, so that megabytes are held only once
        output.write(SNAPSHOT_PREFIX + self._dialect.choices())
        if self._title is not None:
            output.write(osc(b"2", self._title.encode()))
        output.writelines(map(str.encode, repaint(self._emulator, scrollback=scrollback)))
        if scrollback:
            self.compact()
        return output.getvalue()

    def text(self) -> str:
        """The visible screen as plain text, without blanks at the end of a row or of the whole."""
        return "\n".join(row.rstrip(" ") for row in self._emulator.text().split("\n")).rstrip("\n")

    def fingerprint(self) -> int:
        return zlib.crc32(f"{self._emulator.cursor()[:2]}{self.text()}".encode())

    def look(self, *, styled: bool = False) -> Look:
        x, y, pending_wrap, _ = self._emulator.cursor()
        return Look(
            text=self.text(),
            before_cursor=self._emulator.text_before(x + pending_wrap, y),
            styled=self._emulator.styled_text() if styled else "",
            cols=self.cols,
            fingerprint=self.fingerprint(),
            cursor_shown=self.mode(25),
            bracketed_paste=self.mode(2004),
            mid_frame=self.mode(2026),
        )

    def mode(self, number: int) -> bool:
        """Whether a DEC private mode is set, such as 2004 for bracketed paste."""
        return self._emulator.mode(number)

    def _interpret(self, sequence: bytes) -> bytes:
        if sequence.startswith(b"\x1b]"):
            content = sequence[2:].removesuffix(b"\a").removesuffix(b"\x1b\\")
            number, _, body = content.partition(b";")
            if event := signals.read(number, body):
                return self._signal(*event)
            forward = self._dialect.command(number, body)
        else:
            forward = self._dialect.control(sequence)
        if reply := queries.answer(self._emulator, sequence):
            self._on_reply(reply)
        return forward

    def _signal(self, kind: str, fields: dict[str, str]) -> bytes:
        """Announce an event. Viewers are told only of a new title."""
        forward = b""
        if kind == "title":
            if fields["text"] == self._title:
                return b""
            self._title = fields["text"]
            forward = osc(b"2", self._title.encode())
        self._just_rang = False
        self._on_event(kind, fields)
        return forward


def _check_size(cols: int, rows: int) -> None:
    if not (1 <= cols <= MAX_CELLS and 1 <= rows <= MAX_CELLS):
        raise ValueError(f"A terminal has 1 to {MAX_CELLS} columns and rows, not {cols} by {rows}.")
