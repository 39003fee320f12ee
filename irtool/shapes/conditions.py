"""Conditions on sizes.

Each function here gives a `Claim`: True or False where that is proved, a `Condition` where it depends on the symbols,
and None where it depends on something unknown.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple, NoReturn, cast

from irtool.shapes.dims import Assuming, broadcast_parts, choice, equal, less_equal, maximum, minimum, plain
from irtool.shapes.estimates import extremes_in, linear_terms
from irtool.shapes.functions import Choice, Minimum
from irtool.shapes.polynomial import UNKNOWN, Dim, Expr, Symbol, Unknown, of_atom, polynomial, terms_of

_MAX_CASE_SPLITS = 8
_NO_TRUTH_VALUE = "A condition on sizes is neither true nor false: pass it to `require`, or use `less_equal`"


class Operator(StrEnum):
    EQUALS = "=="
    DIFFERS = "!="
    AT_MOST = "<="
    DIVISIBLE = "is a multiple of"
    BROADCASTABLE = "broadcasts with"


class Relation(NamedTuple):
    """At least one side is an expression."""

    operator: Operator
    left: int | Expr
    right: int | Expr

    def __bool__(self) -> NoReturn:
        raise TypeError(_NO_TRUTH_VALUE)

    @property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset().union(*[side.symbols for side in (self.left, self.right) if isinstance(side, Expr)])

    def substituted(self, change: Callable[[Dim], Dim]) -> Claim:
        return _RELATIONS[self.operator](change(self.left), change(self.right))


class Junction(NamedTuple):
    """All of two or more parts, or any of them. No part is a junction of the same kind."""

    needs_all: bool
    parts: tuple[Condition, ...]

    def __bool__(self) -> NoReturn:
        raise TypeError(_NO_TRUTH_VALUE)

    @property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset().union(*[part.symbols for part in self.parts])

    def substituted(self, change: Callable[[Dim], Dim]) -> Claim:
        return (all_of if self.needs_all else any_of)(*[part.substituted(change) for part in self.parts])


Condition = Relation | Junction
Claim = Condition | bool | None


def _relation(operator: Operator, a: Dim, b: Dim) -> Claim:
    a, b = plain(a), plain(b)
    return None if isinstance(a, Unknown) or isinstance(b, Unknown) else Relation(operator, a, b)


def equals(a: Dim, b: Dim) -> Claim:
    proved = equal(a, b)
    return _relation(Operator.EQUALS, a, b) if proved is None else proved


def differs(a: Dim, b: Dim) -> Claim:
    proved = equal(a, b)
    return _relation(Operator.DIFFERS, a, b) if proved is None else not proved


def at_most(a: Dim, b: Dim) -> Claim:
    proved = less_equal(a, b)
    return _relation(Operator.AT_MOST, a, b) if proved is None else proved


def below(a: Dim, b: Dim) -> Claim:
    return at_most(a + 1, b)


def divisible(dividend: Dim, divisor: Dim) -> Claim:
    """The claim that `dividend` is a multiple of `divisor`. Only 0 is a multiple of 0."""
    dividend, divisor = plain(dividend), plain(divisor)
    if divisor == 0:
        return equals(dividend, 0)
    remainder = dividend % divisor
    return remainder == 0 if isinstance(remainder, int) else _relation(Operator.DIVISIBLE, dividend, divisor)


def broadcastable(a: Dim, b: Dim) -> Claim:
    """The claim that the two sizes are equal, or one of them is 1."""
    if isinstance(a, Expr) and isinstance(b, Expr):
        left, right = set(broadcast_parts(a)), set(broadcast_parts(b))
        if left <= right or right <= left:
            return True
    cases = any_of(equals(a, b), equals(a, 1), equals(b, 1))
    return _relation(Operator.BROADCASTABLE, a, b) if isinstance(cases, Junction) else cases


_RELATIONS: dict[Operator, Callable[[Dim, Dim], Claim]] = {
    Operator.EQUALS: equals,
    Operator.DIFFERS: differs,
    Operator.AT_MOST: at_most,
    Operator.DIVISIBLE: divisible,
    Operator.BROADCASTABLE: broadcastable,
}


def all_of(*claims: Claim) -> Claim:
    return _junction(claims, needs_all=True)


def any_of(*claims: Claim) -> Claim:
    return _junction(claims, needs_all=False)


def _junction(claims: tuple[Claim, ...], needs_all: bool) -> Claim:
    deciding = not needs_all
    parts: dict[Condition, None] = {}
    has_unknown = False
    for claim in claims:
        if claim is deciding:
            return deciding
        if claim is None:
            has_unknown = True
        elif isinstance(claim, Junction) and claim.needs_all == needs_all:
            parts.update(dict.fromkeys(claim.parts))
        elif not isinstance(claim, bool):
            parts[claim] = None
    if has_unknown:
        return None
    if not parts:
        return needs_all
    return Junction(needs_all, tuple(parts)) if len(parts) > 1 else next(iter(parts))


def negation(claim: Claim) -> Claim:
    if claim is None or isinstance(claim, bool):
        return None if claim is None else not claim
    if isinstance(claim, Junction):
        return (any_of if claim.needs_all else all_of)(*map(negation, claim.parts))
    operator, a, b = claim
    match operator:
        case Operator.EQUALS:
            return differs(a, b)
        case Operator.DIFFERS:
            return equals(a, b)
        case Operator.AT_MOST:
            return below(b, a)
        case Operator.DIVISIBLE:
            return any_of(all_of(equals(b, 0), differs(a, 0)), all_of(differs(b, 0), differs(a % b, 0)))
    return all_of(differs(a, b), differs(a, 1), differs(b, 1))


def implies(premise: Claim, conclusion: Claim) -> Claim:
    return any_of(negation(premise), conclusion)


def select(claim: Claim, then: Dim, otherwise: Dim) -> Dim:
    """The size that is `then` where `claim` holds, else `otherwise`. Each need only be right in its own case."""
    return choice(_margin(claim), then, otherwise)


def assuming(claim: Claim, dim: Dim) -> Dim:
    """A size that equals `dim` wherever `claim` holds, and may be simpler."""
    margin = _margin(claim)
    return Assuming(margin)(dim) if isinstance(margin, Expr) else dim


def _margin(claim: Claim) -> Dim:
    """A number that is at least 0 just where `claim` holds."""
    if claim is None or isinstance(claim, bool):
        return UNKNOWN if claim is None else int(claim) - 1
    if isinstance(claim, Junction):
        return (minimum if claim.needs_all else maximum)(*map(_margin, claim.parts))
    operator, a, b = claim
    match operator:
        case Operator.AT_MOST:
            return b - a
        case Operator.EQUALS:
            return minimum(b - a, a - b)
        case Operator.DIFFERS:
            return maximum(b - a - 1, a - b - 1)
        case Operator.DIVISIBLE:
            return -(a % b) if less_equal(1, b) else UNKNOWN
    return _margin(any_of(equals(a, b), equals(a, 1), equals(b, 1)))


def is_true(element: object) -> Claim:
    """The claim that a boolean element is true. One that depends on sizes is an expression worth 0 or 1."""
    if isinstance(element, int):
        return bool(element)
    return not_negative(plain(element) - 1) if isinstance(element, Expr) else None


def not_negative(dim: Dim, splits: int = _MAX_CASE_SPLITS) -> Claim:
    """The claim `dim >= 0`, with each `min` and `max` taken apart: `min(a, b) >= 0` is `a >= 0 and b >= 0`."""
    proved = less_equal(0, dim)
    if proved is not None or not isinstance(dim, Expr):
        return proved
    if splits and (by_cases := _not_negative_by_cases(dim, splits // 2)) is not None:
        return by_cases
    for (atom, *others), coefficient in dim.terms[:1] if splits else ():
        if isinstance(atom, Choice) and not others and not any(isinstance(each, Expr) for each in atom.arguments[1:]):
            rest, (test, *numbers) = dim - of_atom(atom) * coefficient, atom.arguments
            then, otherwise = [less_equal(0, rest + number * coefficient) for number in numbers]
            if {then, otherwise} == {True, False}:  # A flag that a branch sets says no more than the branch's test.
                return not_negative(test if then else -1 - test, splits - 1)
    extremes = extremes_in(dim)
    if not extremes or not splits:
        return at_most(*sides(dim))
    extreme, coefficient = extremes[0]
    rest = dim - of_atom(extreme) * coefficient
    cases = [rest + argument * coefficient for argument in extreme.arguments]
    needs_all = isinstance(extreme, Minimum) == (coefficient > 0)
    if len(cases) == 2 and cases[0] + cases[1] == (0 if needs_all else -2):
        # `x >= 0 and -x >= 0`, or `x >= 1 or -x >= 1`.
        return equals(*sides(cases[0])) if needs_all else differs(*sides(cases[0] + 1))
    if len(extremes) > 1:  # The others recur in every case, so the work multiplies.
        splits //= len(cases)
    return (all_of if needs_all else any_of)(*[not_negative(case, splits) for case in cases])


def _not_negative_by_cases(dim: Expr, splits: int) -> Claim:
    """The claim `dim >= 0`, if `dim` has a choice for a term and one of its two cases decides it. Else None."""
    for chosen, factor in [term for term in linear_terms(dim) if isinstance(term[0], Choice)][:1]:
        test, *sizes = cast(Choice, chosen).arguments
        then, otherwise = (dim + (size - of_atom(chosen)) * factor for size in sizes)
        for is_case, size, other in ((test, then, otherwise), (-1 - test, otherwise, then)):
            if less_equal(0, size):
                return any_of(not_negative(is_case, splits), not_negative(other, splits))
            if less_equal(size, -1):
                return all_of(not_negative(-1 - is_case, splits), not_negative(other, splits))
    return None


def sides(difference: Dim) -> tuple[Dim, Dim]:
    """Two sums with no negative term, of which the second less the first is `difference`."""
    if isinstance(difference, Unknown):
        return difference, difference
    subtracted = polynomial([(monomial, -factor) for monomial, factor in terms_of(difference) if factor < 0])
    return subtracted, difference + subtracted
