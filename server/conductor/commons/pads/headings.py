"""Finding a pad's headings. The parser is slow, so it is led past text that leaves no doubt."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

# Only such a line can be a heading, underline one, or hide one in a fence.
_NOTABLE = re.compile(r" {0,3}(?:#|```|~~~|(?P<underline>=+|-+)[ \t]*$)")
# Outside a fence, this one ends whatever came before it. With a bar it might head a table.
_CERTAIN = re.compile(r"(#{1,6})([ \t][^|]*|)")
# This one begins no block but a paragraph.
_PROSE = re.compile(r"(?![#>\[]|```|~~~|(?:[-+*]|\d+[.)])(?:[ \t]|$)|[-=_*:\s]+$)[^\s|][^|]*")


class Heading(NamedTuple):
    start: int  # lines count from 0
    content: int  # the line after it, or after its underline
    level: int
    words: str


def new_parser() -> "MarkdownIt":
    """One dialect for the commands and the page, so that they agree on what a heading is."""
    from markdown_it import MarkdownIt

    options = {"html": False, "linkify": False, "alerts": False}
    return MarkdownIt("gfm-like2", options | {"strikethrough_single_tilde": False})


def headings_of(body: str) -> list[Heading]:
    """In order, without those in code, a quotation or a list. It blocks."""
    lines = body.split("\n")
    notable = list(_notable(lines))
    found: list[Heading] = []
    tokens = _block_parser().parse(body, {"shortcut": (lines, notable, found)})
    for token, words in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            found.append(Heading(token.map[0], token.map[1], int(token.tag[1]), words.content))
    return sorted(found)


def _notable(lines: list[str]) -> Iterator[tuple[int, Heading | None]]:
    """Each such line's number, with the heading that it ends if that is plain to see."""
    for number, line in enumerate(lines):
        if not (notable := _NOTABLE.match(line)):
            continue
        if marked := _CERTAIN.fullmatch(line):
            yield number, Heading(number, number + 1, len(marked[1]), _unclosed(marked[2]))
        elif not (underline := notable["underline"]):
            yield number, None
        elif number and lines[number - 1].strip(" \t"):  # or else it underlines nothing
            first = number
            while first and _PROSE.fullmatch(lines[first - 1]):
                first -= 1
            words = "\n".join(lines[first:number]).strip()
            heading = Heading(first, number + 1, 1 if "=" in underline else 2, words)
            yield number, heading if first < number else None


@cache
def _block_parser() -> "MarkdownIt":
    parser = new_parser().disable(["inline", "text_join"])
    parser.block.ruler.before("table", "shortcut", _shortcut)
    return parser


def _shortcut(state: "StateBlock", start: int, end: int, _silent: bool) -> bool:
    """A block rule. It takes every heading up to the next line that needs the other rules."""
    if state.level:
        return False
    lines, notable, found = state.env["shortcut"]
    for index in range(bisect_left(notable, (start,)), len(notable)):
        number, heading = notable[index]
        if not (heading and (heading.start == number or _begins_a_block(heading, state, lines))):
            return state.line > start
        found.append(heading)
        state.line = heading.content
    state.line = end
    return True


def _begins_a_block(underlined: Heading, state: "StateBlock", lines: list[str]) -> bool:
    """Or else its words may go on from a list, a quotation or a table."""
    first = underlined.start
    return first == state.line or (first > state.line and not lines[first - 1].strip(" \t"))


def _unclosed(words: str) -> str:
    """Without the marks that may close a heading, as in `## Plan ##`."""
    bare = words.rstrip(" \t").rstrip("#")
    return (bare if bare.endswith((" ", "\t")) else words).strip()
