"""Ages, durations and long texts in a few words. The commands import this, so it imports little."""

import re

from conductor.errors import Invalid

KINDS_OF_OPS = {"edit": "edit", "write": "create", "delete": "delete"}  # activity, by a file's op

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def span(seconds: float) -> str:
    unit = next((unit for unit, size in _SECONDS.items() if seconds >= 2 * size), "s")
    return f"{max(0, round(seconds / _SECONDS[unit]))}{unit}"


def ago(seconds: float) -> str:
    return f"{span(seconds)} ago"


def clipped(text: str, limit: int) -> str:
    """As one line."""
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def seconds_in(duration: str) -> int:
    """A bare number is minutes."""
    if not (found := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([dhms]?)", duration.lower())):
        words = "is not a duration. Write one as 90s, 30m, 2h or 1d."
        raise Invalid("bad_duration", f'"{clipped(duration, 40)}" {words}')
    return round(float(found[1]) * _SECONDS[found[2] or "m"])
