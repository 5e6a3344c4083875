"""Standard output that takes nothing. The quickest commands import this."""

import os
import sys

from conductor.errors import Invalid


def require_open() -> None:
    if not sys.stdout:
        raise Invalid("not_printed", "Cannot print: standard output is closed.")


def not_printed(error: OSError) -> Invalid:
    """What is still in the buffer is given up, or Python would fail on it again as it exits."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, sys.stdout.fileno())
    os.close(nowhere)
    return Invalid("not_printed", f"Cannot print: {error.strerror}.")


def flush() -> None:
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError as error:
        raise not_printed(error) from None
