"""Simplifying sizes and conditions, given what is known of each symbol."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from math import gcd, inf
from typing import NamedTuple

from irtool.shapes.conditions import Claim, Condition, Junction, Relation, all_of, any_of
from irtool.shapes.dims import SizeRebuilder, less_equal, plain, product, total
from irtool.shapes.equalities import Equalities
from irtool.shapes.errors import ShapeError
from irtool.shapes.functions import Positive
from irtool.shapes.polynomial import Call, Dim, Expr, Symbol, Unknown, call, of_atom
from irtool.shapes.solving.reduction import reduced
from irtool.shapes.solving.size_sets import SizeSet

_ANY_SIZE = SizeSet.at_least(0)
_NOT_EMPTY = SizeSet.at_least(1)


class _StandIn(NamedTuple):
    """The origin of a symbol `k` for which `symbol` is `modulus * k + residue`."""

    symbol: Symbol
    modulus: int
    residue: int


class Domain:
    """The values that each symbol can have, and the symbols that others decide. An input's size is at least 1.

    To simplify a size, each symbol gives way to one that has its bounds and its congruence built in. The algebra
    does the rest, and then the symbols are put back.
    """

    def __init__(self, is_input: Callable[[Symbol], bool]) -> None:
        self.is_input = is_input
        self._values: dict[Symbol, SizeSet] = {}
        self._equalities = Equalities()
        self._replaced: dict[Dim, Dim] = {}
        self._positive: set[Dim] = set()
        self._forget_rewriting()

    def copy(self) -> Domain:
        other = copy(self)
        other._values, other._replaced, other._positive = dict(self._values), dict(self._replaced), set(self._positive)
        other._equalities = self._equalities.copy()
        other._forget_rewriting()
        return other

    def _forget_rewriting(self) -> None:
        self._backward = _Restorer()
        self._forward = _Bounder(self._stand_in, self._backward, self._positive, self._replaced)

    def take_steps(self) -> int:
        """The work of rewriting that has been done since this was last asked."""
        steps, self._backward.steps = self._backward.steps, 0
        return steps

    def values(self, symbol: Symbol) -> SizeSet:
        """For a symbol that no others decide."""
        return self._values.get(symbol) or (_NOT_EMPTY if self.is_input(symbol) else _ANY_SIZE)

    def definition(self, symbol: Symbol) -> Dim:
        """`symbol` in terms of those that no others decide."""
        return self._equalities.resolve_dim(of_atom(symbol))

    def narrow(self, symbol: Symbol, values: SizeSet) -> None:
        self._values[symbol] = values
        self._forget_rewriting()

    def bind(self, symbol: Symbol, value: Dim) -> None:
        self._equalities.bind(symbol, value)
        self._forget_rewriting()

    def replace(self, atom: Dim, value: Dim) -> None:
        self._replaced[atom] = value
        self._forget_rewriting()

    def note_exact_division(self, dividend: Dim, divisor: Dim) -> None:
        """Its quotient cannot be 0, which bounds do not show: the -1 of a reshape is empty only if the tensor is."""
        if self.is_positive(dividend) and self.is_positive(divisor):
            self._positive.add(dividend // divisor)

    def simplify(self, dim: Dim) -> Dim:
        """A size that equals `dim` throughout the domain: under `h % 8 == 0`, `8 * (h // 8)` is `h`."""
        try:
            simple = self._backward(self._forward(dim))
        except ShapeError:  # A broadcast that is impossible here, which its own condition says.
            return dim
        return dim if isinstance(simple, Unknown) else simple

    def simplify_condition(self, condition: Condition) -> Claim:
        if isinstance(condition, Junction):
            return (all_of if condition.needs_all else any_of)(*map(self.simplify_condition, condition.parts))
        simple = condition.substituted(self.simplify)
        if not isinstance(simple, Relation):
            return simple
        try:
            bounded = simple.substituted(self._forward)
            if isinstance(bounded, Relation) and bounded.operator is simple.operator:
                proved = reduced(bounded, lambda dim: bool(less_equal(1, dim)))
                simple = proved if isinstance(proved, bool) else simple
            elif bounded is not None:  # It is decided, or only one case of a broadcast is left.
                simple = bounded.substituted(self._backward) if isinstance(bounded, Condition) else bounded
            lowest = reduced(simple, self.is_positive) if isinstance(simple, Relation) else simple
            return self._without_decided_cases(lowest) if isinstance(lowest, Junction) else lowest
        except ShapeError:
            return simple

    def _without_decided_cases(self, condition: Condition) -> Claim:
        if isinstance(condition, Junction):
            return (all_of if condition.needs_all else any_of)(*map(self._without_decided_cases, condition.parts))
        bounded = condition.substituted(self._forward)
        return bounded if isinstance(bounded, bool) else condition

    def is_positive(self, dim: Dim) -> bool:
        try:
            return bool(less_equal(1, self._forward(dim)))
        except ShapeError:
            return False

    def _stand_in(self, symbol: Symbol) -> Dim:
        definition = self.definition(symbol)
        if not isinstance(definition, Expr) or definition.atom is not symbol:
            return self._forward(definition)
        values = self.values(symbol)
        if values.size == 1:
            return values.least
        least, greatest, modulus, (residue,) = values.hull()
        bounds = (least // modulus, greatest // modulus if values.is_bounded else inf)
        return of_atom(Symbol(origin=_StandIn(symbol, modulus, residue), bounds=bounds)) * modulus + residue


class _Bounder(SizeRebuilder):
    """Puts in the stand-ins, marks the quotients that are `positive`, and puts others for the calls `replaced`."""

    def __init__(
        self, stand_in: Callable[[Symbol], Dim], restore: SizeRebuilder, positive: set[Dim], replaced: dict[Dim, Dim]
    ) -> None:
        super().__init__(stand_in, plain)
        self._restore = restore
        self._positive = positive
        self._replaced = replaced

    def _call(self, atom: Call) -> Dim:
        bounded = super()._call(atom)
        if not isinstance(bounded, Expr) or not (self._positive or self._replaced):
            return bounded
        restored = self._restore(bounded)
        if restored in self._replaced:
            return self(self._replaced[restored])
        return call(Positive, bounded) if restored in self._positive and bounded.bounds[0] < 1 else bounded


class _Restorer(SizeRebuilder):
    """Puts the symbols back. If `h` is `8 * k`, then `k` becomes `h // 8`, and `4 * k` becomes `h // 2`."""

    def __init__(self) -> None:
        super().__init__(mark=plain)
        self.steps = 0

    def _sum(self, dim: Expr) -> Dim:
        self.steps += sum([len(monomial) + 1 for monomial, _ in dim.terms])
        terms = []
        for monomial, coefficient in dim.terms:
            factors: list[Dim] = []
            for atom in monomial:
                if isinstance(atom, Symbol) and isinstance(atom.origin, _StandIn):
                    symbol, modulus, residue = atom.origin
                    common = gcd(coefficient, modulus)
                    coefficient, divisor = coefficient // common, modulus // common
                    factors.append(of_atom(symbol) // divisor - residue // divisor)
                else:
                    factors.append(self._atom(atom))
            terms.append(product([coefficient, *factors]))
        return total(terms)
