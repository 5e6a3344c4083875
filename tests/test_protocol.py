import json
import random

import pytest

from conductor import protocol
from conductor.errors import Invalid

VALUES = [None, True, -1, 0, 1, 80, 501, 1.5, 10**30, "", "x", "\ud800\x1b\n", [], {}]


@pytest.mark.parametrize("seed", range(10))
def test_any_hello_is_either_sound_or_refused(seed):
    rng, accepted = random.Random(seed), 0
    for _ in range(500):
        message = {"t": "hello", "protocol": 1, "cols": 80, "rows": 24}
        for key in rng.sample([*message, "token", "key", "name", "scrollback", "resume"], 2):
            message[key] = rng.choice(VALUES)
        frame = bytearray(b"\x03" + json.dumps(message).encode())
        if rng.random() < 0.2:
            frame[rng.randrange(len(frame))] = rng.randrange(256)
        try:
            hello = protocol.parse_hello(bytes(frame))
        except Invalid:
            continue
        accepted += 1
        assert hello.size is None or all(1 <= side <= 500 for side in hello.size)
        assert hello.name.isprintable()
        assert {type(hello.token), type(hello.key), type(hello.resume)} == {str}
    assert 0 < accepted < 500
