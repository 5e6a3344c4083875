"""Patterns that people write. They run on RE2, so none can take long, whatever the text."""

from functools import lru_cache
from typing import Protocol, cast

import re2

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False


class Match(Protocol):
    def group(self, number: int, /) -> str: ...
    def groups(self) -> tuple[str | None, ...]: ...
    def start(self) -> int: ...
    def end(self) -> int: ...


@lru_cache(maxsize=512)
def compiled(pattern: str) -> "re2._Regexp":
    try:
        return re2.compile(pattern, _OPTIONS)
    except re2.error as error:
        cause = error.args[0]
        cause = cause.decode(errors="replace") if isinstance(cause, bytes) else cause
        raise ValueError(f"is not an RE2 pattern: {cause}") from None


def search(pattern: str, text: str) -> Match | None:
    return cast(Match | None, compiled(pattern).search(text))


def matches(pattern: str, text: str) -> list[Match]:
    return list(compiled(pattern).finditer(text))


def captured(pattern: str, text: str) -> str | None:
    """The first group that took part in the match, or "" if none did. None without a match."""
    match = search(pattern, text)
    return next(filter(None, match.groups()), "") if match else None


def unboxed(text: str) -> str:
    return text.replace("│", " ").replace("┃", " ")


def squeezed(text: str) -> str:
    """A screen as one line with single spaces, so that a pattern holds wherever rows were cut."""
    return " ".join(unboxed(text).split())


def count_beside(pattern: str, screen: str, typed: str) -> int:
    """Matches on a squeezed screen, other than those in `typed` where that is seen whole."""
    if search(pattern, typed):
        places = [place for place, character in enumerate(screen) if character != " "]
        dense, wanted = screen.replace(" ", ""), typed.replace(" ", "")  # rows wrap anywhere
        end = len(dense)
        while (start := dense.rfind(wanted, 0, end)) >= 0:
            screen = screen[: places[start]] + screen[places[start + len(wanted) - 1] + 1 :]
            end = start
    return len(matches(pattern, screen))
