"""Counts, lists, durations and long texts in a few words. The quickest commands import this."""

import re

from conductor.errors import Invalid
from conductor.text import readable

UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"


def some_of(names: list[str], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return readable(", ".join(names[:most])) + more


def shortened(text: str, limit: int) -> str:
    """As one line, without its end."""
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def clipped(text: str, limit: int) -> str:
    """Without its middle."""
    if (over := len(text) - limit) <= 0:
        return text
    return f"{text[: limit // 2]}\n… {over:,} characters left out …\n{text[-limit // 2 :]}"


def span(seconds: float) -> str:
    unit = next((unit for unit, size in UNIT_SECONDS.items() if seconds >= 2 * size), "s")
    return f"{max(0, round(seconds / UNIT_SECONDS[unit]))}{unit}"


def ago(seconds: float) -> str:
    return f"{span(seconds)} ago"


def seconds_in(duration: str) -> int:
    """A bare number is minutes."""
    if not (found := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([dhms]?)", duration.lower())):
        words = "is not a duration. Write one as 90s, 30m, 2h or 1d."
        raise Invalid("bad_duration", f'"{shortened(duration, 40)}" {words}')
    return round(float(found[1]) * UNIT_SECONDS[found[2] or "m"])
