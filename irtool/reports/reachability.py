"""Counting the items that reach each end of a graph, without holding a set for every node at once."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple, TypeVar

from irtool.structure.components import strong_components

Node = TypeVar("Node", bound=Hashable)


class _Numbers(NamedTuple):
    """A set of numbers, as bits from `offset` up. Those that reach one node are mostly near each other."""

    offset: int
    bits: int

    def union(self, other: "_Numbers") -> "_Numbers":
        low, high = (self, other) if self.offset <= other.offset else (other, self)
        return _Numbers(low.offset, low.bits | (high.bits << (high.offset - low.offset)))


def count_arrivals(
    starts: Mapping[Node, Sequence[int]], successors: Callable[[Node], Iterable[Node]]
) -> dict[Node, int]:
    """For each node with no successor, how many distinct numbers reach it from the nodes at which they start.

    A node hands its set on once, when all its predecessors have, and then forgets it.
    """
    groups = strong_components(starts, successors)
    group_of = {node: number for number, group in enumerate(groups) for node in group}
    following = [
        list({group_of[each] for node in group for each in successors(node)} - {number})
        for number, group in enumerate(groups)
    ]
    waiting = Counter(later for laters in following for later in laters)
    ready = deque(number for number in range(len(groups)) if not waiting[number])
    arrived: dict[int, _Numbers] = {}
    counts: dict[Node, int] = {}
    while ready:
        number = ready.popleft()
        own = [_Numbers(each, 1) for node in groups[number] for each in starts.get(node, ())]
        numbers = reduce(_Numbers.union, [*own, arrived.pop(number)] if number in arrived else own)
        if not following[number]:
            counts.update(dict.fromkeys(groups[number], numbers.bits.bit_count()))
        for later in following[number]:
            arrived[later] = numbers.union(arrived[later]) if later in arrived else numbers
            waiting[later] -= 1
            if not waiting[later]:
                ready.append(later)
    return counts
