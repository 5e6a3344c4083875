"""A pad as HTML that is safe in our pages. The parser escapes all HTML that the text holds."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from conductor.commons.pads.headings import new_parser

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_RENDERED_CHARS = 200_000  # the rest is shown as it was written
MAX_ADDRESS_CHARS = 500_000  # in all: a reference can repeat a long one at every third character

_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)
_TASK = Markup('<li class="task"><input type="checkbox" aria-label="Done" disabled {}>')


def rendered(body: str) -> Markup:
    """It blocks."""
    cut = len(body)
    if cut > MAX_RENDERED_CHARS:
        cut = body.rfind("\n", 0, MAX_RENDERED_CHARS) + 1
    parser = _parser()
    tokens = parser.parse(body[:cut])
    room = MAX_ADDRESS_CHARS
    for link in _links(tokens):
        address = str(link.attrs.get("href") or link.attrs.get("src") or "")
        room -= len(address)
        link.attrs = {}
        if room >= 0 and _ADDRESS.match(address):
            link.attrs = {"href": address, "target": "_blank", "rel": "noreferrer"}
    html = Markup(parser.renderer.render(tokens, parser.options, {}))
    if rest := body[cut:]:
        html += Markup('<pre class="unrendered">{}</pre>').format(rest)
    return html


def _links(tokens: list["Token"]) -> Iterator["Token"]:
    inline = (child for token in tokens for child in token.children or ())
    return (each for each in inline if each.type in ("link_open", "image"))


@cache
def _parser() -> "MarkdownIt":
    parser = new_parser()
    parser.add_render_rule("image", _image_as_link)
    parser.add_render_rule("list_item_open", _list_item)
    return parser


def _image_as_link(renderer: Any, tokens: list["Token"], index: int, *_: object) -> str:
    """Fetching it would tell its server who reads the pad."""
    image = tokens[index]
    attributes = Markup(renderer.renderAttrs(image))
    return str(Markup("<a{}>{}</a>").format(attributes, image.content or "image"))


def _list_item(_renderer: Any, tokens: list["Token"], index: int, *_: object) -> str:
    checked = tokens[index].meta.get("checked")
    return "<li>" if checked is None else str(_TASK.format("checked" if checked else ""))
