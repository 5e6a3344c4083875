"""Neovim's own screen, for the windows that an editor of one file cannot show (:help ui)."""

from itertools import groupby
from typing import Any

from conductor.protocol import Message

_BLANK = (" ", 0)
_FLAGS = ("bold", "italic", "underline", "reverse")
_COLOURS = ("foreground", "background")


class Grid:
    def __init__(self) -> None:
        self._rows: list[list[tuple[str, int]]] = []
        self._styles: dict[int, Message] = {}
        self._cursor = (0, 0)

    def hear(self, event: str, arguments: list[Any]) -> None:
        match event, arguments:
            case "grid_resize", [_, cols, rows]:
                kept = [(row + [_BLANK] * cols)[:cols] for row in self._rows[:rows]]
                self._rows = kept + [[_BLANK] * cols for _ in range(rows - len(kept))]
            case "grid_clear", _:
                self._rows = [[_BLANK] * len(row) for row in self._rows]
            case "grid_cursor_goto", [_, row, col]:
                self._cursor = (row, col)
            case "grid_line", [_, row, col, cells, *_]:
                self._write(row, col, cells)
            case "grid_scroll", [_, top, bottom, left, right, by, *_]:
                moved = [row[left:right] for row in self._rows[top:bottom]]
                for number, cells in enumerate(moved, top - by):
                    if top <= number < bottom:
                        self._rows[number][left:right] = cells
            case "hl_attr_define", [number, style, *_]:
                colours = {name: f"#{style[name]:06x}" for name in _COLOURS if name in style}
                self._styles[number] = colours | {flag: True for flag in _FLAGS if flag in style}

    def picture(self) -> list[list[Message]]:
        """Each row as runs of text in one style."""
        return [self._runs(number) for number in range(len(self._rows))]

    def _runs(self, row: int) -> list[Message]:
        cells = [
            (text, (style, (row, col) == self._cursor))
            for col, (text, style) in enumerate(self._rows[row])
        ]
        return [
            {"text": "".join(text for text, _ in run), **self._styles.get(style, {})}
            | ({"cursor": True} if is_cursor else {})
            for (style, is_cursor), run in groupby(cells, lambda cell: cell[1])
        ]

    def _write(self, row: int, col: int, cells: list[list[Any]]) -> None:
        written: list[tuple[str, int]] = []
        style = 0
        for text, *more in cells:
            style = more[0] if more else style
            written += [(text, style)] * (more[1] if len(more) > 1 else 1)
        if row < len(self._rows):
            self._rows[row][col : col + len(written)] = written
