"""One terminal: writing to it, resizing it and asking about it."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from conductor.terminal.ghostty.bindings import check, ffi, lib
from conductor.terminal.ghostty.cells import (
    CELL_BYTES,
    WIDE,
    WIDE_TAIL,
    WIDTH,
    RowReader,
    Run,
    cell_at,
    formats_truly,
    locate,
    sgr,
    viewport,
)
from conductor.terminal.ghostty.copies import clone_screens, clone_whole
from conductor.terminal.ghostty.memory import (
    POINTERS,
    allocated,
    new_value,
    owned,
    sized,
    sized_throughout,
)

FOREGROUND = (0xD7, 0xDA, 0xE0)
BACKGROUND = (0x0B, 0x0C, 0x0E)

# There is no one size in pixels when each viewer has its own font, but programs divide by it.
CELL_WIDTH_PIXELS = 8
CELL_HEIGHT_PIXELS = 16

ORIGIN = 6
AUTOWRAP = 7

Setting = Literal["charsets", "hyperlink", "scrolling_region", "tabstops"]

_STYLED = lib.GHOSTTY_FORMATTER_FORMAT_VT
_ANSI_MODE = 0x8000
_FORMAT_OPTIONS = sized_throughout("GhosttyFormatterTerminalOptions")


class Row(NamedTuple):
    runs: list[Run]  # from the left; the plain erased cells at the end are left out
    wrapped: bool  # its text ran over from the row above


class Cursor(NamedTuple):
    x: int
    y: int
    pending_wrap: bool  # the last column was just written, and the next character will wrap
    style: str  # the pen, as SGR parameters


class Emulator:
    """One terminal. Coordinates count from 0, at the top left of the visible screen."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self._free = weakref.finalize(self, lib.ghostty_terminal_free, handle)
        self.cols: int = self._get(lib.GHOSTTY_TERMINAL_DATA_COLS, "uint16_t")
        self.rows: int = self._get(lib.GHOSTTY_TERMINAL_DATA_ROWS, "uint16_t")

    @classmethod
    def create(cls, cols: int, rows: int, scrollback_bytes: int) -> "Emulator":
        handle = new_value("GhosttyTerminal")
        check(lib.ghostty_terminal_new(ffi.NULL, handle, cols, rows), "making a terminal")
        new = cls(handle[0])
        new._set(lib.GHOSTTY_TERMINAL_OPT_COLOR_FOREGROUND, "GhosttyColorRgb", FOREGROUND)
        new._set(lib.GHOSTTY_TERMINAL_OPT_COLOR_BACKGROUND, "GhosttyColorRgb", BACKGROUND)
        # A limit in lines would make plain output six times slower.
        new._set(lib.GHOSTTY_TERMINAL_OPT_SCROLLBACK_MAX_BYTES, "size_t", scrollback_bytes)
        return new

    def write(self, data: bytes) -> None:
        lib.ghostty_terminal_vt_write(self._handle, data, len(data))

    def ask(self, query: bytes) -> bytes:
        """The emulator's reply to a query; empty if it has none."""
        replies: list[bytes] = []
        listener = ffi.callback(
            POINTERS["GhosttyTerminalWritePtyFn"].item,
            lambda _t, _u, *data: replies.append(ffi.buffer(*data)[:]),
        )
        lib.ghostty_terminal_set(self._handle, lib.GHOSTTY_TERMINAL_OPT_WRITE_PTY, listener)
        try:
            self.write(query)
        finally:
            lib.ghostty_terminal_set(self._handle, lib.GHOSTTY_TERMINAL_OPT_WRITE_PTY, ffi.NULL)
        return b"".join(replies)

    def resize(self, cols: int, rows: int) -> None:
        if cols < self.cols and self.on_alternate_screen:
            self._erase_wide_characters_across(cols)
        with self._pretending(AUTOWRAP, True):  # or long lines would be cut instead of rewrapped
            cell = CELL_WIDTH_PIXELS, CELL_HEIGHT_PIXELS
            check(lib.ghostty_terminal_resize(self._handle, cols, rows, *cell), "resizing")
        self.cols, self.rows = cols, rows

    def compress_scrollback(self) -> None:
        """Pack the scrollback's memory. It is unpacked again when it is read or rewrapped."""
        whole = lib.GHOSTTY_TERMINAL_COMPRESSION_MODE_FULL
        lib.ghostty_terminal_compress(
            self._handle, whole, new_value("GhosttyTerminalCompressionResult")
        )

    def text(self) -> str:
        """The visible rows, one to a line."""
        return self._format(self.cols, self.rows, lib.GHOSTTY_FORMATTER_FORMAT_PLAIN)

    def styled_text(self) -> str:
        return self._format(self.cols, self.rows, _STYLED)

    def text_before(self, x: int, y: int) -> str:
        """The rows above a cell, and its own row up to it."""
        text = self._format(max(x, 1), y + 1, lib.GHOSTTY_FORMATTER_FORMAT_PLAIN)
        rows = [row.rstrip(" ") for row in text.split("\n")]
        rows += [""] * (y + 1 - len(rows))
        return "\n".join([*rows[:y], rows[y].ljust(x) if x else ""])

    def mode(self, number: int, *, ansi: bool = False) -> bool:
        """Whether a DEC private mode, or an ANSI one, is set. An unknown mode is not."""
        if not 0 <= number < _ANSI_MODE:
            return False
        config = new_value("GhosttyTerminalModeConfig", {"mode": number | _ANSI_MODE * ansi})
        unknown = lib.ghostty_terminal_get(self._handle, lib.GHOSTTY_TERMINAL_DATA_MODE, config)
        return not unknown and bool(config.value)

    def mark_mode(self, number: int, value: bool) -> None:
        """Record a DEC private mode as set or reset, without doing what that would do."""
        self._set(lib.GHOSTTY_TERMINAL_OPT_MODE, "GhosttyTerminalModeConfig", (number, value))

    @property
    def on_alternate_screen(self) -> bool:
        screen = self._get(lib.GHOSTTY_TERMINAL_DATA_ACTIVE_SCREEN, "GhosttyTerminalScreen")
        return bool(screen == lib.GHOSTTY_TERMINAL_SCREEN_ALTERNATE)

    @property
    def pending_wrap(self) -> bool:
        return bool(self._get(lib.GHOSTTY_TERMINAL_DATA_CURSOR_PENDING_WRAP, "bool"))

    def cursor(self) -> Cursor:
        pen = sized("GhosttyStyle")
        lib.ghostty_terminal_get(self._handle, lib.GHOSTTY_TERMINAL_DATA_CURSOR_STYLE, pen)
        return Cursor(
            self._get(lib.GHOSTTY_TERMINAL_DATA_CURSOR_X, "uint16_t"),
            self._get(lib.GHOSTTY_TERMINAL_DATA_CURSOR_Y, "uint16_t"),
            self.pending_wrap,
            sgr(pen),
        )

    def sequence_for(self, setting: Setting) -> str:
        """The escape sequences that bring a fresh terminal to this one's setting."""
        # The formatter always describes some cells too, so take the difference that it makes.
        cell, both = self._format(1, 1, _STYLED), self._format(1, 1, _STYLED, setting)
        return both.removesuffix(cell) if setting == "tabstops" else both.removeprefix(cell)

    def read_rows(self, *, scrollback: bool) -> Iterator[Row]:
        """The rows of the active screen from the top, after those of its scrollback if asked."""
        history = self._get(lib.GHOSTTY_TERMINAL_DATA_SCROLLBACK_ROWS, "size_t")
        reader = RowReader(self._handle)
        with viewport(self._handle) as look_at:
            for start in range(0 if scrollback else history, history + self.rows, self.rows):
                top = min(start, history)  # the last step overlaps the one before
                in_view = look_at(top)
                lines = self._format(self.cols, self.rows, _STYLED).split("\r\n")
                for y, (cells, wrapped) in enumerate(in_view[start - top :], start - top):
                    if formats_truly(cells):
                        runs = [(len(cells) // CELL_BYTES, lines[y], "", "")]
                    else:
                        runs = reader.runs(y, memoryview(cells).cast("Q")) if cells else []
                    yield Row(runs, wrapped)

    def character_at(self, x: int, y: int) -> tuple[int, Run]:
        """The character that covers a cell, and the column where it starts."""
        if x and cell_at(self._handle, x, y) & WIDTH == WIDE_TAIL:
            x -= 1
        cells = [cell_at(self._handle, x, y)]
        if cells[0] & WIDTH == WIDE and x + 1 < self.cols:
            cells.append(cell_at(self._handle, x + 1, y))
        return x, RowReader(self._handle).runs(y, cells, x)[0]

    @contextmanager
    def copy(self, *, scrollback: bool) -> Iterator["Emulator | None"]:
        """A copy to experiment on, or None if the library finds a cell that it cannot encode."""
        handle = clone_whole(self._handle) if scrollback else clone_screens(self._handle)
        if handle is None:
            yield None
            return
        copy = Emulator(handle)
        try:
            yield copy
        finally:
            copy._free()

    def _erase_wide_characters_across(self, edge: int) -> None:
        """The library would keep the left half of each, and then refuse to copy the terminal."""
        cut = [y for y in range(self.rows) if cell_at(self._handle, edge, y) & WIDTH == WIDE_TAIL]
        if cut:
            x, y, *_ = self.cursor()
            erasures = b"".join(b"\x1b[%d;%dH\x1b[2X" % (row + 1, edge) for row in cut)
            with self._pretending(ORIGIN, False):
                self.write(erasures + b"\x1b[%d;%dH" % (y + 1, x + 1))

    @contextmanager
    def _pretending(self, mode: int, value: bool) -> Iterator[None]:
        actual = self.mode(mode)
        self.mark_mode(mode, value)
        try:
            yield
        finally:
            self.mark_mode(mode, actual)

    def _get(self, key: int, ctype: str) -> Any:
        value = new_value(ctype)
        check(lib.ghostty_terminal_get(self._handle, key, value), "reading the terminal's state")
        return value[0]

    def _set(self, option: int, ctype: str, value: object) -> None:
        result = lib.ghostty_terminal_set(self._handle, option, new_value(ctype, value))
        check(result, "setting the terminal's option")

    def _format(self, cols: int, rows: int, emit: int, setting: Setting | None = None) -> str:
        """The library's own description of the first cells in view, and of a setting."""
        selection = sized("GhosttySelection")
        selection.start = locate(self._handle, 0, 0)[0]
        selection.end = locate(self._handle, cols - 1, rows - 1)[0]
        options = new_value("GhosttyFormatterTerminalOptions", _FORMAT_OPTIONS[0])
        options.emit, options.selection = emit, selection
        if setting:
            extra = options.extra
            setattr(extra if hasattr(extra, setting) else extra.screen, setting, True)
        new, free = lib.ghostty_formatter_terminal_new, lib.ghostty_formatter_free
        with (
            owned("GhosttyFormatter", new, free, self._handle, options[0]) as formatter,
            allocated(lib.ghostty_formatter_format_alloc, formatter[0]) as (data, size),
        ):
            return str(ffi.buffer(data, size), "utf-8", "replace") if size else ""
