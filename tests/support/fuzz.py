"""Damaging real samples, the same way at each run, and noticing a parser that runs away."""

import json
import random
import re
import resource
import signal
import sys
from contextlib import contextmanager

import pytest

CPU_BUDGET_S = 5  # for one input. A parser that is linear needs a fraction of it
MEMORY_BUDGET_BYTES = 512 * 2**20

_DEEP = "<nested too deep>"  # which no encoder would write, so it is put into the text
_NUMBERS = [0, 1, -1, 2, 255, 501, 2**31, 2**32, 2**63, 2**64, -(2**63), 10**400]
_NUMBERS += [0.5, -0.0, 1e-320, 1e308, float("inf"), float("nan")]
_WORDS = [
    "",
    " ",
    "\0",
    "\n",
    "\r\n",
    "\ud800",
    "\udcff",
    "\ufeff",
    "\u202e",
    "\x85",
    "é中🙂",
    "٣²",
]
_WORDS += ["\x1b]0;x\a", "<b>", "-x", "..", "%s{}", "\\", '"', "'", "9" * 5000, "x" * 300]
_VALUES = [None, True, False, [], {}, [None], [[]], [{}], {"": None}, _DEEP, *_NUMBERS, *_WORDS]
_BYTES = [b"\0", b"\xff", b"\xc2", b"\xe4\xb8", b"\xed\xa0\x80", b"\x1b", b"\n", b"9" * 20]


def rounds(quick, long):
    """The test's `rounds`: a few in `make test`, and many in `make test-full`."""
    return pytest.mark.parametrize("rounds", [quick, pytest.param(long, marks=pytest.mark.full)])


def encoded(value):
    """JSON as Python writes it, with NaN and halves of surrogate pairs."""
    return json.dumps(value).replace(f'"{_DEEP}"', "[" * 1500 + "]" * 1500).encode()


def control(message):
    return b"\x03" + encoded(message)


class Mutator(random.Random):
    """Each change is small, so that most of a sample is left to lead a parser in."""

    def value(self, sample):
        """A JSON value with a few of its parts dropped, replaced or damaged."""
        for _ in range(self.choice((1, 1, 2, 3))):
            sample = self._changed(sample, top=True)
        return sample

    def text(self, sample):
        return self._edited(sample, _WORDS)

    def data(self, sample):
        return self._edited(sample, [*_BYTES, self.randbytes(1), self.randbytes(4)])

    def json(self, sample):
        """Mostly of a wrong shape, and sometimes no JSON at all."""
        return encoded(self.value(sample)) if self.random() < 0.9 else self.data(encoded(sample))

    def pieces(self, data):
        """The same bytes, as reads might cut them."""
        start = 0
        while start < len(data):
            yield data[start : (start := start + self.choice((1, 2, 3, 7, 64, 4096)))]

    def _changed(self, value, *, top=False):
        if not (
            isinstance(value, dict | list) and value and self.random() < (0.98 if top else 0.8)
        ):
            if isinstance(value, str) and self.random() < 0.4:
                return self.text(value)
            is_number = type(value) in (int, float)
            return self.choice(_NUMBERS if is_number and self.random() < 0.6 else _VALUES)
        changed = value.copy()
        key = self.choice([*value] if isinstance(value, dict) else range(len(value)))
        if self.random() < 0.12:
            del changed[key]
        else:
            changed[key] = self._changed(value[key])
        return changed

    def _edited(self, sample, oddities):
        for _ in range(self.choice((1, 1, 2, 4))):
            start, elsewhere = self.randint(0, len(sample)), self.randint(0, len(sample))
            end = start + self.choice((0, 0, 1, 1, 2, 8))
            new = self.choice(
                [
                    sample[:0],
                    self.choice(oddities),
                    self.choice(oddities),
                    sample[elsewhere : elsewhere + self.choice((1, 3, 12))],
                    sample[start:end] * self.choice((2, 40)),
                ]
            )
            sample = sample[:start] + new + (sample[end:] if self.random() < 0.97 else sample[:0])
        return sample


def swollen(sample, size):
    """The sample with each mark, word and pair of them in turn repeated to fill `size`."""
    tokens, seen = re.findall(r"(?s)\w+|.", sample), set()
    for width in (1, 2):
        for at in range(len(tokens)):
            unit, around = "".join(tokens[at : at + width]), tuple(tokens[at - 1 : at + 2])
            if (unit, around) not in seen:
                seen.add((unit, around))
                yield "".join([*tokens[:at], unit * (size // len(unit)), *tokens[at + width :]])


def _peak_bytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


@contextmanager
def trying(given):
    """A failure names its input. The budget is of CPU, so a busy machine does not spend it."""

    def give_up(*_):
        pytest.fail(f"It took over {CPU_BUDGET_S} s of CPU")

    before, peak = signal.signal(signal.SIGVTALRM, give_up), _peak_bytes()
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_BUDGET_S)
    try:
        yield
        assert _peak_bytes() - peak < MEMORY_BUDGET_BYTES
    except BaseException as failure:
        shown = re.sub(r"(.{1,40}?)\1{20,}", r"(\1)*", ascii(given)[:100_000])
        failure.add_note(f"Given {shown[:2000]}")
        raise
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def is_storable(value):
    """As strict JSON in UTF-8, which is what a database and a browser take."""
    try:
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        return False
    return True
