"""The normal form of conditions: for each symbol its values, equalities between symbols, and the rest as they are."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Generic, NamedTuple, TypeVar

from irtool.shapes.conditions import Claim, Condition, Junction, Operator, Relation, any_of, at_most, divisible, equals
from irtool.shapes.dims import broadcast_size
from irtool.shapes.polynomial import Dim, Expr, Quotient, Symbol, constant_term, exact_quotient, of_atom, polynomial
from irtool.shapes.solving.budget import Budget, weight
from irtool.shapes.solving.domain import Domain
from irtool.shapes.solving.one_symbol import restricted
from irtool.shapes.solving.products import fixed_product, with_product
from irtool.shapes.solving.size_sets import SizeSet

Source = TypeVar("Source")

_MAX_PRODUCTS = 8
_COPIES_PER_STEP = 8


class Narrowing(NamedTuple, Generic[Source]):
    """A condition in one symbol, and the values that were left after it."""

    condition: Condition
    source: Source
    values: SizeSet


class NormalForm(Generic[Source]):
    """It is equivalent to the conditions that it was given, for inputs whose sizes are at least 1.

    Each condition comes with a source, such as the op that needs it. `is_impossible` is set only on proof.
    `bindings` has the symbols that others decide, each with the source of its equality. Copies share the `budget`;
    once that is spent, conditions join the rest as they are.
    """

    def __init__(
        self,
        is_input: Callable[[Symbol], bool],
        given: Sequence[tuple[Claim, Source]] = (),
        budget: Budget | None = None,
    ) -> None:
        self.budget = budget or Budget(given)
        self.domain = Domain(is_input)
        self.is_impossible = False
        self.last_source: Source | None = None
        """The source of the last condition considered. If the form is impossible, that condition made it so."""
        self.narrowings: dict[Symbol, tuple[Narrowing[Source], ...]] = {}
        self.bindings: dict[Symbol, Source] = {}
        self.rest: dict[Condition, Source] = {}
        self._inequalities: dict[Dim, Relation] = {}
        """The inequalities among the rest, keyed by the difference of their sides without its constant term."""
        self._products: list[tuple[Condition, Dim, Dim]] = []
        self._changed: set[Symbol] = set()
        self._pending: deque[tuple[Claim, Source]] = deque()
        self.add(given)

    def copy(self) -> NormalForm[Source]:
        self.budget.spend(1 + (len(self.narrowings) + len(self.bindings) + len(self.rest)) // _COPIES_PER_STEP)
        other = copy(self)
        other.domain = self.domain.copy()
        other.narrowings, other.bindings, other.rest = dict(self.narrowings), dict(self.bindings), dict(self.rest)
        other._inequalities, other._changed, other._pending = dict(self._inequalities), set(), deque()
        return other

    def given(self, claim: Claim, source: Source) -> NormalForm[Source]:
        """A copy with one more condition."""
        other = self.copy()
        other.add([(claim, source)])
        return other

    def add(self, given: Iterable[tuple[Claim, Source]]) -> None:
        self._pending += given
        while (self._pending or self._changed) and not self.is_impossible:
            if self._pending:
                self._consider(*self._pending.popleft())
            elif self.budget.is_spent:
                self._changed = set()
            else:
                self.budget.spend(len(self.rest))
                stale = [condition for condition in self.rest if not self._changed.isdisjoint(condition.symbols)]
                self._pending += [(condition, self.rest.pop(condition)) for condition in stale]
                self._changed = set()

    def forget_data(self) -> bool:
        """Drop what is left of the conditions on sizes that only data decides, and say whether there were any."""
        symbols = {*self.narrowings, *self.bindings}.union(*[condition.symbols for condition in self.rest])
        self.rest = {each: source for each, source in self.rest.items() if all(map(self.domain.is_input, each.symbols))}
        return not all(map(self.domain.is_input, symbols))

    def absorb(self, size: int | Expr, other: int | Expr, source: Source) -> None:
        """Add that `other` is 1 or `size`, so that the two broadcast to `size`."""
        both = broadcast_size(size, other)
        if isinstance(both, Expr) and both != size:
            self.domain.replace(both, size)
            self._changed |= both.symbols
        self.add([(any_of(equals(other, 1), equals(other, size)), source)])

    def _consider(self, claim: Claim, source: Source) -> None:
        self.last_source = source
        if isinstance(claim, Condition) and self.budget.is_spent:
            self.rest.setdefault(claim, source)
        elif isinstance(claim, Condition):
            simple = self.domain.simplify_condition(claim)
            self.budget.spend(weight(claim) + self.domain.take_steps())
            self._take(simple, source)
        else:
            self._take(claim, source)

    def _take(self, claim: Claim, source: Source) -> None:
        if not isinstance(claim, Condition):
            self.is_impossible |= claim is False
        elif isinstance(claim, Junction) and claim.needs_all:
            self._pending.extendleft([(part, source) for part in reversed(claim.parts)])
        elif (multiplied := self._without_exact_division(claim)) is not None:
            self._pending.appendleft((multiplied, source))
        elif not (self._narrow(claim, source) or self._bind(claim, source) or self._is_covered(claim, source)):
            decided = self.by_products(claim)
            if isinstance(decided, bool):
                self.is_impossible |= not decided
            else:
                self.rest.setdefault(claim, source)
                if isinstance(claim, Relation) and claim.operator is Operator.DIVISIBLE:
                    self.domain.note_exact_division(claim.left, claim.right)
                if fixed := fixed_product(claim):
                    self._products = [*self._products[-_MAX_PRODUCTS:], (claim, *fixed)]

    def by_products(self, condition: Condition) -> Claim:
        """`condition`, rewritten with the other equalities among the rest that fix a product."""
        claim: Claim = condition
        for equality, product, value in self._products:
            if equality != condition and equality in self.rest and isinstance(claim, Condition):
                self.budget.spend(weight(claim))
                claim = with_product(claim, product, value)
        return self.domain.simplify_condition(claim) if claim != condition and isinstance(claim, Condition) else claim

    def _without_exact_division(self, condition: Condition) -> Claim:
        """`a // b == c` is `a == b * c` where `b` is known to divide `a`. None if there is no such quotient."""
        is_equality = isinstance(condition, Relation) and condition.operator is Operator.EQUALS
        gap = condition.left - condition.right if isinstance(condition, Relation) and is_equality else 0
        if not self.rest or not isinstance(gap, Expr):
            return None
        for quotient in [atom for atoms, _ in gap.terms for atom in atoms if isinstance(atom, Quotient)]:
            if self._divides(*quotient.arguments):
                dividend, divisor = quotient.arguments
                others = polynomial([term for term in gap.terms if quotient not in term[0]])
                factor = exact_quotient(gap - others, of_atom(quotient))
                return None if factor is None else equals(factor * dividend, -others * divisor)
        return None

    def _divides(self, dividend: int | Expr, divisor: int | Expr) -> bool:
        claim = divisible(dividend, divisor)
        is_known = isinstance(claim, Condition) and self.domain.simplify_condition(claim) in self.rest
        return is_known and self.domain.is_positive(divisor)

    def _narrow(self, condition: Condition, source: Source) -> bool:
        if len(condition.symbols) != 1:
            return False
        (symbol,) = condition.symbols
        before = self.domain.values(symbol)
        after = restricted(before, condition, self.budget)
        if after is None:
            return False
        if not after.size:
            self.is_impossible = True
        elif after.size < before.size:
            self.narrowings[symbol] = (*self.narrowings.get(symbol, ()), Narrowing(condition, source, after))
            self.domain.narrow(symbol, after)
            self._changed.add(symbol)
        return True

    def _bind(self, condition: Condition, source: Source) -> bool:
        if not isinstance(condition, Relation) or condition.operator is not Operator.EQUALS:
            return False
        solution = _solution(condition.left - condition.right, self.domain.is_input)
        if solution is None:
            return False
        symbol, value = solution
        # What was known of the symbol now applies to its value.
        self._pending.append((at_most(1 if self.domain.is_input(symbol) else 0, value), source))
        self._pending += [(each.condition, each.source) for each in self.narrowings.pop(symbol, ())]
        self.domain.bind(symbol, value)
        self.bindings[symbol] = source
        self._changed.add(symbol)
        return True

    def _is_covered(self, condition: Condition, source: Source) -> bool:
        """Compare an inequality with those that bound the same expression, from either side."""
        if not isinstance(condition, Relation) or condition.operator is not Operator.AT_MOST:
            return False
        gap = condition.right - condition.left
        if not isinstance(gap, Expr):
            return False
        slack = constant_term(gap)
        opposite, alike = self._inequalities.get(slack - gap), self._inequalities.get(gap - slack)
        if opposite is not None and opposite in self.rest and (room := slack + _slack(opposite)) <= 0:
            del self.rest[opposite]
            self._pending.append((equals(condition.left, condition.right) if room == 0 else False, source))
            return True
        if alike is not None and alike in self.rest:
            if _slack(alike) <= slack:
                return True
            del self.rest[alike]
        self._inequalities[gap - slack] = condition
        return False


def _slack(inequality: Relation) -> int:
    return constant_term(inequality.right) - constant_term(inequality.left)


def _solution(zero: Dim, is_input: Callable[[Symbol], bool]) -> tuple[Symbol, Dim] | None:
    """One symbol in terms of the others. An input's size is never told in terms of what data decides."""
    if not isinstance(zero, Expr):
        return None
    solutions = []
    is_about_inputs = all(map(is_input, zero.symbols))
    for monomial, coefficient in zero.terms:
        symbol = monomial[0] if len(monomial) == 1 else None
        if isinstance(symbol, Symbol) and (is_about_inputs or not is_input(symbol)):
            value = exact_quotient(of_atom(symbol) * coefficient - zero, coefficient)
            if isinstance(value, Expr) and symbol not in value.symbols:
                solutions.append((symbol, value))
    # `m == n + 1` says all by itself, where `n == m - 1` also needs `m >= 2`.
    return max(solutions, key=lambda each: (each[1].bounds[0] >= 0, each[0].serial), default=None)
