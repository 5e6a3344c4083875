"""The sequences that change a terminal's settings, as far as we pass them on.

This is a list of what is allowed, not of what is forbidden: a sequence gets through only if
xterm.js and the emulator both act on it, and it makes no terminal speak. So a query that we have
never heard of reaches no viewer, and the emulator cannot drift from the viewers by knowing more.
"""

import re
from collections.abc import Iterator

from conductor.terminal.ghostty import MAX_LINK_BYTES, Emulator

ALTERNATE_SCREENS = (1049, 1047, 47)
MOUSE_PROTOCOLS = (9, 1000, 1002, 1003)
MOUSE_ENCODINGS = (1006, 1016)
CURSOR_BLINK = 12

ANSI_MODES = frozenset({4, 20})
PRIVATE_MODES = frozenset(
    {1, 6, 7, 25, 45, 66, 1004, 1048, 2004, 2026}
    | {CURSOR_BLINK, *ALTERNATE_SCREENS, *MOUSE_PROTOCOLS, *MOUSE_ENCODINGS}
)

# A viewer carries out a count one step at a time, so a huge one would hang it.
MAX_REPEAT = 999

_ERASE_TO_END = re.compile(rb"\x1b\[0?K")
_MODES = re.compile(rb"\x1b\[(\??)([0-9;]{1,128})([hl])")
_CURSOR_SHAPE = re.compile(rb"\x1b\[[0-6]? q")
_LONG_REPEAT = re.compile(rb"\x1b\[([0-9]{4,16})([ILMSTZb])")
_SELECTIVE_ERASE = re.compile(rb"\x1b\[\?[0-2]?[JK]")
_COLOUR = re.compile(
    rb"#(?:[0-9a-f]{3}){1,4}|rgb:[0-9a-f]{1,4}(?:/[0-9a-f]{1,4}){2}", re.IGNORECASE
)
_PALETTE_INDEX = re.compile(rb"[0-9]|[1-9][0-9]|1[0-9][0-9]|2[0-4][0-9]|25[0-5]")

_CLEAR = b"\x1b[2J"
_FULL_RESET = b"\x1bc"
_SOFT_RESET = b"\x1b[!p"
# What xterm.js does for a soft reset, spelled out. It leaves the cursor at the top left.
_SOFT_RESET_STEPS = (
    b"\x1b[?1;6;45;66;1004;2004;2026l\x1b[?7;25h\x1b[4l\x1b[r\x1b[m"
    b"\x1b(B\x1b)B\x1b*B\x1b+B\x0f\x1b7"
)


class Dialect:
    """Applies sequences to the emulator. Each method returns what to tell the viewers."""

    def __init__(self, emulator: Emulator) -> None:
        self._emulator = emulator
        # A viewer's own cursor and colours stand until the program chooses others. The emulator
        # cannot tell a choice from a default, so the last sequence for each is kept here.
        self._choices: dict[bytes, bytes] = {}

    def choices(self) -> bytes:
        """The sequences that repeat the program's choice of cursor and colours."""
        return b"".join(self._choices.values())

    def draw(self, output: bytes) -> bytes:
        """Text, and the sequences that only draw."""
        if b"\x1b" not in output:
            return self._apply(output)
        # Just after the last column is written, xterm.js has nothing left to erase, while the
        # emulator would take that character back. `grep --color` comes to this on long lines.
        first, *others = _ERASE_TO_END.split(output)
        self._emulator.write(first)
        for after in others:
            self._emulator.write(after if self._emulator.pending_wrap else b"\x1b[K" + after)
        return output

    def control(self, sequence: bytes) -> bytes:
        """Any sequence but an OSC."""
        if match := _MODES.fullmatch(sequence):
            numbers = [int(number) for number in match[2].split(b";") if number]
            change = self._private_mode if match[1] else self._ansi_mode
            return b"".join(change(number, match[3]) for number in numbers)
        if _CURSOR_SHAPE.fullmatch(sequence):
            return self._choose(b"shape", sequence)
        if match := _LONG_REPEAT.fullmatch(sequence):
            return self._apply(b"\x1b[%d%s" % (min(int(match[1]), MAX_REPEAT), match[2]))
        if _SELECTIVE_ERASE.fullmatch(sequence):
            return self._apply(sequence)
        if sequence == b"\x1b[g":  # the emulator clears a tab stop only if the 0 is spelled out
            return self._apply(b"\x1b[0g")
        if sequence == _FULL_RESET:
            self._choices.pop(b"shape", None)
            return self._apply(sequence)
        if sequence == _SOFT_RESET:
            self._choices.pop(b"shape", None)
            x, y, *_ = self._emulator.cursor()
            self._emulator.write(_SOFT_RESET_STEPS + b"\x1b[%d;%dH" % (y + 1, x + 1))
            return sequence
        return b""

    def command(self, number: bytes, body: bytes) -> bytes:
        """An OSC, given as what stands before and after its first semicolon."""
        if number == b"8":
            return self._apply(osc(number, body if len(body) <= MAX_LINK_BYTES else b";"))
        if number == b"52" and re.fullmatch(rb"[cpqs0-7]*;[A-Za-z0-9+/=]*", body):
            return osc(number, body)  # a clipboard write, which is the viewer's to allow
        return b"".join(self._choose(*choice) for choice in _colour_choices(number, body))

    def _ansi_mode(self, number: int, action: bytes) -> bytes:
        return self._apply(b"\x1b[%d%s" % (number, action)) if number in ANSI_MODES else b""

    def _private_mode(self, number: int, action: bytes) -> bytes:
        if number not in PRIVATE_MODES:
            return b""
        sequence = b"\x1b[?%d%s" % (number, action)
        if number == CURSOR_BLINK:
            return self._choose(b"blink", sequence)
        if number in ALTERNATE_SCREENS:
            return self._switch_screens(sequence)
        for rivals in (MOUSE_PROTOCOLS, MOUSE_ENCODINGS):
            if number in rivals:  # only one holds at a time, and resetting any resets it
                for rival in rivals:
                    self._emulator.mark_mode(rival, False)
        return self._apply(sequence)

    def _switch_screens(self, sequence: bytes) -> bytes:
        """The alternate screen is always entered blank, as in xterm.js, whichever mode is used."""
        if sequence.endswith(b"h"):
            return self._apply(sequence + _CLEAR)
        if self._emulator.on_alternate_screen:
            self._emulator.write(_CLEAR)
        for mode in ALTERNATE_SCREENS:
            self._emulator.mark_mode(mode, False)
        return self._apply(sequence)

    def _choose(self, subject: bytes, sequence: bytes) -> bytes:
        self._choices.pop(subject, None)  # so that they are repeated in the order last made
        self._choices[subject] = sequence
        return self._apply(sequence)

    def _apply(self, sequence: bytes) -> bytes:
        self._emulator.write(sequence)
        return sequence


def osc(*fields: bytes) -> bytes:
    return b"\x1b]%s\x1b\\" % b";".join(fields)


def _colour_choices(number: bytes, body: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each colour that an OSC sets or resets, with a sequence that does only that."""
    fields = body.split(b";")
    if number == b"4":
        for index, colour in zip(fields[::2], fields[1::2], strict=False):
            if _PALETTE_INDEX.fullmatch(index) and _COLOUR.fullmatch(colour):
                yield b"palette " + index, osc(number, index, colour)
    elif number == b"104" and not body:
        yield b"palette", osc(number)
    elif number == b"104":
        for index in filter(_PALETTE_INDEX.fullmatch, fields):
            yield b"palette " + index, osc(number, index)
    elif number in (b"10", b"11", b"12"):  # text, background, cursor; further fields set the next
        for which, colour in zip(range(int(number), 13), fields, strict=False):
            if _COLOUR.fullmatch(colour):
                yield b"%d" % which, osc(b"%d" % which, colour)
    elif number in (b"110", b"111", b"112"):
        yield number[1:], osc(number)
