"""A relation in its lowest terms."""

from collections.abc import Callable, Sequence
from math import gcd

from irtool.shapes.conditions import (
    Claim,
    Operator,
    Relation,
    all_of,
    any_of,
    differs,
    divisible,
    equals,
    not_negative,
    sides,
)
from irtool.shapes.dims import broadcast_parts, less_equal, product
from irtool.shapes.estimates import extremes_in
from irtool.shapes.polynomial import (
    Atom,
    Dim,
    Expr,
    Quotient,
    common_atoms,
    constant_term,
    content,
    of_atom,
    terms_of,
    without_atoms,
)

IsPositive = Callable[[Dim], bool]


def reduced(relation: Relation, is_positive: IsPositive) -> Claim:
    """The same condition, with common factors cancelled and each `min` and `max` taken apart."""
    operator, left, right = relation
    if operator is Operator.BROADCASTABLE:
        return relation
    if operator is Operator.DIVISIBLE:
        return _divisibility(*_cancelled([left, right], is_positive))
    gap = right - left
    gap = _cancelled([gap], is_positive)[0] if isinstance(gap, Expr) else gap
    if not isinstance(gap, Expr):
        return relation._replace(left=0, right=gap).substituted(lambda side: side) if isinstance(gap, int) else relation
    common = content(gap)
    if operator is Operator.AT_MOST:
        return not_negative(gap // common)
    if constant_term(gap) % common:
        return operator is Operator.DIFFERS
    gap = gap // common
    return _is_zero(gap, is_positive) if operator is Operator.EQUALS else differs(*_ordered_sides(gap))


def _cancelled(dims: list[int | Expr], is_positive: IsPositive) -> list[Dim]:
    shared = [atom for atom in common_atoms(*dims) if is_positive(of_atom(atom))]
    return [without_atoms(dim, shared) for dim in dims]


def _ordered_sides(gap: Dim) -> tuple[Dim, Dim]:
    """The same for `gap` and for `-gap`."""
    return sides(-gap if isinstance(gap, Expr) and gap.terms[0][1] > 0 else gap)


def _is_zero(gap: Dim, is_positive: IsPositive) -> Claim:
    left, right = _ordered_sides(gap)
    if right == 1 and isinstance(left, Expr) and len(parts := broadcast_parts(left)) > 1:
        return all_of(*[equals(part, 1) for part in parts])
    for signed in (gap, -gap) if extremes_in(gap) else ():
        if less_equal(signed, 0):  # `min(n, m) == n` is `n <= m`.
            return not_negative(signed)
    for a, b in ((left, right), (right, left)):
        claim = _as_tiling(a, b)
        claim = _as_levels(a, b, is_positive) if claim is None else claim
        if claim is not None:
            return claim
    return equals(left, right)


def _as_levels(fine: Dim, coarse: Dim, is_positive: IsPositive) -> Claim:
    """The cells of a pyramid's levels, counted from the image and by doubling the coarsest level, axis by axis.

    Each factor such as `(h + 7) // 8` is at most `4 * ((h + 31) // 32)`. The totals agree only if none is less.
    """
    if not isinstance(fine, Expr) or not isinstance(coarse, Expr) or len(coarse.terms) > 1:
        return None
    tight: dict[Dim, Dim] = {}
    greatest: Dim = 0
    for monomial, coefficient in fine.terms:
        for atom in monomial:
            bound = _multiple_above(atom, coarse.terms[0][0])
            if bound is None or not is_positive(of_atom(atom)):
                return None
            tight[of_atom(atom)] = bound
        greatest += product([coefficient, *[tight[of_atom(atom)] for atom in monomial]])
    is_split = greatest == coarse and len(tight) > 1
    return all_of(*[equals(*pair) for pair in tight.items()]) if is_split else None


def _multiple_above(atom: Atom, others: Sequence[Atom]) -> Dim | None:
    """A multiple of one of `others` that `atom` never exceeds, and that grows at the same rate."""
    step = atom.arguments[1] if isinstance(atom, Quotient) else 1
    for other in others:
        stride = other.arguments[1] if isinstance(other, Quotient) else 1
        if other.symbols == atom.symbols and isinstance(step, int) and isinstance(stride, int):
            multiple = of_atom(other) * (stride // step)
            if less_equal(of_atom(atom), multiple):
                return multiple
    return None


def _as_tiling(tiled: Dim, whole: Dim) -> Claim:
    """`12 * (h // 4) * (w // 3) == h * w` needs both divisions to be exact, unless the product is 0."""
    if not isinstance(tiled, Expr) or not isinstance(whole, Expr) or len(tiled.terms) > 1:
        return None
    ((monomial, coefficient),) = tiled.terms
    factors = [of_atom(atom) for atom in common_atoms(whole)]
    undivided: list[Dim] = []
    divisions: list[tuple[Dim, int]] = []
    for atom in monomial:
        division = None if of_atom(atom) in factors else _division(atom, factors)
        undivided.append(division[0] if division else of_atom(atom))
        divisions += [division] if division else []
    is_tiling = product([coefficient, *undivided]) == whole * product([divisor for _, divisor in divisions])
    if not divisions or not is_tiling or not all(less_equal(0, size) for size in undivided):
        return None
    return any_of(*[equals(size, 0) for size in undivided], all_of(*[divisible(*each) for each in divisions]))


def _division(atom: Atom, dividends: list[Dim]) -> tuple[Dim, int] | None:
    """`atom` as a quotient by a number, of one of `dividends` if it can be: `h // 28` is `(h // 4) // 7`."""
    if not isinstance(atom, Quotient) or not isinstance(divisor := atom.arguments[1], int):
        return None
    for dividend in dividends:
        inner = dividend.atom if isinstance(dividend, Expr) else None
        step = inner.arguments[1] if isinstance(inner, Quotient) else None
        if isinstance(step, int) and divisor % step == 0 and dividend // (divisor // step) == of_atom(atom):
            return dividend, divisor // step
    return atom.arguments[0], divisor


def _divisibility(dividend: Dim, divisor: Dim) -> Claim:
    if not isinstance(dividend, int | Expr) or not isinstance(divisor, int | Expr):
        return None
    common = gcd(*[coefficient for side in (dividend, divisor) for _, coefficient in terms_of(side)]) or 1
    dividend, divisor = dividend // common, divisor // common
    if not isinstance(divisor, int) or not isinstance(dividend, Expr):
        return divisible(dividend, divisor)
    if gcd(content(dividend), divisor) > 1:  # The constant term has no part in that factor.
        return False
    return divisible(dividend // gcd(content(dividend), constant_term(dividend)), abs(divisor))
