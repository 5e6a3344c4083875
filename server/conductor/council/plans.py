"""The plan's text: merging it so that it never conflicts, and rewriting it after a rejection.

Every councillor writes the plan in every round, mostly on neighbouring lines, and git would call
each such round a conflict.
"""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from typing import NamedTuple

_TASK = re.compile(r"^[^\S\n]*(?:[-*+]|\d+[.)]) \[([ xX])\]", re.MULTILINE)


class Progress(NamedTuple):
    done: int
    open: int


class _Edits(NamedTuple):
    removed: set[int]  # lines of the base
    added: dict[int, list[str]]  # in front of that line


def merged(base: str, ours: str, theirs: str) -> str:
    """What either side removed goes, and what either added stays, with ours first."""
    lines = base.splitlines()
    first, second = _edits(lines, ours.splitlines()), _edits(lines, theirs.splitlines())
    result: list[str] = []
    for place in range(len(lines) + 1):
        one, other = first.added[place], second.added[place]
        if one and other and one != other:
            apart = one[-1].strip() and other[0].startswith("#")
            result += [*one, "", *other] if apart else [*one, *other]
        else:
            result += one or other
        if place < len(lines) and place not in first.removed and place not in second.removed:
            result.append(lines[place])
    return "".join(f"{line}\n" for line in result)


def _edits(base: list[str], changed: list[str]) -> _Edits:
    edits = _Edits(set(), defaultdict(list))
    for kind, start, end, first, last in SequenceMatcher(None, base, changed).get_opcodes():
        if kind != "equal":
            edits.removed.update(range(start, end))
            for offset, line in enumerate(changed[first:last]):  # each where its old self was
                edits.added[min(start + offset, end)].append(line)
    return edits


def progress(plan: str) -> Progress:
    marks = _TASK.findall(plan)
    return Progress(len(marks) - marks.count(" "), marks.count(" "))


def rejected(plan: str, feedback: str, after_round: int) -> str:
    """The feedback comes first, as an open task. The plan so far stays below it."""
    return (
        f"# Rejected after round {after_round}\n\n{feedback}\n\n"
        f"- [ ] Deal with every point of this feedback\n\n{plan}"
    ).rstrip() + "\n"
