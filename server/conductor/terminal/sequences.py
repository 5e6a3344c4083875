"""Cuts a program's output into stretches that only draw, and sequences that need a decision.

What comes out is valid UTF-8 and never ends inside a character or a sequence, wherever the reads
were cut. So a sequence can be taken out without its neighbours joining up into a new one, and a
snapshot taken between any two reads has no half-read sequence to carry.
"""

import codecs
import re
from collections.abc import Iterator

# A longer sequence is dropped whole. Only images and very large clipboard writes come near it.
MAX_SEQUENCE_BYTES = 128 * 1024

# An ESC that does not begin one of the common sequences which only draw. Those are skipped here,
# at the speed of the regular expression engine.
_NOTABLE = re.compile(
    rb"""\x1b(?!
        \[ (?: [0-9;:]{0,128}+ m                 # style
             | [0-9;]{0,16}+ [@A-HPX`adefr]      # move, edit a row, set the scroll region
             | [0-9]{0,3}+ [ILMSTZb]             # the same, at a cost that grows with the count
             | [0-3]?+ [JK] | [03] g             # erase, clear tab stops
             | \? (?: 7 | 25 | 2026 ) [hl]       # autowrap, show the cursor, hold a frame
             | [su] )                            # save and restore the cursor
      | [78DEHM=>no] | [()*+][0AB] | \#8         # the same again, line feeds, keypad, charsets
    )""",
    re.VERBOSE,
)

# Any sequence, as far as it goes. `end` is missing if it was cut short or has not finished yet.
_CONTROL_SEQUENCE = re.compile(rb"\x1b\[[\x00-\x17\x19\x1c-\x3f\x7f]*+(?P<end>[@-~])?")
_COMMAND = re.compile(rb"\x1b\][^\x07\x18\x1a\x1b]*+(?P<end>\x07|\x1b\\|(?=\x1b))?")
_STRING = re.compile(rb"\x1b.[^\x18\x1a\x1b]*+(?P<end>\x1b\\|(?=\x1b))?")
_ESCAPE = re.compile(rb"\x1b[ -/]*+(?P<end>[0-~])?")
_GRAMMARS = {b"[": _CONTROL_SEQUENCE, b"]": _COMMAND} | dict.fromkeys(
    (b"P", b"X", b"^", b"_"), _STRING
)

_C1_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")
_CONTROLS = bytes([*range(0x1B), *range(0x1C, 0x20), 0x7F])
_NOT_CONTROLS = bytes(set(range(256)) - set(_CONTROLS))
_ENQ = b"\x05"
_ESC = b"\x1b"
_TERMINATOR = b"\x1b\\"


class Splitter:
    def __init__(self) -> None:
        self._partial_character = b""
        self._partial_sequence = b""
        self._overlong = False  # the partial sequence has passed the limit, and will be dropped

    def split(self, data: bytes) -> Iterator[tuple[bytes, bytes]]:
        """Yield each stretch that only draws, and the sequence after it. Either may be empty."""
        data = self._partial_sequence + self._clean(data)
        self._partial_sequence = b""
        start = 0
        while (at := self._next_notable(data, start)) >= 0:
            grammar = _GRAMMARS.get(data[at + 1 : at + 2], _ESCAPE)
            match = grammar.match(data, at)
            assert match, "each grammar matches its own introducer"
            drawing, sequence, start = data[start:at], match[0], match.end()
            if grammar is _CONTROL_SEQUENCE:  # a line feed or the like acts even in the middle
                drawing += sequence.translate(None, _NOT_CONTROLS)
                sequence = sequence.translate(None, _CONTROLS)
            elif match["end"] == b"":  # any ESC ends a string, without waiting for the backslash
                sequence += _TERMINATOR
            if match["end"] is None and start == len(data):
                self._hold(sequence)
                yield drawing, b""
                return
            spoilt = match["end"] is None or self._overlong or len(sequence) > MAX_SEQUENCE_BYTES
            self._overlong = False
            if spoilt:
                yield drawing, b""
            elif _NOTABLE.match(sequence):
                yield drawing, sequence
            else:
                yield drawing + sequence, b""
        yield data[start:], b""

    def _next_notable(self, data: bytes, start: int) -> int:
        at = data.find(_ESC, start)  # many times faster over plain text than the pattern is
        if at < 0 or self._overlong:
            return at
        match = _NOTABLE.search(data, at)
        return match.start() if match else -1

    def _clean(self, data: bytes) -> bytes:
        """Mend the UTF-8, and drop the single characters that are, or can begin, a query."""
        if self._partial_character or not data.isascii():
            data = self._partial_character + data
            text, used = codecs.utf_8_decode(data, "replace", False)
            self._partial_character = data[used:]
            data = _C1_CONTROL.sub(b"", text.encode())
        return data.replace(_ENQ, b"")

    def _hold(self, sequence: bytes) -> None:
        if len(sequence) > MAX_SEQUENCE_BYTES:  # its introducer is enough to find where it ends
            sequence, self._overlong = sequence[:2], True
        self._partial_sequence = sequence
