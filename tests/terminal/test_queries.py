import random
import re
from itertools import groupby, pairwise

import pytest

from conductor.terminal.sequences import MAX_SEQUENCE_BYTES
from tests.support.xterm import Witness
from tests.support.xterm_scenes import ANSWERED, SCENES, UNANSWERED

DA1, DA1_REPLY = b"\x1b[c", b"\x1b[?62;22c"


def play(chunks):
    """Everything that comes of some reads. Bells in a row may be counted as one."""
    screen = Witness()
    forwarded = b"".join(map(screen.feed, chunks))
    events = [event for event, _ in groupby(screen.events)]
    return forwarded, screen.replies, events, screen.snapshot(scrollback=True)


def cut(data, offsets):
    return [data[start:end] for start, end in pairwise([0, *sorted(offsets), len(data)])]


@pytest.mark.parametrize("query", ANSWERED)
def test_a_query_never_goes_unanswered_wherever_it_is_cut(query):
    for offset in range(len(query)):
        forwarded, replies, *_ = play(cut(query + b"after", [offset]))
        assert (forwarded, replies) == (b"after", [ANSWERED[query]])


@pytest.mark.parametrize("query", UNANSWERED)
def test_nothing_is_promised_or_forwarded_that_xterm_lacks(query):
    for offset in range(len(query)):
        forwarded, replies, *_ = play(cut(b"a" + query + b"b", [offset + 1]))
        assert (forwarded, replies) == (b"ab", [])


def test_the_status_query_is_answered_before_a_da1_that_follows_it():
    _, replies, *_ = play([b"\x1b[>0q\x1b[?u\x1b]7501;?\x1b\\" + DA1])
    assert replies == [b"\x1bP>|Conductor\x1b\\", b"\x1b]7501;?\x1b\\", DA1_REPLY]


def test_an_answer_describes_the_moment_at_which_it_was_asked():
    _, replies, *_ = play([b"ab\x1b[6n\r\n\x1b[6n\x1b[?2004h\x1b[?2004$p\x1b[?2004l"])
    assert replies == [b"\x1b[1;3R", b"\x1b[2;1R", b"\x1b[?2004;1$y"]


def test_sizes_follow_a_resize_and_nothing_is_reported_unasked():
    screen = Witness()
    screen.feed(b"\x1b[?2048;2031h")
    screen.resize(100, 30)
    screen.feed(b"\x1b[18t")
    assert screen.replies == [b"\x1b[8;30;100t"]


def test_a_title_is_never_typed_back():
    _, replies, *_ = play([b"\x1b]2;rm -rf .\x07\x1b[21t"])
    assert replies == [b"\x1b]l\x1b\\"]


def test_modes_that_make_a_terminal_speak_are_taken_out_from_among_others():
    forwarded, *_ = play([b"\x1b[?2048;2004;2031;1h"])
    assert forwarded == b"\x1b[?2004h\x1b[?1h"


def test_a_command_that_both_sets_and_asks_does_each():
    forwarded, replies, *_ = play([b"\x1b]4;1;#102030;1;?\x07\x1b]10;?;#000000\x07"])
    assert forwarded == b"\x1b]4;1;#102030\x1b\\\x1b]11;#000000\x1b\\"
    assert replies == [b"\x1b]4;1;rgb:1010/2020/3030\x07", b"\x1b]10;rgb:d7d7/dada/e0e0\x07"]


@pytest.mark.parametrize(
    ("output", "forwarded", "replies"),
    [
        (b"\x1b[\nc", b"\n", 1),  # a control character in the middle
        (b"\x1b[\x1b[cc", b"c", 1),  # what is left on either side would make another query
        (b"\x1b\x05[c", b"", 1),
        (b"\xc2\x9bc", b"c", 0),  # CSI as one character
        (b"\x1b]0;t\x1b[c", b"\x1b]2;t\x1b\\", 1),  # an unterminated string
    ],
)
def test_a_query_in_disguise_reaches_no_viewer(output, forwarded, replies):
    assert play([output])[:2] == (forwarded, [DA1_REPLY] * replies)


def test_a_clipboard_write_is_forwarded():
    assert play([b"\x1b]52;c;aGk=\x07"])[:2] == (b"\x1b]52;c;aGk=\x1b\\", [])


@pytest.mark.parametrize("excess", [-1, 0, 1, 2, 5000, 3 * MAX_SEQUENCE_BYTES])
@pytest.mark.parametrize("read_size", [4093, 10**6])
def test_a_sequence_over_the_limit_is_dropped_whole(excess, read_size):
    sequence = b"\x1b]52;c;".ljust(MAX_SEQUENCE_BYTES + excess - 2, b"A") + b"\x1b\\"
    output = b"a" + sequence + b"b" + DA1
    forwarded, replies, *_ = play(cut(output, range(0, len(output), read_size)))
    assert forwarded == (b"ab" if excess > 0 else b"a" + sequence + b"b")
    assert replies == [DA1_REPLY]


def test_the_end_of_an_overlong_control_sequence_is_not_taken_for_a_query():
    assert play([b"\x1b[" + b"1" * MAX_SEQUENCE_BYTES, b"6nx"])[:2] == (b"x", [])


FRAGMENTS = [
    *ANSWERED,
    *UNANSWERED,
    *(scene.encode() for scene in SCENES.values()),
    *(bytes([byte]) for byte in b"\x1b\x1b\x1b[[]]P_\\;?6nc\x07\x18\n\xc2\x9b\xe2\x94\xff"),
    b"\x1b]9;hello\x07",
    b"\x1b]7501;state=done\x1b\\",
]


@pytest.mark.parametrize("seed", range(10))
def test_any_chunking_gives_the_same_output_replies_and_events(seed):
    rng = random.Random(seed)
    for _ in range(15):
        output = b"".join(rng.choices(FRAGMENTS, k=40))
        whole = play([output])
        assert play(cut(output, range(len(output)))) == whole
        assert play(cut(output, rng.sample(range(len(output)), 20))) == whole


@pytest.mark.parametrize("seed", range(10))
def test_what_is_forwarded_is_whole_characters_and_sequences_with_no_query_left(seed):
    rng = random.Random(seed)
    output = b"".join(rng.choices(FRAGMENTS, k=600))
    keeper, viewer = Witness(), Witness()
    for chunk in cut(output, rng.sample(range(len(output)), 300)):
        forwarded = keeper.feed(chunk)
        assert not re.search(
            r"\x1b(\[[0-?]*|\][^\x07\x1b]*)?\Z|[\x05\x80-\x9f]", forwarded.decode()
        )
        viewer.feed(forwarded)
    assert len(keeper.replies) > 50
    assert viewer.replies == []
