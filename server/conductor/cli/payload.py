"""What an agent hands to a hook."""

import os
import select
import sys

MAX_PAYLOAD_BYTES = 32 * 1024 * 1024
PAYLOAD_WAIT_S = 2


def standard_input() -> bytes:
    """Never a terminal's, which is the agent's own, and not for ever if nobody closes it."""
    data = bytearray()
    if sys.stdin and not sys.stdin.isatty():
        while len(data) < MAX_PAYLOAD_BYTES and select.select([0], [], [], PAYLOAD_WAIT_S)[0]:
            data += (piece := os.read(0, 1 << 20))
            if not piece:
                break
    return bytes(data)
