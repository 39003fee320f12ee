"""Sharper bounds than an expression carries, from its products, its quotients and the cases of its `min` and `max`."""

from math import inf

from irtool.shapes.functions import Choice, Extreme
from irtool.shapes.polynomial import (
    UNKNOWN,
    Atom,
    Bound,
    Call,
    Dim,
    Expr,
    Maximum,
    Quotient,
    bounds,
    calls_within,
    constant_term,
    of_atom,
    polynomial,
)

_MAX_CASE_SPLITS = 2
_MAX_EXPANDED_DEGREE = 5
_MAX_QUOTIENTS = 3


def least_value(dim: Dim, splits: int = _MAX_CASE_SPLITS) -> Bound:
    """A lower bound, sharpened by putting each argument of a `min` or `max` in its place in turn."""
    least = bounds(dim)[0]
    if least < 0 and isinstance(dim, Expr) and 1 < len(dim.terms[0][0]) <= _MAX_EXPANDED_DEGREE:
        least = max(least, _least_of_products(dim))
    if least == -inf:
        least = _least_without_rounding(dim)
    for extreme, coefficient in extremes_in(dim)[:1] if splits else ():
        rest = dim - of_atom(extreme) * coefficient
        cases = [least_value(rest + argument * coefficient, splits - 1) for argument in extreme.arguments]
        least = max(least, max(cases) if isinstance(extreme, Maximum) == (coefficient > 0) else min(cases))
    for chosen, coefficient in linear_terms(dim) if splits and least < 0 else ():
        if isinstance(chosen, Choice):
            rest = dim - of_atom(chosen) * coefficient
            return max(
                least, min([least_value(rest + each * coefficient, splits - 1) for each in chosen.arguments[1:]])
            )
    return least


def _least_without_rounding(dim: Dim) -> Bound:
    """A lower bound from `x - d < d * (x // d) <= x`, which shows that `x % d` lies from 0 to `d - 1`."""
    scale = 1
    for _ in range(_MAX_QUOTIENTS):
        terms = [(atom, factor) for atom, factor in linear_terms(dim) if isinstance(atom, Quotient)]
        if not terms or not isinstance(dim, Expr) or len(dim.terms) < 2:
            break
        quotient, factor = max(terms, key=lambda term: term[0].depth)
        dividend, divisor = quotient.arguments
        if not isinstance(divisor, int):
            break
        worst = dividend - divisor + 1 if factor > 0 else dividend
        dim, scale = (dim - of_atom(quotient) * factor) * divisor + worst * factor, scale * divisor
        if (least := bounds(dim)[0]) > -inf:
            return -(-least // scale)
    return -inf


def _least_of_products(dim: Expr) -> Bound:
    """A lower bound from writing each atom as its least value plus something: `a * b - a >= 0` if `b >= 1`."""
    expanded: dict[tuple[Atom, ...], Bound] = {}
    for monomial, coefficient in dim.terms:
        terms: list[tuple[tuple[Atom, ...], Bound]] = [((), coefficient)]
        for atom in monomial:
            low = atom.bounds[0]
            if low == -inf:
                return -inf
            terms = [((*atoms, atom), c) for atoms, c in terms] + [(atoms, c * low) for atoms, c in terms if low]
        for atoms, factor in terms:
            expanded[atoms] = expanded.get(atoms, 0) + factor
    return expanded.get((), 0) if all(factor >= 0 for atoms, factor in expanded.items() if atoms) else -inf


def without_inner_floor(dim: Dim) -> Dim:
    """A size with the same `max(0, size)`. Stacked windows give `max(0, (max(0, x) + 1) // 2 - 1)`, which needs one."""
    if not isinstance(dim, Expr) or dim.depth == 0:
        return dim
    for inner in calls_within(dim)[-2:] if dim.weight == dim.depth + 1 else ():
        if isinstance(inner, Maximum) and len(inner.arguments) == 2 and inner.arguments[0] == 0:
            floored = _increasing_in(dim, inner, 0)
            if isinstance(floored, int) and floored <= 0:
                return _increasing_in(dim, inner, inner.arguments[1])
    return dim


def _increasing_in(dim: int | Expr, call: Call, value: Dim) -> Dim:
    """`dim` with `value` for `call`, if it only scales, shifts and divides that call by numbers. Otherwise unknown."""
    if (
        not isinstance(dim, Expr)
        or len(dim.terms[0][0]) != 1
        or (dim - constant_term(dim)) != polynomial(dim.terms[:1])
    ):
        return UNKNOWN
    (atom,), factor = dim.terms[0]
    if factor < 0 or not isinstance(atom, Call):
        return UNKNOWN
    if atom is not call:
        is_division = isinstance(atom, Quotient) and isinstance(atom.arguments[1], int)
        value = _increasing_in(atom.arguments[0], call, value) // atom.arguments[1] if is_division else UNKNOWN
    return value * factor + constant_term(dim)


def extremes_in(dim: Dim) -> list[tuple[Call, int]]:
    """The terms that are a multiple of a `min` or a `max`."""
    return [(atom, factor) for atom, factor in linear_terms(dim) if isinstance(atom, Extreme)]


def linear_terms(dim: Dim) -> list[tuple[Atom, int]]:
    return [(atoms[0], factor) for atoms, factor in dim.terms if len(atoms) == 1] if isinstance(dim, Expr) else []
