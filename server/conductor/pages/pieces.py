"""A region that lists sessions is an outline and a piece for each.

When one session of a hundred changes, only its piece is drawn, sent and morphed; the tab keeps
the outline. Otherwise a page's cost would grow with the number of sessions times the number of
their changes.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from markupsafe import Markup

_OPENING = re.compile(r"\s*<(\w+)")
_STAND_IN = re.compile(r'<\w+ id="(?P<id>[^"]+)" data-unchanged></\w+>')


class Piece(NamedTuple):
    basis: object
    html: str
    stand_in: Markup  # the same element, empty


class Region(NamedTuple):
    outline: str  # with a stand-in for each piece
    pieces: Mapping[str, Piece] = {}  # by element id
    basis: object = None

    def __html__(self) -> Markup:
        """Whole, as a page's template shows it."""
        return Markup(_STAND_IN.sub(lambda it: self.pieces[it["id"]].html, self.outline))

    def news(self, shown: "Region | None") -> dict[str, str]:
        """The pieces that another drawing of it lacks, or has otherwise."""
        had = shown.pieces if shown else {}
        return {
            name: piece.html
            for name, piece in self.pieces.items()
            if name not in had or had[name].html != piece.html
        }


class Pieces:
    """A template's `piece`: `{% call piece(id, basis) %}` goes around the element of that id.

    The basis is all that the element shows and that can change. Pieces do not nest.
    """

    def __init__(self, earlier: Iterable[Region]) -> None:
        self._earlier = [region.pieces for region in earlier]
        self.drawn: dict[str, Piece] = {}

    def __call__(self, name: str, basis: object, caller: Callable[[], str]) -> Markup:
        known = (pieces[name] for pieces in self._earlier if name in pieces)
        piece = next((each for each in known if each.basis == basis), None)
        self.drawn[name] = piece = piece or _piece(name, basis, caller())
        return piece.stand_in


def _piece(name: str, basis: object, html: str) -> Piece:
    opening = _OPENING.match(html)
    assert opening, "a piece is one element"
    stand_in = Markup('<{0} id="{1}" data-unchanged></{0}>').format(opening[1], name)
    return Piece(basis, str(html), stand_in)
