import random

import pytest

from conductor.terminal import wire


@pytest.mark.parametrize("seed", range(20))
def test_frames_come_back_however_the_stream_is_cut(seed):
    rng = random.Random(seed)
    sizes = (0, 1, 4, 5, 300, 70_000)
    frames = [(rng.randrange(256), rng.randbytes(rng.choice(sizes))) for _ in range(30)]
    stream = b"".join(wire.frame(*frame) for frame in frames)
    decoder, decoded = wire.Decoder(), []
    while stream:
        cut = rng.choice((1, 2, 5, 1000, 100_000))
        decoded += decoder.feed(stream[:cut])
        stream = stream[cut:]
    assert decoded == frames
