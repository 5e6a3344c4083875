"""A transcript's entries in words: how a turn ended, and the whole as a terminal would show it."""

import re
from collections.abc import Iterable

from conductor.agents.engines.reader import Entry, Spent
from conductor.wording import clipped

MAX_SHOWN_CHARS = {"prompt": 4000, "text": 20_000}
MAX_OTHER_SHOWN_CHARS = 2000
MAX_TERMINAL_TOOL_LINES = 8

_NOT_TEXT = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_BOLD, _FAINT, _RED, _GREEN = "1", "2", "31", "32"


def figures(number: int, seconds: float, usage: Spent) -> str:
    """Such as `turn 2 · 14 s · $0.03 · 12,400 in, 310 out`."""
    took = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
    parts = [f"turn {number}", took if seconds >= 1 else "<1 s"]
    if cost := usage.get("costUsd"):
        parts.append(f"${cost:.2f}" if cost >= 0.1 else f"${cost:.4f}")
    if tokens := usage.get("inputTokens"):
        parts.append(f"{tokens:,.0f} in, {usage.get('outputTokens', 0):,.0f} out")
    return " · ".join(parts)


def shown(entry: Entry) -> str:
    """Its text at a length that a viewer can take, and with nothing that a terminal would obey."""
    limit = MAX_SHOWN_CHARS.get(entry.kind, MAX_OTHER_SHOWN_CHARS)
    return _NOT_TEXT.sub("", clipped(entry.text, limit)).strip("\n")


def _lines(entry: Entry) -> tuple[str, list[str]]:
    """Its colour, and its lines."""
    lines = shown(entry).expandtabs(4).split("\n")
    if entry.kind in ("tool", "output") and (more := len(lines) - MAX_TERMINAL_TOOL_LINES) > 0:
        lines[MAX_TERMINAL_TOOL_LINES:] = [f"… {more} more lines"]
    first, *rest = lines
    match entry.kind:
        case "prompt":
            return _BOLD, ["", f"› {entry.title}: {first}", *(f"  {line}" for line in rest), ""]
        case "tool":
            return _BOLD, [f"● {entry.title} {first}", *(f"  {line}" for line in rest)]
        case "output":
            return _FAINT, [f"  │ {line}" for line in lines if entry.text]
        case "end":
            return _GREEN if entry.title == "Done" else _FAINT, [f"{entry.title} · {first}"]
    return _FAINT if entry.kind == "notice" else "", lines


def for_terminal(entries: Iterable[Entry]) -> bytes:
    pieces = []
    for entry in entries:
        colour, lines = _lines(entry)
        pieces += [f"\x1b[{_RED if entry.failed else colour}m{line}\x1b[m\r\n" for line in lines]
    return "".join(pieces).encode()


def as_screen(entries: Iterable[Entry], rows: int) -> str:
    lines = [line.rstrip() for entry in entries for line in _lines(entry)[1]]
    return "\n".join(lines[-rows:]).strip("\n")
