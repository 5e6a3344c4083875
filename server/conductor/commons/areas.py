"""Paths and globs, from the top of a checkout, and which of them overlap. No I/O."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from typing import Generic, TypeVar

from conductor import patterns
from conductor.errors import Invalid
from conductor.protocol import plain

MAX_AREA_CHARS = 1024

T = TypeVar("T")

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_MAGIC = re.compile(r"[*?\[{\\]")
_TOKEN = re.compile(r"\\.|(?<![^/{,])\*\*(?:/|(?![^,}]))|\*|\[[!^]?+\]?+[^\]/]*\]|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_IN_BRACES = {"{": "(?:", "}": ")", ",": "|"}


class Area:
    """A path, which includes all below it, or a glob."""

    def __init__(self, text: str, *, is_glob: bool) -> None:
        self.text = text
        self.is_glob = is_glob and bool(_MAGIC.search(text))
        names = text.split("/")
        if self.is_glob:
            names = list(takewhile(lambda name: not _MAGIC.search(name), names))
        self.lead = tuple(names)  # its leading literal names

    @cached_property
    def _pattern(self) -> str:
        return f"(?s)\\A(?:{_translated(self.text)}|{_quoted(self.text)})\\z"

    def overlaps(self, other: "Area") -> bool:
        """Exact for a path and a glob. Two globs overlap unless their leads part ways."""
        if any(ours != theirs for ours, theirs in zip(self.lead, other.lead, strict=False)):
            return False
        if self.is_glob == other.is_glob:
            return True
        glob, path = (self, other) if self.is_glob else (other, self)
        return len(path.lead) <= len(glob.lead) or bool(patterns.search(glob._pattern, path.text))


def checked_glob(text: str) -> str:
    try:
        patterns.compiled(_translated(text))
    except ValueError as error:
        cause = "has a range that runs backwards" if "range" in str(error) else error
        raise Invalid("bad_glob", f'The glob "{plain(text, 200)}" {cause}.') from None
    return text


def escaped(path: str) -> str:
    """The glob for just this path."""
    return re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", path)


def checked_text(text: str) -> str:
    if not text.strip() or _CONTROL.search(text):
        words = "must be UTF-8, and not be empty or hold control characters."
        raise Invalid("bad_glob", f"A path or glob {words}")
    if len(text) > MAX_AREA_CHARS:
        raise Invalid("bad_glob", f"A path or glob has at most {MAX_AREA_CHARS} characters.")
    return text


def _quoted(text: str) -> str:
    return "".join(c if c.isalnum() else f"\\x{{{ord(c):x}}}" for c in text)


def _translated(glob: str) -> str:
    if glob.startswith("!"):
        raise ValueError("is a negation. Name what is included")
    pieces, depth = [], 0
    for token in _TOKEN.findall(glob):
        if token in ("[", "\\"):
            raise ValueError(f'has a "{token}" that nothing completes')
        depth += token == "{"
        if depth and token in _IN_BRACES:
            pieces.append(_IN_BRACES[token])
            depth -= token == "}"
        else:
            pieces.append(_meaning(token))
    if depth:
        raise ValueError('has a "{" that nothing completes')
    return "".join(pieces)


def _meaning(token: str) -> str:
    if token in _WILDCARDS:
        return _WILDCARDS[token]
    if token.startswith("["):
        negated = token[1] in "!^"
        members = "-".join(map(_quoted, token[1 + negated : -1].split("-")))
        return f"[^/{members}]" if negated else f"[{members}]"
    return _quoted(token[-1])


class Index(Generic[T]):
    """Things by their areas, so that a thousand of each need no million comparisons."""

    def __init__(self, things: Iterable[tuple[Area, T]]) -> None:
        self._at: dict[tuple[str, ...], list[tuple[Area, T]]] = defaultdict(list)
        self._below: dict[tuple[str, ...], list[tuple[Area, T]]] = defaultdict(list)
        for entry in things:
            self._at[lead := entry[0].lead].append(entry)
            for length in range(len(lead)):
                self._below[lead[:length]].append(entry)

    def overlapping(self, area: Area) -> Iterator[T]:
        above = [self._at.get(area.lead[:length], ()) for length in range(len(area.lead) + 1)]
        for entries in (*above, self._below.get(area.lead, ())):
            yield from (thing for theirs, thing in entries if theirs.overlaps(area))
