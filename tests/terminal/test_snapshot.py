"""Snapshots, replayed into a second `Screen`. test_fidelity.py replays them into xterm.js."""

import random
import re
from contextlib import nullcontext

import psutil
import pytest

from conductor.protocol import SNAPSHOT_PREFIX
from conductor.terminal.ghostty import Emulator
from tests.support.xterm import Witness
from tests.support.xterm_scenes import SCENES


def joining(screen, *, scrollback=True):
    viewer = Witness(screen.cols, screen.rows)
    viewer.feed(screen.snapshot(scrollback=scrollback))
    return viewer


def numbered_lines(count):
    return b"".join(b"\x1b[3%dmline %d\x1b[m\r\n" % (n % 8, n) for n in range(count))


@pytest.mark.parametrize("scrollback", [True, False])
def test_a_snapshot_begins_with_a_reset(scrollback):
    assert Witness().snapshot(scrollback=scrollback).startswith(SNAPSHOT_PREFIX)


@pytest.mark.parametrize("cover", [b"", b"\x1b[?1049h"])
def test_the_scrollback_comes_only_when_asked_for(cover):
    screen = Witness(80, 4)
    screen.feed(numbered_lines(3000) + cover)
    for scrollback, first in ((True, 0), (False, 2997), (True, 0)):
        found = re.findall(rb"line (\d+)", screen.snapshot(scrollback=scrollback))
        assert list(map(int, found)) == list(range(first, 3000))


def test_the_scrollback_is_limited_in_bytes():
    screen = Witness(120, 40, scrollback_bytes=2_000_000)
    screen.feed(numbered_lines(20_000))
    assert 1000 < screen.snapshot(scrollback=True).count(b"line") < 2500


@pytest.mark.fault(7)
def test_modes_are_not_lost_once_their_bytes_are_long_gone():
    screen = Witness()
    screen.feed(b"\x1b[?1049;1002;1006;2004hheader")
    screen.feed(b"\x1b[5;1Hworking\x1b[1m...\x1b[m" * 200_000)
    viewer = joining(screen, scrollback=False)
    assert viewer.text() == "header\n\n\n\nworking..."
    assert all(map(viewer.mode, (1049, 1002, 1006, 2004)))


@pytest.mark.fault(8)
def test_replay_on_top_of_the_old_screen_does_not_double_it():
    screen, viewer = Witness(), Witness()
    screen.feed(numbered_lines(50) + b"[ input box ]")
    for _ in range(5):
        viewer.feed(screen.snapshot(scrollback=True))
    assert viewer.snapshot(scrollback=True) == screen.snapshot(scrollback=True)


def test_modes_from_a_dead_process_do_not_leak_into_the_next():
    viewer = Witness()
    viewer.feed(b"\x1b[?1049;1003;1006h\x1b[?25l")
    viewer.feed(Witness().snapshot(scrollback=False))
    assert [mode for mode in (1049, 1003, 1006, 25) if viewer.mode(mode)] == [25]


def test_a_snapshot_neither_asks_nor_announces():
    screen = Witness()
    screen.feed(b"\x1b[c\x1b[6n\x1b]11;?\a\a\x1b]9;done\a")
    viewer = joining(screen)
    assert (viewer.replies, viewer.events) == ([], [])


def test_a_frame_that_was_never_finished_does_not_hide_the_snapshot():
    screen = Witness()
    screen.feed(b"\x1b[?2026hhalf")
    assert screen.mode(2026)
    assert not joining(screen).mode(2026)


@pytest.mark.parametrize("leave_first", [False, True])
def test_a_resize_through_a_wide_character_keeps_the_screen_underneath(leave_first):
    screen, leave = Witness(20, 5), b"\x1b[?1049l"
    screen.feed("$ vi\x1b[?1049h\x1b[Habcdefghi漢".encode() + leave * leave_first)
    screen.resize(10, 5)
    viewer = joining(screen)
    assert viewer.text() == ("$ vi" if leave_first else "abcdefghi")
    viewer.feed(leave + b"!")
    assert viewer.text() == "$ vi!"


def test_the_visible_screen_survives_an_emulator_that_cannot_be_copied(monkeypatch):
    monkeypatch.setattr(Emulator, "copy", lambda *_, **__: nullcontext())
    screen = Witness()
    screen.feed(b"under\x1b[?1049h\x1b[Hover")
    viewer = joining(screen)
    assert (viewer.text(), viewer.mode(1049)) == ("over", True)


def test_snapshots_free_what_they_allocate():
    screen = Witness(120, 40)
    screen.feed(numbered_lines(1000) + b"\x1b[?1049h")

    def memory_after(rounds):
        for count in range(rounds):
            screen.snapshot(scrollback=count % 5 == 0)
        return psutil.Process().memory_info().rss

    warm = memory_after(20)
    assert memory_after(200) - warm < 1_000_000


def test_compacting_gives_memory_back_and_loses_nothing():
    screen, twin = Witness(120, 40), Witness(120, 40)
    for each in (screen, twin):
        each.feed(numbered_lines(6000))
    before = psutil.Process().memory_info().rss
    screen.compact()
    if psutil.LINUX:  # macOS takes pages back only when it needs them
        assert before - psutil.Process().memory_info().rss > 3_000_000
    assert screen.snapshot(scrollback=True) == twin.snapshot(scrollback=True)


# Without line drawing, under which the emulator makes cells that nothing can print again.
PIECES = [
    piece.encode()
    for scene in SCENES.values()
    for piece in re.findall(r"\x1b[^\x1b]*|[^\x1b]+", scene)
    if not re.match(r"\x1b[()*+]0", piece)
]


def fuzz(seed, steps, make_output):
    """After each random write or resize, yield a screen and a twin that is spared snapshots."""
    rng = random.Random(seed)
    screen, twin = Witness(20, 6), Witness(20, 6)
    for _ in range(steps):
        if rng.random() < 0.25:
            size = rng.choice([1, 2, 3, 7, 10, 21, 40, 500]), rng.choice([1, 2, 5, 9, 30])
            screen.resize(*size)
            twin.resize(*size)
        else:
            output = make_output(rng)
            assert screen.feed(output) == twin.feed(output)
        yield screen, twin
    assert screen.snapshot(scrollback=True) == twin.snapshot(scrollback=True)


SEEDS = [*range(15), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(15, 300))]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_snapshot_repaints_whatever_came_before_and_changes_nothing(seed):
    for screen, twin in fuzz(seed, 40, lambda rng: b"".join(rng.choices(PIECES, k=4))):
        viewer = joining(screen, scrollback=seed % 2 == 0)
        assert viewer.text() == screen.text()
        for each in (screen, twin, viewer):
            each.feed(b"\x18\x1b[6n")
        # In origin mode the emulator can restore its cursor to where no sequence can send one.
        assert viewer.replies[-1] == screen.replies[-1] or screen.mode(6)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_bytes_break_nothing(seed):
    def noise(rng):
        parts = [rng.choice([rng.randbytes(20), rng.choice(PIECES)]) for _ in range(10)]
        return b"".join(part[: rng.randint(1, 30)] for part in parts)

    for step, (screen, _) in enumerate(fuzz(seed, 30, noise)):
        assert screen.snapshot(scrollback=step % 2 == 0).decode().startswith("\x18\x1bc")
