"""Reading a terminal's cells, with their styles and links."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from conductor.terminal.ghostty.bindings import check, ffi, function_as, lib
from conductor.terminal.ghostty.memory import new_value, owned, sized

# Text with a longer link is shown without it. A snapshot repeats a link for each row that has it.
MAX_LINK_BYTES = 2000

# Neighbouring cells that look alike, as (columns, text, SGR parameters, link). Erased cells have
# no text. A row without gaps or links comes as one plain run, whose text sets and resets its own
# styles. This is a bare tuple because a full scrollback has thousands.
Run = tuple[int, str, str, str]


# `ghostty_type_json` publishes this layout.
CELL_BYTES = 8
_HAS_MARKS = 1  # in a text cell: combining characters follow its code point
_IS_RGB = 1  # in a colour cell: the content is a colour, not an index into the palette
_IS_COLOUR = 2
_CONTENT_SHIFT = 2
_CONTENT = 0xFFFFFF << _CONTENT_SHIFT
_STYLE = 0xFFFF << 26
WIDTH = 3 << 42
WIDE = 1 << 42
WIDE_TAIL = 2 << 42
_HAS_LINK = 1 << 45
_HAS_TEXT = 1 << 63  # ours, in a bit that the library leaves clear
_TEXT_BYTES = bytes(byte for byte in range(256) if not byte & _IS_COLOUR)
_UNLINKED_BYTES = bytes(byte for byte in range(256) if not byte << 40 & _HAS_LINK)

# cffi cannot pass a union by value, so these take a struct of the same layout.
_grid_ref = function_as(
    "ghostty_terminal_grid_ref", "GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyGridRef*)"
)
_scroll = function_as(
    "ghostty_terminal_scroll_viewport", "void(*)(GhosttyTerminal, ConductorScroll)"
)


def locate(handle: Any, x: int, y: int) -> Any:
    """A reference to a cell in view, good until the terminal next changes."""
    ref = sized("GhosttyGridRef")
    check(_grid_ref(handle, (lib.GHOSTTY_POINT_TAG_VIEWPORT, (x, y, 0)), ref), "finding a cell")
    return ref


def cell_at(handle: Any, x: int, y: int) -> int:
    cell = new_value("GhosttyCell")
    lib.ghostty_grid_ref_cell(locate(handle, x, y), cell)
    return int(cell[0])


@contextmanager
def viewport(handle: Any) -> Iterator[Callable[[int], list[tuple[bytes, bool]]]]:
    """A function that scrolls to a row, and lists each row then in view: cells, and wrapped."""
    view, row, wrapped = new_value("GhosttyCellsView"), new_value("GhosttyRow"), new_value("bool")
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
            cells = ffi.buffer(view.ptr, view.len * CELL_BYTES)[:]
            used = len(cells.rstrip(b"\0"))
            in_view.append((cells[: used + -used % CELL_BYTES], wrapped[0]))
        return in_view

    with (
        owned(
            "GhosttyRenderState", lib.ghostty_render_state_new, lib.ghostty_render_state_free
        ) as state,
        owned(
            "GhosttyRenderStateRowIterator",
            lib.ghostty_render_state_row_iterator_new,
            lib.ghostty_render_state_row_iterator_free,
        ) as rows,
    ):
        try:
            yield look_at
        finally:
            _scroll(handle, (lib.GHOSTTY_SCROLL_VIEWPORT_BOTTOM, 0, 0))


def formats_truly(cells: bytes) -> bool:
    """Whether the library's formatter, which is far faster than `RowReader`, gets a row right.

    It leaves out links, and gives erased cells the style of the text before them or drops them.
    So look, a byte of every cell at a time, for anything but plain characters side by side.
    """
    lowest, highest = cells[0::CELL_BYTES], cells[5::CELL_BYTES]
    if not cells or lowest.translate(None, _TEXT_BYTES) or highest.translate(None, _UNLINKED_BYTES):
        return False
    x = lowest.find(0)
    while x >= 0:  # the rare characters whose lowest byte is 0, the tails of wide ones, and gaps
        if highest[x] != WIDE_TAIL >> 40 and not any(cells[x * CELL_BYTES : x * CELL_BYTES + 3]):
            return False
        x = lowest.find(0, x + 1)
    return True


class _Looks(dict[int, int]):
    """For each cell, the bits that it shares with the other cells of its run."""

    def __missing__(self, cell: int) -> int:
        if cell & _IS_COLOUR:
            look = cell & (_IS_COLOUR | _IS_RGB | _CONTENT)
        elif cell & _CONTENT or cell & WIDTH == WIDE_TAIL:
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


class RowReader:
    """Turns the cells in view into runs. Its tables keep the work for each cell out of Python."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self._ref: Any = None  # to the row being read
        self._look_of = _Looks().__getitem__
        self._glyph_of = _Glyphs().__getitem__
        self._link_buffer, self._size = ffi.new("uint8_t[]", MAX_LINK_BYTES), new_value("size_t")
        self._page = None
        self._styles: dict[int, str] = {}

    def runs(self, y: int, cells: Iterable[int], x: int = 0) -> list[Run]:
        """The runs that these cells make, when they start at column x of row y."""
        self._ref = locate(self._handle, 0, y)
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
        style = sized("GhosttyStyle")
        self._ref.x = x
        lib.ghostty_grid_ref_style(self._ref, style)
        return sgr(style)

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


def sgr(style: Any) -> str:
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
