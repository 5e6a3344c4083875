import tracemalloc
from base64 import b64encode

import pytest

from conductor.terminal import signals
from conductor.terminal.ghostty import MAX_LINK_BYTES
from tests.support.xterm import RECORDINGS, Witness, read_recording


def events_of(output):
    screen = Witness()
    screen.feed(output)
    return screen.events


def test_text_is_the_visible_screen_without_trailing_blanks():
    screen = Witness(10, 4)
    screen.feed("gone\r\n\r\n0123456789漢  \r\n\x1b[41m\x1b[3Cx\x1b[K\r\n  \x1b[T\x1b[S".encode())
    assert screen.text() == "0123456789\n漢\n   x"
    assert Witness().text() == ""


def test_a_character_split_between_reads_drops_no_output():
    screen = Witness()
    forwarded = [screen.feed(chunk) for chunk in (b"A\xe2", b"\x94\x80B", b"\xff", b"C\xe2D")]
    assert [chunk.decode() for chunk in forwarded] == ["A", "─B", "\ufffd", "C\ufffdD"]
    assert screen.text() == "A─B\ufffdC\ufffdD"


def test_modes():
    screen = Witness()
    screen.feed(b"\x1b[?2004;1004;2027h")
    asked = (2004, 1004, 2027, 1049, 31337, 2004 + 2**16, -1)
    assert [number for number in asked if screen.mode(number)] == [2004, 1004]


def test_resize():
    screen = Witness(10, 3)
    screen.feed(b"0123456789abc\r\n")
    screen.resize(500, 4)
    assert (screen.cols, screen.rows, screen.text()) == (500, 4, "0123456789abc")


@pytest.mark.parametrize("size", [(0, 24), (80, 0), (501, 24), (80, -1)])
def test_an_impossible_size_is_refused_by_name(size):
    message = "1 to 500 columns and rows, not {} by {}".format(*size)
    with pytest.raises(ValueError, match=message):
        Witness(*size)
    with pytest.raises(ValueError, match=message):
        Witness().resize(*size)


def test_a_huge_count_cannot_hang_a_viewer():
    assert Witness().feed(b"\x1b[2147483647L") == b"\x1b[999L"


def test_a_link_is_kept_up_to_the_limit():
    for size, kept in ((MAX_LINK_BYTES, True), (MAX_LINK_BYTES + 1, False)):
        screen, link = Witness(), b";https://a.test/".ljust(size, b"x")
        forwarded = screen.feed(b"\x1b]8;%s\atext\x1b]8;;\a" % link)
        assert (link in forwarded, link in screen.snapshot(scrollback=False)) == (kept, kept)
        assert screen.text() == "text"


def test_an_endless_sequence_is_not_kept():
    screen = Witness()
    screen.feed(b"\x1b]2;")
    tracemalloc.start()
    try:
        assert not any(screen.feed(b"x" * 65536) for _ in range(100))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1_000_000
    assert screen.feed(b"\x07after") == b"after"


def test_a_flood_of_bells_is_one_event_a_read():
    screen = Witness()
    for _ in range(2):
        screen.feed(b"\a\x1b[?1h" * 1000)
    assert screen.events == [("bell", {})] * 2


def test_the_bell_that_ends_a_command_does_not_ring():
    assert events_of(b"\x1b]8;;https://a.test\a\x1b]133;A\a") == []


def test_a_title_is_announced_when_it_changes():
    events = events_of("\x1b]0;✳ one\a\x1b]2;✳ one\x1b\\\x1b]1;icon\a\x1b]2;a;\tb\a".encode())
    assert events == [("title", {"text": "✳ one"}), ("title", {"text": "a; b"})]


def test_notifications_but_not_progress():
    events = events_of(b"\x1b]9;4;1;50\a\x1b]9;4 tests fail\a\x1b]777;notify;Build;done; ok\x1b\\")
    assert events == [
        ("notification", {"title": "", "body": "4 tests fail"}),
        ("notification", {"title": "Build", "body": "done; ok"}),
    ]


def test_a_status_report():
    message, title = b64encode("Which db? (A · B)".encode()), b64encode(b"Plan").rstrip(b"=")
    report = b"app=x:msg=%s:state=blocked:new=1:kind=question:id=a/b:title=%s" % (message, title)
    fields = {"state": "blocked", "kind": "question", "id": "a/b", "app": "x", "title": "Plan"}
    assert events_of(b"\x1b]7501;%s\a" % report) == [
        ("status", fields | {"message": "Which db? (A · B)"})
    ]


@pytest.mark.parametrize(
    "report", [b"", b"app=x", b"state=dozing", b"state=idle:junk", b"state=idle:msg=!!", b"?"]
)
def test_a_malformed_status_report_is_ignored(report):
    assert events_of(b"\x1b]7501;%s\x1b\\" % report) == []


def test_fields_are_bounded():
    long = "é".encode() * 5000
    title, notification, status = (
        fields
        for _, fields in events_of(
            b"\x1b]2;%s\a\x1b]9;%s\a" % (long, long)
            + b"\x1b]7501;state=idle:id=%s:msg=%s\a" % (long, b64encode(long))
        )
    )
    assert title["text"] == "é" * signals.MAX_TITLE_CHARACTERS
    assert notification["body"] == status["message"] == "é" * signals.MAX_MESSAGE_CHARACTERS
    assert status["id"] == "é" * signals.MAX_NAME_CHARACTERS


def test_a_real_agent_is_heard_asking_for_permission():
    stream = read_recording(next(p for p in RECORDINGS if p.stem == "claude-trust-permission"))
    screen = Witness(*stream.size)
    for output in stream.events:
        screen.feed(output)
    blocked = [fields for _, fields in screen.events if fields.get("state") == "blocked"]
    assert blocked[0]["message"] == "trust this folder"
    assert blocked[-1]["message"].startswith("approve Bash")
