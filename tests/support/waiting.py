"""Waiting for a condition, never for a time."""

import asyncio
import os
import time
from concurrent.futures import ThreadPoolExecutor

PATIENCE_S = int(os.environ.get("TEST_PATIENCE_S", "30"))


def eventually(probe, what="the condition"):
    """The first true thing that `probe` returns."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def finished(coroutine):
    """Its result. In a thread, since a browser test may have left its own loop in this one."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, coroutine).result()
