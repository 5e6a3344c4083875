"""On Windows the server runs inside WSL 2, which the app reaches by Windows' own programs."""

import re


def is_on_windows(path: str) -> bool:
    """For a path as the distribution names it."""
    return bool(re.match(r"/mnt/[a-z](/|$)", path))
