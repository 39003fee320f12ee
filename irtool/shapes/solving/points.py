"""Sizes and conditions where each symbol has a value."""

from bisect import bisect_left
from collections.abc import Callable
from math import prod

from irtool.shapes.conditions import Condition, Junction, Operator
from irtool.shapes.polynomial import Atom, Expr, Symbol, calls_within


class Point:
    """A division by zero or an impossible broadcast has some value here: the op that does it has its own condition."""

    def __init__(self, value_of: Callable[[Symbol], int]) -> None:
        self._value_of = value_of
        self._atoms: dict[Atom, int] = {}

    def value(self, dim: int | Expr) -> int:
        if isinstance(dim, Expr):
            for call in calls_within(dim, self._atoms):
                self._atoms[call] = call.apply(list(map(self._sum, call.arguments)))
        return self._sum(dim)

    def meets(self, condition: Condition | bool) -> bool:
        if isinstance(condition, bool):
            return condition
        if isinstance(condition, Junction):
            return (all if condition.needs_all else any)(map(self.meets, condition.parts))
        a, b = self.value(condition.left), self.value(condition.right)
        match condition.operator:
            case Operator.EQUALS:
                return a == b
            case Operator.DIFFERS:
                return a != b
            case Operator.AT_MOST:
                return a <= b
            case Operator.DIVISIBLE:
                return (a % b if b else a) == 0
        return a == b or 1 in (a, b)

    def _sum(self, dim: int | Expr) -> int:
        if isinstance(dim, int):
            return dim
        return sum([prod(map(self._atom, monomial), start=coefficient) for monomial, coefficient in dim.terms])

    def _atom(self, atom: Atom) -> int:
        return self._value_of(atom) if isinstance(atom, Symbol) else self._atoms[atom]


def least_for_which(holds: Callable[[int], bool], last: int) -> int:
    """A small number for which `holds`, given that it does for `last`: the least, if it goes on holding from there."""
    return bisect_left(range(last), True, key=holds)
