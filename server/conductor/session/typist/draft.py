"""Whether a person has unsent input in an agent, going by the keys that they pressed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Stroke = Literal["text", "enter", "erase", "clear", "interrupt", "escape", "recall", "move"]

RECALLED_LENGTH = 10_000  # unknown, so more than anyone would erase key by key

_STROKES = re.compile(
    rb"""(?P<paste_start>\x1b\[200~) | (?P<paste_end>\x1b\[201~)
       | (?P<report>\x1b\[(?:<[0-9;]*[Mm]|M...|[IO]))
       | (?P<text>\x1b\r|[^\x00-\x08\x0b-\x1f\x7f]+)
       | (?P<enter>\r) | (?P<erase>[\x08\x7f]) | (?P<clear>\x15) | (?P<interrupt>\x03)
       | (?P<recall>\x1b[\[O]A|[\x10\x12\x19])
       | (?P<move>\x1b\[[0-?]*[@-~]|\x1bO.|\x1b[^\x1b]|[^\x1b])
       | (?P<escape>\x1b)""",
    re.VERBOSE | re.DOTALL,
)


@dataclass
class Draft:
    length: int = 0
    moved: bool = False  # by keys whose effect we cannot follow, such as arrows
    pasting: bool = False

    def strokes(self, data: bytes) -> Iterator[tuple[Stroke, int]]:
        """Each stroke in a viewer's input, and how many characters it is."""
        for match in _STROKES.finditer(data):
            kind = match.lastgroup
            if kind in ("paste_start", "paste_end"):
                self.pasting = kind == "paste_start"
            elif self.pasting or kind == "text":
                yield "text", len(match[0].decode(errors="ignore"))
            elif kind != "report":
                yield kind, 1  # type: ignore[misc]  # the groups are named after the strokes

    def apply(self, stroke: Stroke, count: int) -> None:
        if stroke == "text":
            self.length += count
        elif stroke == "recall":  # Up, Ctrl+P, Ctrl+R and Ctrl+Y bring back an earlier line
            self.length += RECALLED_LENGTH
        elif stroke == "erase":
            self.length = max(0, self.length - 1)
        elif stroke in ("enter", "clear", "interrupt"):
            self.clear()
        elif stroke == "move":
            self.moved = True

    def clear(self) -> None:
        self.length, self.moved = 0, False
