"""Describes an emulator's state as the output that would bring another terminal to it."""

import re
from collections.abc import Iterable, Iterator

from conductor.terminal.dialect import MOUSE_ENCODINGS, MOUSE_PROTOCOLS
from conductor.terminal.ghostty import Emulator, Row

_ORIGIN = 6
_AUTOWRAP = 7
_INSERT = 4
_NEWLINE = 20
_CURSOR_VISIBLE = 25
_KEEP_ALTERNATE = 47  # switches screens, and neither clears one nor touches the saved cursor

# Synchronized output (2026) is left out: a frame that was never finished would hide the snapshot.
_OFF_AFTER_RESET = (1, 45, 66, 2004, *MOUSE_PROTOCOLS, *MOUSE_ENCODINGS)

_PLAIN_PEN = "\x1b[m"
_END_LINK = "\x1b]8;;\x1b\\"
_PLAIN_CHARSETS = "\x1b(B\x1b)B\x1b*B\x1b+B\x0f"
# Undoes whatever restoring a cursor can change, so that painting may go on.
_NEUTRAL = f"\x1b[?{_ORIGIN}l{_PLAIN_PEN}{_PLAIN_CHARSETS}"


def repaint(live: Emulator, *, scrollback: bool) -> bytes:
    """What to write to a terminal of the same size that has just been reset."""
    screen = _paint(live.read_rows(scrollback=scrollback), live.cols)
    region, cursor = live.sequence_for("scrolling_region"), _cursor(live)
    tabs = _tab_stops(live)

    # The saved cursor and the screen underneath can be seen only by going to them.
    with live.copy(scrollback=scrollback and live.on_alternate_screen) as copy:
        if copy:
            under, saved = _explore(copy, scrollback=scrollback)
        else:
            under, saved = _explore_in_place(live, scrollback=scrollback)

    parts = [tabs, under, tabs if under else "", screen, saved, _NEUTRAL, region, cursor]
    return "".join([*parts, _modes(live), _last_character(live)]).encode()


def _explore(emulator: Emulator, *, scrollback: bool) -> tuple[str, str]:
    """Describe the screen under an alternate one, and the saved cursor. This moves the cursor."""
    saved = _saved_cursor(emulator)
    if not emulator.on_alternate_screen:
        return "", saved
    entered_by = next((mode for mode in (1049, 1047) if emulator.mode(mode)), _KEEP_ALTERNATE)
    emulator.write(b"\x1b[?%dl" % _KEEP_ALTERNATE)
    primary = _paint(emulator.read_rows(scrollback=scrollback), emulator.cols)
    return f"{primary}{_saved_cursor(emulator)}\x1b[?{entered_by}h{_NEUTRAL}\x1b[2J\x1b[H", saved


def _explore_in_place(live: Emulator, *, scrollback: bool) -> tuple[str, str]:
    """Explore an emulator that cannot be copied, and put back what that changes."""
    alternate, marked = live.on_alternate_screen, live.mode(_KEEP_ALTERNATE)
    insert, autowrap = live.mode(_INSERT, ansi=True), live.mode(_AUTOWRAP)
    cursor = _cursor(live)
    try:
        return _explore(live, scrollback=scrollback)
    finally:
        way_back = _set(_KEEP_ALTERNATE, True) if alternate else ""
        way_back += _NEUTRAL + _END_LINK + _set(_INSERT, False, "") + _set(_AUTOWRAP, True)
        way_back += cursor + _set(_INSERT, insert, "") + _set(_AUTOWRAP, autowrap)
        live.write(way_back.encode())
        live.mark_mode(_KEEP_ALTERNATE, marked)


# Cells


def _paint(rows: Iterable[Row], cols: int) -> str:
    """Print rows one under another, so that those which do not fit scroll into the scrollback."""
    lines = []
    above: Row | None = None
    for row in rows:
        continues = above is not None and above.wraps
        if above is not None:
            lines.append(_wrap(above, row, cols) if continues else "\r\n")
        lines.append("".join(_paint_row(row, cols, erase=continues)))
        above = row
    return "".join(lines)


def _paint_row(row: Row, cols: int, *, erase: bool) -> Iterator[str]:
    """Paint from the first column with a plain pen, and end with one."""
    pen = ""
    for width, text, style, link in row.runs:
        if style != pen:
            yield f"\x1b[0;{style}m" if style else _PLAIN_PEN
            pen = style
        if link:
            yield _linked(text, link)
        elif text:
            yield text
        elif style or erase:
            yield f"\x1b[{width}X\x1b[{width}C"
        else:
            yield f"\x1b[{width}C"
    if pen:
        yield _PLAIN_PEN


def _wrap(above: Row, below: Row, cols: int) -> str:
    """Go to the start of the next row by running off the end of this one.

    That is the only way to mark the two as one line. It takes a character in the last column and
    one after it; spaces stand in, and are erased again.
    """
    full = sum(width for width, *_ in above.runs) == cols and above.runs[-1][1]
    if full:
        return " \r\x1b[X"
    style = above.runs[-1][2] if sum(width for width, *_ in above.runs) == cols else ""
    last_column = f"\x1b[{cols}G"
    return f"{last_column}  \r\x1b[X\x1b[A{last_column}\x1b[{style}m\x1b[X{_PLAIN_PEN}\x1b[B\r"


def _linked(text: str, link: str) -> str:
    return f"\x1b]8;;{link}\x1b\\{text}{_END_LINK}" if link else text


# Cursors and modes


def _cursor(emulator: Emulator, *, in_region: bool = True) -> str:
    """Place the cursor and take up its pen, starting from a neutral one with autowrap on."""
    x, y, pending_wrap, pen = emulator.cursor()
    origin = emulator.mode(_ORIGIN)
    row = y - (_region_top(emulator) if origin and in_region else 0)
    place = f"\x1b[{max(row, 0) + 1};{x + 1}H"
    if pending_wrap:  # only printing the last character again brings that about
        start, (_, text, style, link) = emulator.character_at(x, y)
        if text:
            place = f"\x1b[{max(row, 0) + 1};{start + 1}H\x1b[{style}m{_linked(text, link)}"
    link, charsets = emulator.sequence_for("hyperlink"), emulator.sequence_for("charsets")
    return f"{_set(_ORIGIN, True) if origin else ''}{place}\x1b[0;{pen}m{link}{charsets}"


def _saved_cursor(emulator: Emulator) -> str:
    emulator.write(f"{_END_LINK}\x1b8".encode())
    return _cursor(emulator, in_region=False) + "\x1b7"


def _last_character(live: Emulator) -> str:
    """Print the character before the cursor again, if the present pen could have just done so.

    The output that follows may add an accent to it or repeat it, and xterm.js does either only
    straight after printing.
    """
    x, y, pending_wrap, pen = live.cursor()
    end = x + pending_wrap
    if not end or live.mode(_INSERT, ansi=True):
        return ""
    start, (width, text, style, link) = live.character_at(end - 1, y)
    pen_link = live.sequence_for("hyperlink").removesuffix("\x1b\\").split(";", 2)[-1]
    if not text or (style, link) != (pen, pen_link) or start + width != end:
        return ""
    if text.isascii() and live.sequence_for("charsets"):  # it might be drawn as a line
        return ""
    return f"\r\x1b[{start}C{text}" if start else f"\r{text}"


def _modes(live: Emulator) -> str:
    changed = [_set(mode, True) for mode in _OFF_AFTER_RESET if live.mode(mode)]
    # These are stated either way, since a reset of xterm.js leaves some of them as they were.
    private = [_set(mode, live.mode(mode)) for mode in (_AUTOWRAP, _CURSOR_VISIBLE)]
    ansi = [_set(mode, live.mode(mode, ansi=True), "") for mode in (_INSERT, _NEWLINE)]
    return "".join(changed + private + ansi)


def _tab_stops(live: Emulator) -> str:
    stops = live.sequence_for("tabstops")
    columns = [int(column) - 1 for column in re.findall(r"(\d+)G", stops)]
    return "" if columns == list(range(8, live.cols, 8)) else stops


def _region_top(emulator: Emulator) -> int:
    top = re.search(r"\d+", emulator.sequence_for("scrolling_region"))
    return int(top[0]) - 1 if top else 0


def _set(mode: int, on: bool, prefix: str = "?") -> str:
    return f"\x1b[{prefix}{mode}{'h' if on else 'l'}"
