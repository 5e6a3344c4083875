"""Columns and times, as the commands print them."""

from collections.abc import Iterable
from datetime import datetime


def table(head: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    cells = [[*head], *(["-" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def moment(iso: str) -> str:
    return f"{datetime.fromisoformat(iso).astimezone():%Y-%m-%d %H:%M:%S}"
