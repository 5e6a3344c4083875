"""Answers to the questions that a program asks of its terminal.

The answers describe what a viewer can do, which is what xterm.js can, and not what the emulator
could. A question about something it lacks, such as the kitty keyboard or graphics protocols, gets
no answer: programs follow those with DA1, and take the silence before its reply as a no.
"""

import re
from collections.abc import Callable

from conductor.terminal.dialect import ANSI_MODES, PRIVATE_MODES
from conductor.terminal.ghostty import CELL_HEIGHT_PIXELS, CELL_WIDTH_PIXELS, Emulator

_CAPABILITIES = {b"TN": b"xterm-256color", b"Co": b"256", b"colors": b"256", b"RGB": b"8"}

_Answer = Callable[[Emulator, re.Match[bytes]], bytes]


def answer(emulator: Emulator, sequence: bytes) -> bytes:
    """The reply to a whole sequence; empty if it is no question, or one that we leave open."""
    if not _ANY_QUERY.fullmatch(sequence, 1):
        return b""
    for pattern, reply in _ANSWERS:
        if match := pattern.fullmatch(sequence, 1):
            return match.expand(reply) if isinstance(reply, bytes) else reply(emulator, match)
    return b""


def _position(emulator: Emulator, query: re.Match[bytes]) -> bytes:
    return emulator.ask(b"\x1b[6n").replace(b"[", b"[" + query[1])


def _mode(emulator: Emulator, query: re.Match[bytes]) -> bytes:
    private, number = query[1], int(query[2])
    state = 0  # not recognised
    if number in (PRIVATE_MODES if private else ANSI_MODES):
        state = 1 if emulator.mode(number, ansi=not private) else 2
    return b"\x1b[%s%d;%d$y" % (private, number, state)


def _size(emulator: Emulator, query: re.Match[bytes]) -> bytes:
    cells = emulator.rows, emulator.cols
    pixels = emulator.rows * CELL_HEIGHT_PIXELS, emulator.cols * CELL_WIDTH_PIXELS
    cell = CELL_HEIGHT_PIXELS, CELL_WIDTH_PIXELS
    asked = int(query[1])
    height, width = {14: pixels, 15: pixels, 16: cell, 18: cells, 19: cells}[asked]
    return b"\x1b[%d;%d;%dt" % (asked - 10, height, width)


def _setting(emulator: Emulator, query: re.Match[bytes]) -> bytes:
    return emulator.ask(b"\x1bP$q%s\x1b\\" % query[1])


def _colours(emulator: Emulator, query: re.Match[bytes]) -> bytes:
    """One command may set some colours and ask for others. This sees only to the asking."""
    fields = query[2].split(b";")
    if query[1] == b"4":
        named = [
            (b"4;" + index, value) for index, value in zip(fields[::2], fields[1::2], strict=False)
        ]
    else:  # text, background, cursor: each further field is about the next
        named = list(zip((b"10", b"11", b"12")[int(query[1]) - 10 :], fields, strict=False))
    asked = (name for name, value in named if value == b"?")
    return b"".join(emulator.ask(b"\x1b]%s;?%s" % (name, query[3])) for name in asked)


def _capabilities(_: Emulator, query: re.Match[bytes]) -> bytes:
    replies = []
    for name in query[1].split(b";"):
        value = _CAPABILITIES.get(bytes.fromhex(name.decode()))
        found = b"1+r%s=%s" % (name, value.hex().upper().encode()) if value else b"0+r" + name
        replies.append(b"\x1bP%s\x1b\\" % found)
    return b"".join(replies)


_END = rb"(\x07|\x1b\\)"
_HEX = rb"(?:[0-9A-Fa-f]{2})++"

# Each query without its ESC, and its reply: a template, or a function that works it out.
_TABLE: dict[bytes, bytes | _Answer] = {
    rb"\[0?c|Z": b"\x1b[?62;22c",  # DA1 and DECID: a VT220 with colour
    rb"\[>0?c": b"\x1b[>0;276;0c",  # DA2, as xterm.js gives it
    rb"\[=0?c": b"\x1bP!|00000000\x1b\\\\",  # DA3
    rb"\[>0?q": b"\x1bP>|Conductor\x1b\\\\",  # XTVERSION
    rb"\[5n": b"\x1b[0n",  # DSR: all is well
    rb"\[(\??)6n": _position,  # CPR and DECXCPR
    rb"\[\?996n": b"\x1b[?997;1n",  # the colour scheme is dark
    rb"\[(\??)([0-9]{1,9})\$p": _mode,  # DECRQM
    rb"\[11t": b"\x1b[1t",  # the window is not minimised
    rb"\[13(?:;[02])?t": b"\x1b[3;0;0t",  # and is at the origin
    rb"\[(1[45689])(?:;[02])?t": _size,
    # Titles are reported empty, or a program's output could type itself into the next program.
    rb"\[20t": b"\x1b]L\x1b\\\\",
    rb"\[21t": b"\x1b]l\x1b\\\\",
    rb"P\$q(m|r| q)\x1b\\": _setting,  # DECRQSS: the pen, the scroll region, the cursor's shape
    rb"P\$q[^\x1b]*+\x1b\\": b"\x1bP0$r\x1b\\\\",
    rb"P\+q(%s(?:;%s)*+)\x1b\\" % (_HEX, _HEX): _capabilities,  # XTGETTCAP
    rb"\](4|1[012]);([^\x07\x1b]*+)" + _END: _colours,
    rb"\]52;([cpqs0-7]{0,12});\?" + _END: b"\x1b]52;\\1;\\2",  # the clipboard reads as empty
    rb"\]7501;\?[^\x07\x1b]*+" + _END: b"\x1b]7501;?\\1",  # program status is understood
}
_ANSWERS = [(re.compile(query), reply) for query, reply in _TABLE.items()]
_ANY_QUERY = re.compile(b"|".join(_TABLE))  # most sequences are not, and this says so in one step
