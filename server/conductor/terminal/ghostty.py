"""libghostty-vt behind a small typed interface. No other module imports pyghostty.

This reaches below pyghostty's public class, to its C bindings and to the packing of a cell, which
is why the package is pinned to one version.
"""

import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any, Literal, NamedTuple

from pyghostty import GhosttyError, ffi, lib
from pyghostty._ffi import check, union_fn
from pyghostty.core import init_sized

FOREGROUND = (0xD7, 0xDA, 0xE0)
BACKGROUND = (0x0B, 0x0C, 0x0E)

# There is no one size in pixels when each viewer has its own font, but programs divide by it.
CELL_WIDTH_PIXELS = 8
CELL_HEIGHT_PIXELS = 16

# Text with a longer link is shown without it. A snapshot repeats a link for each row that has it.
MAX_LINK_BYTES = 2000

ORIGIN = 6
AUTOWRAP = 7

Setting = Literal["charsets", "hyperlink", "scrolling_region", "tabstops"]

# Neighbouring cells that look alike, as (columns, text, SGR parameters, link). Erased cells have
# no text. A row without gaps or links comes as one plain run, whose text sets and resets its own
# styles. This is a bare tuple because a full scrollback has thousands.
Run = tuple[int, str, str, str]

_STYLED = lib.GHOSTTY_FORMATTER_FORMAT_VT
_ANSI_MODE = 0x8000
_FORMAT_OPTIONS = init_sized("GhosttyFormatterTerminalOptions")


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
        handle = _new("GhosttyTerminal")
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
            _POINTERS["GhosttyTerminalWritePtyFn"].item,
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
        lib.ghostty_terminal_compress(self._handle, whole, _new("GhosttyTerminalCompressionResult"))

    def text(self) -> str:
        """The visible rows, one to a line."""
        return self._format(self.cols, self.rows, lib.GHOSTTY_FORMATTER_FORMAT_PLAIN)

    def mode(self, number: int, *, ansi: bool = False) -> bool:
        """Whether a DEC private mode, or an ANSI one, is set. An unknown mode is not."""
        if not 0 <= number < _ANSI_MODE:
            return False
        config = _new("GhosttyTerminalModeConfig", {"mode": number | _ANSI_MODE * ansi})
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
        pen = _sized("GhosttyStyle")
        lib.ghostty_terminal_get(self._handle, lib.GHOSTTY_TERMINAL_DATA_CURSOR_STYLE, pen)
        return Cursor(
            self._get(lib.GHOSTTY_TERMINAL_DATA_CURSOR_X, "uint16_t"),
            self._get(lib.GHOSTTY_TERMINAL_DATA_CURSOR_Y, "uint16_t"),
            self.pending_wrap,
            _sgr(pen),
        )

    def sequence_for(self, setting: Setting) -> str:
        """The escape sequences that bring a fresh terminal to this one's setting."""
        # The formatter always describes some cells too, so take the difference that it makes.
        cell, both = self._format(1, 1, _STYLED), self._format(1, 1, _STYLED, setting)
        return both.removesuffix(cell) if setting == "tabstops" else both.removeprefix(cell)

    def read_rows(self, *, scrollback: bool) -> Iterator[Row]:
        """The rows of the active screen from the top, after those of its scrollback if asked."""
        history = self._get(lib.GHOSTTY_TERMINAL_DATA_SCROLLBACK_ROWS, "size_t")
        reader = _RowReader(self._handle)
        with _viewport(self._handle) as look_at:
            for start in range(0 if scrollback else history, history + self.rows, self.rows):
                top = min(start, history)  # the last step overlaps the one before
                in_view = look_at(top)
                lines = self._format(self.cols, self.rows, _STYLED).split("\r\n")
                for y, (cells, wrapped) in enumerate(in_view[start - top :], start - top):
                    if _formats_truly(cells):
                        runs = [(len(cells) // _CELL_BYTES, lines[y], "", "")]
                    else:
                        runs = reader.runs(y, memoryview(cells).cast("Q")) if cells else []
                    yield Row(runs, wrapped)

    def character_at(self, x: int, y: int) -> tuple[int, Run]:
        """The character that covers a cell, and the column where it starts."""
        if x and _cell(self._handle, x, y) & _WIDTH == _WIDE_TAIL:
            x -= 1
        cells = [_cell(self._handle, x, y)]
        if cells[0] & _WIDTH == _WIDE and x + 1 < self.cols:
            cells.append(_cell(self._handle, x + 1, y))
        return x, _RowReader(self._handle).runs(y, cells, x)[0]

    @contextmanager
    def copy(self, *, scrollback: bool) -> Iterator["Emulator | None"]:
        """A copy to experiment on, or None if the library finds a cell that it cannot encode."""
        handle = _clone(self._handle) if scrollback else _clone_screens(self._handle)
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
        cut = [y for y in range(self.rows) if _cell(self._handle, edge, y) & _WIDTH == _WIDE_TAIL]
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
        value = _new(ctype)
        check(lib.ghostty_terminal_get(self._handle, key, value), "reading the terminal's state")
        return value[0]

    def _set(self, option: int, ctype: str, value: object) -> None:
        result = lib.ghostty_terminal_set(self._handle, option, _new(ctype, value))
        check(result, "setting the terminal's option")

    def _format(self, cols: int, rows: int, emit: int, setting: Setting | None = None) -> str:
        """The library's own description of the first cells in view, and of a setting."""
        selection = _sized("GhosttySelection")
        selection.start = _locate(self._handle, 0, 0)[0]
        selection.end = _locate(self._handle, cols - 1, rows - 1)[0]
        options = _new("GhosttyFormatterTerminalOptions", _FORMAT_OPTIONS[0])
        options.emit, options.selection = emit, selection
        if setting:
            extra = options.extra
            setattr(extra if hasattr(extra, setting) else extra.screen, setting, True)
        new, free = lib.ghostty_formatter_terminal_new, lib.ghostty_formatter_free
        with (
            _owned("GhosttyFormatter", new, free, self._handle, options[0]) as formatter,
            _allocated(lib.ghostty_formatter_format_alloc, formatter[0]) as (data, size),
        ):
            return str(ffi.buffer(data, size), "utf-8", "replace") if size else ""


# Memory

# cffi takes several milliseconds to parse the name of a type, so it is given all of ours at once.
_TYPES = """
    GhosttyCell GhosttyCellsView GhosttyColorRgb GhosttyFormatter
    GhosttyFormatterTerminalOptions GhosttyGridRef GhosttyRenderState
    GhosttyRenderStateRowIterator GhosttyRow GhosttySelection GhosttySnapshotDecoder
    GhosttyStyle GhosttyTerminal GhosttyTerminalCompressionResult GhosttyTerminalModeConfig
    GhosttyTerminalScreen GhosttyTerminalWritePtyFn GhosttyWriterFn bool size_t uint16_t
    uint8_t*
"""
_MEMBERS = "".join(f"{name} *member{i};" for i, name in enumerate(_TYPES.split()))
_POINTERS = {
    name: member.type
    for name, (_, member) in zip(
        _TYPES.split(), ffi.typeof(f"struct {{{_MEMBERS}}}").fields, strict=True
    )
}


def _new(ctype: str, value: object = None) -> Any:
    """A pointer to a new C value, which Python frees."""
    return ffi.new(_POINTERS[ctype], value)


@contextmanager
def _owned(ctype: str, new: Any, free: Any, *arguments: Any) -> Iterator[Any]:
    """A pointer to an object of the library's, which is freed on the way out."""
    pointer = _new(ctype)
    check(new(ffi.NULL, pointer, *arguments), f"making a {ctype}")
    try:
        yield pointer
    finally:
        free(pointer[0])


@contextmanager
def _allocated(produce: Any, source: Any) -> Iterator[tuple[Any, int]]:
    """The address and size of bytes that the library allocates, which are freed on the way out."""
    data, size = _new("uint8_t*"), _new("size_t")
    check(produce(source, ffi.NULL, data, size), "describing the terminal")
    try:
        yield data[0], size[0]
    finally:
        lib.ghostty_free(ffi.NULL, data[0], size[0])


def _sized(ctype: str) -> Any:
    """A new struct of the kind that begins with its own size."""
    return _new(ctype, [ffi.sizeof(_POINTERS[ctype].item)])


# Copying


def _clone(handle: Any) -> Any:
    try:
        with _allocated(lib.ghostty_snapshot_encode_alloc, handle) as encoded:
            return _decode(lib.ghostty_snapshot_decoder_decode, *encoded)
    except GhosttyError:
        return None


def _clone_screens(handle: Any) -> Any:
    """The screens are encoded before the scrollback, so stop as soon as they can be decoded."""
    encoded, clone = b"", None

    def take(_: Any, data: Any, size: int) -> bool:
        nonlocal encoded, clone
        if clone is None:
            encoded += ffi.buffer(data, size)
            clone = _decode(lib.ghostty_snapshot_decoder_ready, encoded, len(encoded))
        return clone is None

    callback = ffi.callback(_POINTERS["GhosttyWriterFn"].item, take)
    lib.ghostty_snapshot_encode(handle, {"write": callback, "userdata": ffi.NULL})
    return clone


def _decode(decode: Any, encoded: Any, size: int) -> Any:
    clone = _new("GhosttyTerminal")
    new, free = lib.ghostty_snapshot_decoder_new_buf, lib.ghostty_snapshot_decoder_free
    with _owned("GhosttySnapshotDecoder", new, free, encoded, size) as decoder:
        return None if decode(decoder[0], clone) else clone[0]


# Reading cells

# `ghostty_type_json` publishes this layout.
_CELL_BYTES = 8
_HAS_MARKS = 1  # in a text cell: combining characters follow its code point
_IS_RGB = 1  # in a colour cell: the content is a colour, not an index into the palette
_IS_COLOUR = 2
_CONTENT_SHIFT = 2
_CONTENT = 0xFFFFFF << _CONTENT_SHIFT
_STYLE = 0xFFFF << 26
_WIDTH = 3 << 42
_WIDE = 1 << 42
_WIDE_TAIL = 2 << 42
_HAS_LINK = 1 << 45
_HAS_TEXT = 1 << 63  # ours, in a bit that the library leaves clear
_TEXT_BYTES = bytes(byte for byte in range(256) if not byte & _IS_COLOUR)
_UNLINKED_BYTES = bytes(byte for byte in range(256) if not byte << 40 & _HAS_LINK)

# cffi cannot pass a union by value, so these take a struct of the same layout.
_grid_ref = union_fn(
    "ghostty_terminal_grid_ref", "GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyGridRef*)"
)
ffi.cdef("typedef struct { int tag; size_t row; uint64_t padding; } ConductorScroll;")
_scroll = union_fn("ghostty_terminal_scroll_viewport", "void(*)(GhosttyTerminal, ConductorScroll)")


def _locate(handle: Any, x: int, y: int) -> Any:
    """A reference to a cell in view, good until the terminal next changes."""
    ref = _sized("GhosttyGridRef")
    check(_grid_ref(handle, (lib.GHOSTTY_POINT_TAG_VIEWPORT, (x, y, 0)), ref), "finding a cell")
    return ref


def _cell(handle: Any, x: int, y: int) -> int:
    cell = _new("GhosttyCell")
    lib.ghostty_grid_ref_cell(_locate(handle, x, y), cell)
    return int(cell[0])


@contextmanager
def _viewport(handle: Any) -> Iterator[Callable[[int], list[tuple[bytes, bool]]]]:
    """A function that scrolls to a row, and lists each row then in view: cells, and wrapped."""
    view, row, wrapped = _new("GhosttyCellsView"), _new("GhosttyRow"), _new("bool")
    get = lib.ghostty_render_state_row_get

    def look_at(top: int) -> list[tuple[bytes, bool]]:
        _scroll(handle, (lib.GHOSTTY_SCROLL_VIEWPORT_ROW, top, 0))
        check(lib.ghostty_render_state_update(state[0], handle), "reading the screen")
        lib.ghostty_render_state_get(state[0], lib.GHOSTTY_RENDER_STATE_DATA_ROW_ITERATOR, rows)
        in_view, current = [], rows[0]
        while lib.ghostty_render_state_row_iterator_next(current):
            get(current, lib.GHOSTTY_RENDER_STATE_ROW_DATA_CELLS_RAW, view)
            get(current, lib.GHOSTTY_RENDER_STATE_ROW_DATA_RAW, row)
            lib.ghostty_row_get(row[0], lib.GHOSTTY_ROW_DATA_WRAP_CONTINUATION, wrapped)
            cells = ffi.buffer(view.ptr, view.len * _CELL_BYTES)[:]
            used = len(cells.rstrip(b"\0"))
            in_view.append((cells[: used + -used % _CELL_BYTES], wrapped[0]))
        return in_view

    with (
        _owned(
            "GhosttyRenderState", lib.ghostty_render_state_new, lib.ghostty_render_state_free
        ) as state,
        _owned(
            "GhosttyRenderStateRowIterator",
            lib.ghostty_render_state_row_iterator_new,
            lib.ghostty_render_state_row_iterator_free,
        ) as rows,
    ):
        try:
            yield look_at
        finally:
            _scroll(handle, (lib.GHOSTTY_SCROLL_VIEWPORT_BOTTOM, 0, 0))


def _formats_truly(cells: bytes) -> bool:
    """Whether the library's formatter, which is far faster than `_RowReader`, gets a row right.

    It leaves out links, and gives erased cells the style of the text before them or drops them.
    So look, a byte of every cell at a time, for anything but plain characters side by side.
    """
    lowest, highest = cells[0::_CELL_BYTES], cells[5::_CELL_BYTES]
    if not cells or lowest.translate(None, _TEXT_BYTES) or highest.translate(None, _UNLINKED_BYTES):
        return False
    x = lowest.find(0)
    while x >= 0:  # the rare characters whose lowest byte is 0, the tails of wide ones, and gaps
        if highest[x] != _WIDE_TAIL >> 40 and not any(cells[x * _CELL_BYTES : x * _CELL_BYTES + 3]):
            return False
        x = lowest.find(0, x + 1)
    return True


class _Looks(dict[int, int]):
    """For each cell, the bits that it shares with the other cells of its run."""

    def __missing__(self, cell: int) -> int:
        if cell & _IS_COLOUR:
            look = cell & (_IS_COLOUR | _IS_RGB | _CONTENT)
        elif cell & _CONTENT or cell & _WIDTH == _WIDE_TAIL:
            look = cell & (_STYLE | _HAS_LINK) | _HAS_TEXT
        else:
            look = cell & _STYLE
        self[cell] = look
        return look


class _Glyphs(dict[int, str]):
    """For each cell, its character, followed by NUL if there are combining marks to look up."""

    def __missing__(self, cell: int) -> str:
        code = 0 if cell & _IS_COLOUR else (cell & _CONTENT) >> _CONTENT_SHIFT
        glyph = self[cell] = chr(code) + "\0" * (cell & _HAS_MARKS) if code else ""
        return glyph


class _RowReader:
    """Turns the cells in view into runs. Its tables keep the work for each cell out of Python."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self._ref: Any = None  # to the row being read
        self._look_of = _Looks().__getitem__
        self._glyph_of = _Glyphs().__getitem__
        self._link_buffer, self._size = ffi.new("uint8_t[]", MAX_LINK_BYTES), _new("size_t")
        self._page = None
        self._styles: dict[int, str] = {}

    def runs(self, y: int, cells: Iterable[int], x: int = 0) -> list[Run]:
        """The runs that these cells make, when they start at column x of row y."""
        self._ref = _locate(self._handle, 0, y)
        if self._ref.node != self._page:  # each page of memory numbers its own styles
            self._page, self._styles = self._ref.node, {}
        runs: list[Run] = []
        styles, glyph_of = self._styles, self._glyph_of
        for look, group in groupby(cells, self._look_of):
            glyphs = list(map(glyph_of, group))
            text = "".join(glyphs)
            if (style := styles.get(look)) is None:
                style = styles[look] = self._style(x, look)
            if look & _HAS_LINK or "\0" in text:
                runs += self._cell_by_cell(x, glyphs, style)
            else:
                runs.append((len(glyphs), text, style, ""))
            x += len(glyphs)
        return runs

    def _style(self, x: int, look: int) -> str:
        if look & _IS_COLOUR:
            content = (look & _CONTENT) >> _CONTENT_SHIFT
            if look & _IS_RGB:
                return "48;2;{};{};{}".format(*content.to_bytes(3, "little"))
            return _palette_sgr(40, content & 0xFF)
        if not look & _STYLE:
            return ""
        style = _sized("GhosttyStyle")
        self._ref.x = x
        lib.ghostty_grid_ref_style(self._ref, style)
        return _sgr(style)

    def _cell_by_cell(self, start: int, glyphs: list[str], style: str) -> Iterator[Run]:
        """Look up what a cell's own bits leave out: its combining marks, and where it links."""
        cells = []
        for x, glyph in enumerate(glyphs, start):
            self._ref.x = x
            cells.append((self._link(), self._cluster() if "\0" in glyph else glyph))
        for link, group in groupby(cells, lambda cell: cell[0]):
            linked = [glyph for _, glyph in group]
            yield len(linked), "".join(linked), style, link

    def _link(self) -> str:
        buffer, size = self._link_buffer, self._size
        too_long = lib.ghostty_grid_ref_hyperlink_uri(self._ref, buffer, len(buffer), size)
        return "" if too_long else str(ffi.buffer(buffer, size[0]), "utf-8", "replace")

    def _cluster(self) -> str:
        count = self._size
        lib.ghostty_grid_ref_graphemes(self._ref, ffi.NULL, 0, count)
        codes = ffi.new("uint32_t[]", count[0])
        lib.ghostty_grid_ref_graphemes(self._ref, codes, len(codes), count)
        return "".join(map(chr, codes))


# Styles

_ATTRIBUTES = {
    "bold": "1",
    "faint": "2",
    "italic": "3",
    "blink": "5",
    "inverse": "7",
    "invisible": "8",
    "strikethrough": "9",
    "overline": "53",
}


def _sgr(style: Any) -> str:
    parameters = [code for name, code in _ATTRIBUTES.items() if getattr(style, name)]
    if style.underline:
        parameters.append("4" if style.underline == 1 else f"4:{style.underline}")
    for base, colour in ((30, style.fg_color), (40, style.bg_color), (50, style.underline_color)):
        if colour.tag == lib.GHOSTTY_STYLE_COLOR_PALETTE:
            parameters.append(_palette_sgr(base, colour.value.palette))
        elif colour.tag == lib.GHOSTTY_STYLE_COLOR_RGB:
            rgb = colour.value.rgb
            parameters.append(f"{base + 8};2;{rgb.r};{rgb.g};{rgb.b}")
    return ";".join(parameters)


def _palette_sgr(base: int, index: int) -> str:
    """A palette colour for text (30), its background (40) or its underline (50)."""
    if index >= 16 or base == 50:
        return f"{base + 8};5;{index}"
    return str(base + index if index < 8 else base + 60 + index - 8)
