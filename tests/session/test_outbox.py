import json
import random

import pytest

from conductor.protocol import OUTPUT
from conductor.session import outbox as limits
from conductor.session.outbox import Outbox, Phase, output_frames


class World:
    """A program, a viewer and a clock. The "screen" is simply the newest piece's number."""

    def __init__(self):
        self.now = 0.0
        self.outbox = Outbox(scrollback=False, clock=lambda: self.now)
        self.written = self.shown = self.drawn = self.snapshots = 0

    def write(self, size):
        self.written += 1
        self.outbox.put(OUTPUT + b"L%d " % self.written + bytes(size))

    def deliver(self):
        if self.outbox.ready_for_snapshot:
            self.snapshots += 1
            self.outbox.put_snapshot([OUTPUT + b"S%d " % self.written + bytes(60_000)] * 3)
        while frame := self.outbox.take():
            if frame.startswith(OUTPUT):
                kind, number = frame[1:2], int(frame[2:].partition(b" ")[0])
                assert kind == b"S" or number == self.shown + 1, "a hole that no snapshot covers"
                self.shown = number
                self.drawn += len(frame) - 1
            else:
                assert json.loads(frame[1:]) == {"t": "ready"}


@pytest.mark.parametrize("seed", range(30))
def test_whatever_the_timing_a_viewer_sees_no_hole_and_ends_up_current(seed):
    rng, world, acknowledged = random.Random(seed), World(), 0
    for _ in range(600):
        world.now += rng.choice((0, 0.001, 0.01, 0.2))
        for _ in range(rng.choice((0, 1, 8))):
            world.write(rng.choice((1, 4000, 60_000)))
        world.deliver()
        assert world.drawn - acknowledged <= limits.MAX_WINDOW_BYTES + 61_000
        if rng.random() < 0.3:
            world.outbox.acknowledge(acknowledged := rng.randint(acknowledged, world.drawn))
    while not world.outbox.complete:
        world.outbox.acknowledge(world.drawn)
        world.deliver()
    assert world.shown == world.written
    assert world.snapshots > 1


def test_a_viewer_that_keeps_up_is_never_skipped():
    world = World()
    for _ in range(2000):
        world.now += 0.001
        world.write(60_000)
        world.deliver()
        world.outbox.acknowledge(world.drawn)
    assert (world.snapshots, world.shown) == (1, 2000)


def test_a_viewer_that_never_acknowledges_costs_one_window_and_one_snapshot():
    world = World()
    for _ in range(2000):
        world.write(60_000)
        world.deliver()
    assert (world.outbox.phase, world.snapshots) == (Phase.BEHIND, 1)
    assert world.drawn < 2 * limits.MIN_WINDOW_BYTES


def test_a_snapshot_is_never_skipped():
    outbox = Outbox(scrollback=True)
    outbox.put_snapshot(list(output_frames(bytes(1_000_000))))
    outbox.fall_behind()
    drawn = 0
    while (frame := outbox.take()).startswith(OUTPUT):
        outbox.acknowledge(drawn := drawn + len(frame) - 1)
    assert drawn == 1_000_000


@pytest.mark.parametrize("shift", range(4))
def test_frames_are_cut_between_characters(shift):
    text = "x" * shift + "🙂…" * 30_000
    assert "".join(frame[1:].decode() for frame in output_frames(text.encode())) == text


@pytest.mark.parametrize("seed", range(10))
def test_gathering_keeps_every_byte_and_each_message_in_its_place(seed):
    rng, outbox = random.Random(seed), Outbox(scrollback=False, lossless=True)
    outbox.gathers = True
    outbox.put_snapshot([])
    outbox.take()
    output = (OUTPUT + rng.randbytes(rng.choice([1, 100, 40_000])) for _ in range(200))
    frames = [frame if rng.random() < 0.9 else b"\x03{}" for frame in output]
    for frame in frames:
        outbox.put(frame)
    taken = list(iter(outbox.take, None))

    def flat(frames):
        return b"".join(frame[1:] if frame.startswith(OUTPUT) else frame for frame in frames)

    assert flat(taken) == flat(frames)
    assert taken.count(b"\x03{}") == frames.count(b"\x03{}")
    assert len(taken) < len(frames) * 0.7
    assert max(map(len, taken)) <= 64 * 1024 + 1
