"""What changed between two texts, cut to what a page can show. It blocks."""

from difflib import SequenceMatcher
from typing import NamedTuple

from conductor.commons.pads.text import lines_of
from conductor.workspace.diffs import MAX_LINES

CONTEXT_LINES = 3
MAX_COMPARED_LINES = 5000  # comparing is quadratic, so a longer stretch counts as all new


class Patch(NamedTuple):
    lines: list[str]  # each begins with "@", "+", "-" or " "
    added: int
    removed: int
    left_out: int


def patch(before: str, after: str) -> Patch:
    old, new = ([line.removesuffix("\n") for line in lines_of(text)] for text in (before, after))
    head = max(_shared(old, new) - CONTEXT_LINES, 0)
    tail = max(_shared(old[head:][::-1], new[head:][::-1]) - CONTEXT_LINES, 0)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(old), len(new)) > MAX_COMPARED_LINES:
        hunks = [[("replace", 0, len(old), 0, len(new))]]
    else:
        hunks = list(SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT_LINES))
    lines = []
    for hunk in hunks:
        lines.append(f"@@ line {head + hunk[0][3] + 1}")
        for kind, old_from, old_to, new_from, new_to in hunk:
            lines += [(" " if kind == "equal" else "-") + line for line in old[old_from:old_to]]
            if kind != "equal":
                lines += ["+" + line for line in new[new_from:new_to]]
    signs = [line[0] for line in lines]
    shown = lines[:MAX_LINES]
    return Patch(shown, signs.count("+"), signs.count("-"), len(lines) - len(shown))


def _shared(old: list[str], new: list[str]) -> int:
    """How many lines they begin with alike."""
    pairs = enumerate(zip(old, new, strict=False))
    return next((n for n, (one, other) in pairs if one != other), min(len(old), len(new)))
