"""Describes an emulator's state as the output that would bring another terminal to it."""

import re
from collections.abc import Iterator

from conductor.terminal.dialect import ALTERNATE_SCREENS, MOUSE_ENCODINGS, MOUSE_PROTOCOLS
from conductor.terminal.ghostty import AUTOWRAP, ORIGIN, Emulator, Row

_INSERT = 4
_NEWLINE = 20
_CURSOR_VISIBLE = 25
_SWITCH_SCREENS = 47  # neither clears a screen nor touches its saved cursor

# Synchronized output (2026) is left out: a frame that was never finished would hide the snapshot.
_OFF_AFTER_RESET = (1, 45, 66, 1004, 2004, *MOUSE_PROTOCOLS, *MOUSE_ENCODINGS)

_END_LINK = "\x1b]8;;\x1b\\"
_PLAIN_CHARSETS = "\x1b(B\x1b)B\x1b*B\x1b+B\x0f"
# Undoes whatever restoring a cursor can change, so that painting may go on.
_NEUTRAL = f"\x1b[?{ORIGIN}l\x1b[m{_PLAIN_CHARSETS}"


def repaint(live: Emulator, *, scrollback: bool) -> Iterator[str]:
    """What to write to a terminal of the same size that has just been reset."""
    tab_stops = _tab_stops(live)
    yield tab_stops

    # A saved cursor and the screen under an alternate one can be seen only by going to them, and
    # scrolling back leaves a mark that alters the next resize. So all that is done on a copy.
    with live.copy(scrollback=scrollback) as copy:
        saved_cursor = _saved_cursor(copy) if copy else ""
        if live.on_alternate_screen:
            if copy:
                copy.write(_set(_SWITCH_SCREENS, False).encode())
                yield from _paint(copy, scrollback)
                yield _saved_cursor(copy)
            yield _enter_alternate_screen(live) + tab_stops  # xterm.js has a set for each screen
            yield from _paint(live, scrollback=False)
        else:
            yield from _paint(copy or live, scrollback)
    yield saved_cursor + _NEUTRAL

    set_region = live.sequence_for("scrolling_region")
    top, bottom = map(int, re.findall(r"\d+", set_region) or (1, live.rows))
    reach = range(top - 1, bottom) if live.mode(ORIGIN) else range(live.rows)
    yield set_region + _cursor(live, reach) + _modes(live) + _last_character(live, reach)


def _enter_alternate_screen(live: Emulator) -> str:
    mode = next(filter(live.mode, ALTERNATE_SCREENS), _SWITCH_SCREENS)
    return f"{_set(mode, True)}{_NEUTRAL}\x1b[2J\x1b[H"


# Cells


def _paint(emulator: Emulator, scrollback: bool) -> Iterator[str]:
    """Print rows one under another, so that those which do not fit scroll into the scrollback."""
    above: Row | None = None
    for row in emulator.read_rows(scrollback=scrollback):
        if above:
            yield _wrap(above, emulator.cols) if row.wrapped and emulator.cols > 1 else "\r\n"
        yield "".join(_paint_row(row))
        above = row


def _paint_row(row: Row) -> Iterator[str]:
    """Paint a blank row from its first column. The pen is plain before and after."""
    pen = ""
    for width, text, style, link in row.runs:
        if style != pen:
            yield _pen(style)
            pen = style
        if text:
            yield _linked(text, link)
        else:
            yield f"\x1b[{width}X\x1b[{width}C" if style else f"\x1b[{width}C"
    if pen:
        yield _pen("")


def _wrap(row: Row, cols: int) -> str:
    """Go to the next row by running off the end of this one, which marks the two as one line.

    Spaces do the running, and are erased again: a whole row of them, in case the viewer draws some
    emoji narrower than we do. If the last column is empty it is one wide space, which does not fit
    there and so leaves it empty.
    """
    reaches_end = sum(run[0] for run in row.runs) == cols
    _, text, style, _ = row.runs[-1] if reaches_end else (0, "", "", "")
    if text:
        return f" \x1b[{cols - 1}b\r\x1b[{cols}X"
    return f"\x1b[{cols}G{_pen(style)}\N{IDEOGRAPHIC SPACE}{_pen('')}\r\x1b[{cols}X"


def _pen(style: str) -> str:
    return f"\x1b[0;{style}m" if style else "\x1b[m"


def _linked(text: str, link: str) -> str:
    return f"\x1b]8;;{link}\x1b\\{text}{_END_LINK}" if link else text


# Cursors and modes


def _cursor(emulator: Emulator, reach: range) -> str:
    """Place the cursor and take up its pen, starting from a neutral one with autowrap on.

    `reach` is the rows that the cursor can be sent to: in origin mode, only the scroll region.
    """
    x, y, pending_wrap, pen = emulator.cursor()
    place = _move(x, y - reach.start)
    if pending_wrap and y in reach:  # only printing the last character again brings that about
        start, (_, text, style, link) = emulator.character_at(x, y)
        if text:
            place = _move(start, y - reach.start) + _pen(style) + _linked(text, link)
    origin, link = _set(ORIGIN, emulator.mode(ORIGIN)), emulator.sequence_for("hyperlink")
    return origin + place + _pen(pen) + link + _charsets(emulator)


def _saved_cursor(copy: Emulator) -> str:
    copy.write(f"{_END_LINK}\x1b8".encode())
    return _cursor(copy, range(copy.rows)) + "\x1b7"


def _last_character(live: Emulator, reach: range) -> str:
    """Print the character before the cursor again, if that would change nothing.

    The output that follows may add an accent to it or repeat it, and xterm.js does either only
    straight after printing.
    """
    x, y, pending_wrap, pen = live.cursor()
    end = x + pending_wrap
    prints_plainly = live.mode(AUTOWRAP) and not (live.mode(_INSERT, ansi=True) or _charsets(live))
    if not (end and y in reach and prints_plainly):
        return ""
    start, (width, text, style, link) = live.character_at(end - 1, y)
    pen_link = live.sequence_for("hyperlink").removesuffix("\x1b\\").split(";", 2)[-1]
    if not text or (style, link) != (pen, pen_link) or start + width != end:
        return ""
    return _move(start, y - reach.start) + text


def _modes(live: Emulator) -> str:
    changed = [_set(mode, True) for mode in _OFF_AFTER_RESET if live.mode(mode)]
    # These are stated either way, since a reset of xterm.js leaves some of them as they were.
    private = [_set(mode, live.mode(mode)) for mode in (AUTOWRAP, _CURSOR_VISIBLE)]
    ansi = [_set(mode, live.mode(mode, ansi=True), "") for mode in (_INSERT, _NEWLINE)]
    return "".join(changed + private + ansi)


def _charsets(emulator: Emulator) -> str:
    """Those that differ from plain ASCII, and the shift between them."""
    return re.sub(r"\x1b[()*+]B", "", emulator.sequence_for("charsets"))


def _tab_stops(live: Emulator) -> str:
    stops = live.sequence_for("tabstops")
    columns = [int(column) - 1 for column in re.findall(r"(\d+)G", stops)]
    return "" if columns == list(range(8, live.cols, 8)) else stops


def _move(x: int, y: int) -> str:
    return f"\x1b[{max(y, 0) + 1};{x + 1}H"


def _set(mode: int, on: bool, prefix: str = "?") -> str:
    return f"\x1b[{prefix}{mode}{'h' if on else 'l'}"
