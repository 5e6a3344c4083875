"""Ctrl-Z. With no shell above it, an agent that suspends itself would wait for ever."""

import asyncio
import os
import re
import signal
from contextlib import suppress

from conductor.session.state import State

# Also as it is sent once a program has asked for modifyOtherKeys or kitty's keys.
SUSPEND_KEY = re.compile(rb"\x1a|\x1b\[27;5;122~|\x1b\[122;5u")
WAKE_AFTER_S = (0.5, 3)  # twice, in case it is slow to fall asleep


def signal_program(state: State, number: int) -> None:
    if state.running and state.pid:
        with suppress(OSError):
            os.killpg(state.pid, number)


def wake_soon(state: State) -> None:
    for delay in WAKE_AFTER_S:
        asyncio.get_running_loop().call_later(delay, signal_program, state, signal.SIGCONT)
