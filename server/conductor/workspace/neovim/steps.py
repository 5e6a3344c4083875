"""What a viewer does to its Neovim: keys, a paste, a click, a scroll, a choice."""

from typing import Any, NamedTuple

from conductor.errors import Invalid
from conductor.protocol import MAX_CELLS
from conductor.text import whole

CHOICES = ("edit", "recover", "delete", "reload")
MAX_NUMBER = 2**31 - 1


class Step(NamedTuple):
    kind: str
    value: Any


def parse_step(given: object) -> Step:
    match given:
        case ["keys" | "paste" as kind, str(text)]:
            return Step(kind, whole(text))
        case ["go" as kind, [_, _] as numbers] | ["select" as kind, [_, _, _, _] as numbers] if (
            _within(numbers, MAX_NUMBER)
        ):
            return Step(kind, numbers)
        case ["scroll" | "show" as kind, line] if _within([line], MAX_NUMBER):
            return Step(kind, line)
        case ["size", [_, _] as size] if _within(size, MAX_CELLS):
            return Step("size", size)
        case ["choose", choice] if choice in CHOICES:
            return Step("choose", choice)
    raise Invalid(
        "bad_frame",
        "A step is a pair of keys, paste, go, select, show, scroll, size or choose, and its "
        f"value; not {str(given)[:80]}.",
    )


def _within(numbers: Any, most: int) -> bool:
    return all(type(number) is int and 1 <= number <= most for number in numbers)
