"""The shape that start rules give a crew: a forest, laid out on a grid and put into words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from conductor.crews.plan import Role


class Ruled(NamedTuple):
    key: str
    name: str
    leader: str  # a key, or empty
    by_hand: bool


class Node(NamedTuple):
    key: str
    name: str
    leader: str
    by_hand: bool
    depth: int
    lane: int  # a leader shares its first follower's


class Shape:
    def __init__(self, members: Sequence[Ruled]) -> None:
        """Their rules have no cycle."""
        self._members = members
        self._lane = -1
        self.trees = [list(self._place(root, 0)) for root in members if not root.leader]
        self.nodes = [node for tree in self.trees for node in tree]  # each before its followers
        self.by_key = {node.key: node for node in self.nodes}
        self.depths = 1 + max((node.depth for node in self.nodes), default=0)
        self.lanes = max(self._lane + 1, 1)

    @classmethod
    def of(cls, roles: Sequence[Role]) -> "Shape":
        return cls([Ruled(r.name, r.name, r.leader, r.start.when == "manual") for r in roles])

    @property
    def edges(self) -> list[tuple[Node, Node]]:
        return [(self.by_key[node.leader], node) for node in self.nodes if node.leader]

    @property
    def summary(self) -> str:
        """Such as "5 · a chain of 3, 1 by hand, 1 alone"."""
        words = [f"a {_kind(tree)} of {len(tree)}" for tree in self.trees if len(tree) > 1]
        counts = {"by hand": len(self._loners(by_hand=True)), "alone": len(self._loners())}
        words += [f"{count} {how}" for how, count in counts.items() if count]
        return f"{len(self.nodes)} · {', '.join(words)}"

    @property
    def sentence(self) -> str:
        """Such as "lead → core start in a chain; docs waits for you; review starts at once"."""
        parts = [part for tree in self.trees if len(tree) > 1 for part in _in_order(tree)]
        if by_hand := [node.name for node in self.nodes if node.by_hand]:
            parts.append(_they(by_hand, "wait", "for you"))
        if alone := self._loners():
            parts.append(_they(alone, "start", "at once"))
        return "; ".join(parts)

    def _loners(self, *, by_hand: bool = False) -> list[str]:
        return [first.name for first, *rest in self.trees if not rest and first.by_hand == by_hand]

    def _place(self, member: Ruled, depth: int) -> Iterator[Node]:
        followers = [other for other in self._members if other.leader == member.key]
        yield Node(*member, depth, self._lane + 1)
        self._lane += not followers
        for follower in followers:
            yield from self._place(follower, depth + 1)


def _kind(tree: list[Node]) -> str:
    return "chain" if tree[-1].lane == tree[0].lane else "tree"


def _in_order(tree: list[Node]) -> Iterator[str]:
    if _kind(tree) == "chain":
        yield f"{' → '.join(node.name for node in tree)} start in a chain"
        return
    for leader in tree:
        if followers := [node.name for node in tree if node.leader == leader.key]:
            yield _they(followers, "start", f"after {leader.name}")


def _they(names: list[str], verb: str, rest: str) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last} {verb} {rest}" if others else f"{last} {verb}s {rest}"
