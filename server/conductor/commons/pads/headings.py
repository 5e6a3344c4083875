"""Finding a pad's headings. The parser is slow, so it is led past text that leaves no doubt."""

import re
from bisect import bisect_left
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

# Only such a line can be a heading, underline one, or hide one in a fence.
_NOTABLE = re.compile(r" {0,3}(?:#|```|~~~|(?:=+|-+)[ \t]*$)")
# Outside a fence, this one ends whatever came before it. With a bar it might head a table.
_CERTAIN = re.compile(r"(#{1,6})([ \t][^|]*|)")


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
    notable = [number for number, line in enumerate(lines) if _NOTABLE.match(line)]
    found: list[Heading] = []
    tokens = _block_parser().parse(body, {"shortcut": (lines, notable, found)})
    for token, words in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            found.append(Heading(token.map[0], token.map[1], int(token.tag[1]), words.content))
    return sorted(found)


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
    for index in range(bisect_left(notable, start), len(notable)):
        if not (heading := _CERTAIN.fullmatch(lines[number := notable[index]])):
            return state.line > start
        found.append(Heading(number, number + 1, len(heading[1]), _unclosed(heading[2])))
        state.line = number + 1
    state.line = end
    return True


def _unclosed(words: str) -> str:
    """Without the marks that may close a heading, as in `## Plan ##`."""
    bare = words.rstrip(" \t").rstrip("#")
    return (bare if bare.endswith((" ", "\t")) else words).strip()
