import os
import random

import pytest

from conductor.terminal.keyboard import Keyboard


@pytest.mark.parametrize("seed", range(20))
def test_overlapping_retransmissions_are_typed_once(seed):
    rng = random.Random(seed)
    text = rng.randbytes(5000)
    read_end, write_end = os.pipe()
    with os.fdopen(read_end, "rb") as program, os.fdopen(write_end, "wb") as terminal:
        keyboard = Keyboard(write_end)
        while (taken := keyboard.total(b"typist")) < len(text):
            start = rng.randint(max(0, taken - 200), taken)
            keyboard.take(b"typist", start, text[start : start + rng.randint(0, 300)])
        terminal.close()
        assert program.read() == text
    assert keyboard.receipt()["totals"] == {b"typist".hex(): len(text)}
