"""Where a graph's nodes and edges lie, in pixels. The browser picks one of the two directions."""

from math import hypot
from typing import NamedTuple

from conductor.crews.shape import Shape

WIDTH, HEIGHT = 216, 88  # of a node
MARGIN = 64
BOW = 124  # how far a handoff's curve is pulled aside, to clear the nodes on its way


class Point(NamedTuple):
    x: float
    y: float

    def __str__(self) -> str:
        return f"{self.x:.0f},{self.y:.0f}"

    def moved(self, x: float, y: float) -> "Point":
        return Point(self.x + x, self.y + y)

    def halfway_to(self, other: "Point") -> "Point":
        return Point((self.x + other.x) / 2, (self.y + other.y) / 2)


class Curve(NamedTuple):
    path: str
    middle: Point


class Layout:
    def __init__(self, shape: Shape, direction: str) -> None:
        self.direction = direction
        self._shape = shape
        self._down = direction == "down"
        last = self._cell(shape.depths - 1, shape.lanes - 1)
        self.size = last.moved(WIDTH / 2 + MARGIN, HEIGHT / 2 + MARGIN)

    def centre(self, key: str) -> Point:
        node = self._shape.by_key[key]
        return self._cell(node.depth, node.lane)

    def rule(self, leader: str, follower: str) -> Curve:
        x, y = (0, HEIGHT / 2) if self._down else (WIDTH / 2, 0)
        start, end = self.centre(leader).moved(x, y), self.centre(follower).moved(-x, -y)
        middle = start.halfway_to(end)
        if self._down:
            pulls = f"{Point(start.x, middle.y)} {Point(end.x, middle.y)}"
        else:
            pulls = f"{Point(middle.x, start.y)} {Point(middle.x, end.y)}"
        return Curve(f"M{start} C{pulls} {end}", middle)

    def handoff(self, sender: str, receiver: str) -> Curve:
        """It bows to its left, so that one in the other direction lies apart from it."""
        a, b = self.centre(sender), self.centre(receiver)
        length = hypot(b.x - a.x, b.y - a.y)
        left = Point((b.y - a.y) / length, (a.x - b.x) / length)
        pull = a.halfway_to(b).moved(left.x * (BOW + WIDTH / 3), left.y * BOW)
        start, end = _border(a, pull), _border(b, pull)
        return Curve(f"M{start} Q{pull} {end}", start.halfway_to(end).halfway_to(pull))

    def _cell(self, depth: int, lane: int) -> Point:
        first = Point(MARGIN + WIDTH / 2, MARGIN + HEIGHT / 2)
        if self._down:
            return first.moved(lane * (WIDTH + 48), depth * (HEIGHT + 72))
        return first.moved(depth * (WIDTH + 116), lane * (HEIGHT + 44))


def layouts(shape: Shape) -> list[Layout]:
    return [Layout(shape, "across"), Layout(shape, "down")]


def _border(centre: Point, outside: Point) -> Point:
    """Where the line between them leaves the node."""
    x, y = outside.x - centre.x, outside.y - centre.y
    beyond = max(abs(x) / (WIDTH / 2), abs(y) / (HEIGHT / 2))
    return centre.moved(x / beyond, y / beyond)
