"""Finding a list of choices in the rows of a screen."""

import re
from collections import Counter
from typing import NamedTuple

_MARKERS = "❯›>●▶→"
_NUMBERED = re.compile(rf" *(?P<marker>[{_MARKERS}])? *(?P<number>\d\d?)[.)] +(?P<label>\S.*)")
_MARKED = re.compile(rf" *[{_MARKERS}] (?P<label>\S.*)")
_SGR = r"\x1b\[[0-9;:]*m"
_WRAP_MARGIN = 6  # how far from the edge a program may wrap


class Menu(NamedTuple):
    labels: list[str]
    selected: int | None  # None if nothing is marked, as when a number is to be typed
    numbered: bool
    start: int  # its rows are start to end, without the latter
    end: int


def find(rows: list[str], cols: int) -> Menu | None:
    """The lowest menu."""
    return _numbered(rows, cols) or _unnumbered(rows)


def _indent(row: str) -> int:
    return len(row) - len(row.lstrip(" "))


def _numbered(rows: list[str], cols: int) -> Menu | None:
    items = [_NUMBERED.fullmatch(row) for row in rows]
    start = max((n for n, item in enumerate(items) if item and item["number"] == "1"), default=-1)
    if start < 0:
        return None
    labels: list[str] = []
    selected, end, label_at = None, start, 0
    for n in range(start, len(rows)):
        if (item := items[n]) and int(item["number"]) == len(labels) + 1:
            selected = len(labels) if item["marker"] else selected
            labels.append(item["label"])
            end, label_at = n + 1, item.start("label")
        elif n == end and rows[n] and _indent(rows[n]) >= label_at:
            end = n + 1  # the label's next row, or a description of it
            if len(rows[n - 1]) + len(rows[n].split()[0]) >= cols - _WRAP_MARGIN:
                labels[-1] += f" {rows[n].strip()}"
    return Menu(labels, selected, True, start, end) if len(labels) > 1 else None


def _unnumbered(rows: list[str]) -> Menu | None:
    marked = [(n, item) for n, row in enumerate(rows) if (item := _MARKED.fullmatch(row))]
    if not marked:
        return None
    at, item = marked[-1]
    column = item.start("label")
    start, end = at, at + 1
    while start and rows[start - 1] and _indent(rows[start - 1]) == column:
        start -= 1
    while end < len(rows) and rows[end] and _indent(rows[end]) == column:
        end += 1
    labels = [row[column:] for row in rows[start:end]]
    return Menu(labels, at - start, False, start, end) if len(labels) > 1 else None


def highlighted(labels: list[str], styled_screen: str) -> int | None:
    """Of three or more buttons in a row, the one that is styled unlike the others."""
    styles = []
    for label in labels:
        before = styled_screen.rpartition(label)[0]
        styles.append((re.findall(rf"(?:{_SGR})+", before) or [""])[-1])
    counts = Counter(styles)
    odd = [n for n, style in enumerate(styles) if counts[style] == 1]
    return odd[0] if len(odd) == 1 and len(labels) > 2 else None
