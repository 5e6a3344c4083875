"""A viewer that joins at any byte ends up the same as xterm.js given the program's whole output."""

import random
import re

import pytest

from tests.support.xterm import RECORDINGS, Stream, Witness, Xterm, read_recording
from tests.support.xterm_scenes import ANSWERED, LINES, SCENES, UNANSWERED

# These programs edit wrapped lines in place, after which the two emulators disagree on whether
# the rows are still one line; DISAGREEMENTS has each case. Everything else must match even here.
WRAP_FLAGS_IN_DISPUTE = {
    "vim": "false",
    "less": "false",
    "resizes": "false",
    "bash-unicode": "true",
}

# Where a late viewer differs from an early one: the output, and the aspects that then differ.
DISAGREEMENTS = {
    "moving rows unwraps them in the emulator": ("\n" + "a" * 21 + "\x1b[H\x1b[M", {"wraps"}),
    "so does editing the first of them": ("a" * 21 + "\x1b[H\x1b[P", {"wraps"}),
    "a line feed unwraps a row in xterm.js": ("a" * 21 + "\x1b[H\n", {"wraps"}),
    "SU keeps the rows it scrolls off": ("a\x1b[S", {"scrollback"}),
    "SD fills its rows with the pen's colour": ("\x1b[41m\x1b[T", {"cells"}),
    "ED as a wrap is pending takes the last character": ("a" * 20 + "\x1b[J", {"cells", "cursor"}),
    "xterm.js gives the pen to the half left of a wide character": ("漢\b\x1b[31mx", {"cells"}),
    "emoji newer than Unicode 11 are wide": ("🫠a", {"cells", "cursor"}),
    "each half of a flag is wide": ("🇩🇪", {"cells", "cursor"}),
    "the line-drawing charset blanks what is not Latin-1": ("\x1b(0─", {"cells"}),
}


@pytest.fixture(scope="module")
def xterm(browser):
    with Xterm.open(browser) as xterm:
        yield xterm


def scene(*events):
    return Stream((20, 6), [e.encode() if isinstance(e, str) else e for e in events])


def length(stream):
    return sum(len(event) for event in stream.events if isinstance(event, bytes))


def aspects(differences):
    return {difference.aspect for difference in differences}


def excused(difference, recording):
    aspect, detail = difference.aspect, difference.detail
    if aspect == "wraps":
        return detail.split()[-1] == WRAP_FLAGS_IN_DISPUTE.get(recording)
    if aspect == "cells":  # the text colour of a cell with no text, left of a wide character
        return recording == "vim" and re.search(
            r'"" width 1 -1 (.*), not "" width 1 \d+ \1$', detail
        )
    # A snapshot never leaves a frame held.
    return aspect == "synchronizedOutputMode" and detail == "false, not true"


def redraws(stream):
    """The offsets between each resize and the end of the program's next write."""
    offset, resized = 0, False
    for event in stream.events:
        if isinstance(event, bytes):
            yield from range(offset, offset + len(event)) if resized else ()
            offset += len(event)
        resized = isinstance(event, tuple)


def check_recording(xterm, path, cuts, seed):
    stream = read_recording(path)
    chosen = random.Random(seed).sample(range(1, length(stream)), cuts)
    # Until the program has redrawn, the two may show different parts of its old screen.
    unsettled = {(offset, "on joining") for offset in redraws(stream)}
    differences = xterm.compare(stream, [0, *chosen, length(stream)])
    settled = [d for d in differences if (d.cut, d.moment) not in unsettled]
    assert [d for d in settled if not excused(d, path.stem)] == []


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.stem)
def test_a_recording_cut_at_random_bytes(xterm, path):
    check_recording(xterm, path, cuts=20, seed=0)


@pytest.mark.full
@pytest.mark.parametrize("seed", range(1, 6))
@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.stem)
def test_a_recording_cut_at_many_more(xterm, path, seed):
    check_recording(xterm, path, cuts=100, seed=seed)


@pytest.mark.parametrize("name", SCENES)
def test_a_scene_cut_at_every_byte(xterm, name):
    stream = scene(SCENES[name])
    assert xterm.compare(stream, range(length(stream) + 1)) == []


def test_a_scrollback_of_many_pages(xterm):
    """Each page of the emulator's memory numbers its styles afresh."""
    lines = (
        f"\x1b[38;5;{n % 251}m{n}\x1b[2C\x1b[7m漢\x1b[m{'-' * (n % 130)}\r\n" for n in range(2000)
    )
    stream = Stream((120, 7), ["".join(lines).encode()])
    assert xterm.compare(stream, [length(stream)]) == []


@pytest.mark.parametrize("size", [(11, 6), (33, 6), (20, 9), (20, 3)])
def test_finished_lines_are_rewrapped_as_in_xterm(xterm, size):
    lines = "".join(f"{n} {'word ' * (n % 7)}{'漢' * (n % 5)}\r\n" for n in range(20))
    stream = scene(lines + "$ ", size, "x")
    assert xterm.compare(stream, [0, length(stream)]) == []


def test_viewers_need_a_snapshot_after_a_resize(xterm):
    """xterm.js does not rewrap the cursor's line, so one left to itself parts from the keeper."""
    stream = scene(LINES + "y" * 30, (11, 6), "x")
    differences = xterm.compare(stream, [0, length(stream)], repaint_on_resize=False)
    assert {d.cut for d in differences if d.aspect == "cursor"} == {length(stream)}


@pytest.mark.parametrize("name", DISAGREEMENTS)
def test_where_the_two_emulators_disagree(xterm, name):
    output, expected = DISAGREEMENTS[name]
    stream = scene(output)
    assert aspects(xterm.compare(stream, [length(stream)])) == expected


def test_shortening_the_alternate_screen_drops_its_top_rows_where_xterm_drops_the_last(xterm):
    stream = scene("\x1b[?1049h" + LINES + "end\x1b[3H", (20, 4), "\x1b[m")
    assert aspects(xterm.compare(stream, [length(stream)])) == {"cells", "cursor"}


def test_a_snapshot_leaves_out_the_saved_cursor_of_an_alternate_screen_that_was_left(xterm):
    before = "\x1b[?1049h\x1b[3;3H\x1b7\x1b[?1049l"
    assert aspects(xterm.compare(scene(before, "\x1b[?1049h"), [len(before)])) == {"savedCursor"}


def test_a_wrapped_row_of_emoji_that_xterm_draws_narrow_stays_a_row(xterm):
    stream = scene("🫠" + "a" * 18 + "bb\r\n" + LINES)
    assert aspects(xterm.compare(stream, [length(stream)])) == {"cells"}


@pytest.mark.parametrize(
    ("part", "damaged", "aspect"),
    [
        (b"line 8", b"line B", "cells"),
        (b"line 0\r\n", b"", "scrollback"),
        (b"48;5;200", b"48;5;201", "cells"),
        (b"\x1b[?1006h", b"", "mouseEncoding"),
        (b"\x1b[?2004h", b"", "bracketedPasteMode"),
        (b" \x1b[19b\r", b"\r\n", "wraps"),
        (b"\x1b[2;5r", b"", "scrollRegion"),
        (b"\x1b[?25h", b"\x1b[?25h\x1b[c", "replies"),
    ],
)
def test_the_comparison_notices_a_damaged_snapshot(xterm, part, damaged, aspect):
    stream = scene(f"{LINES}\x1b[48;5;200m{'x' * 25}\x1b[m\x1b[?1049;1006;2004h\x1b[2;5r")
    cuts = [length(stream)]
    assert xterm.compare(stream, cuts) == []
    found = xterm.compare(stream, cuts, damage=lambda snapshot: snapshot.replace(part, damaged))
    assert aspect in aspects(found)


@pytest.mark.fault(5)
def test_replayed_queries_are_not_answered_by_xterm(xterm):
    output = b"".join([*ANSWERED, *UNANSWERED]) + b"\xc2\x9bc\x1b[\x006n"
    assert len(xterm.replies(output)) > 15

    screen = Witness()
    forwarded = screen.feed(output)
    assert xterm.replies(forwarded + screen.snapshot(scrollback=True)) == []
