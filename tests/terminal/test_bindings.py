"""The emulator's declarations are parsed once, and load whatever becomes of their cache."""

import subprocess
import sys

import pytest

PROGRAM = """
import sys
sys.pycache_prefix, sys.dont_write_bytecode = sys.argv[1] or None, True
from conductor.terminal.ghostty import Emulator
print(Emulator.create(80, 24, 0).cols, "parsed" if "pycparser" in sys.modules else "kept")
"""


def start(caches):
    return subprocess.check_output([sys.executable, "-c", PROGRAM, caches], env={}, text=True)


def test_the_second_start_parses_nothing():
    start("")
    assert start("") == "80 kept\n"


@pytest.mark.full
def test_a_cache_that_is_missing_damaged_or_impossible_only_costs_time(tmp_path):
    assert [start(tmp_path), start(tmp_path)] == ["80 parsed\n", "80 kept\n"]
    (cache,) = tmp_path.rglob("bindings.*")
    whole = cache.read_bytes()
    cache.write_bytes(whole[:1000])
    assert start(tmp_path) == "80 parsed\n"
    assert len(cache.read_bytes()) > 1000
    assert start(cache) == "80 parsed\n"  # a file, where a directory would have to be
