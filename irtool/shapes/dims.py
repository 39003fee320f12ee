"""Comparing and combining sizes. Comparisons answer True, False, or None when they cannot tell."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import permutations
from math import inf, prod
from typing import cast

from irtool.shapes.errors import ShapeError
from irtool.shapes.polynomial import UNKNOWN, Atom, Call, Dim, Expr, Symbol, Unknown, bounds, call, of_atom, remembered

_MAX_CASE_SPLITS = 2


@contextmanager
def collecting_equalities() -> Iterator[list[tuple[Dim, Dim]]]:
    """Goes when its last user has moved to `Requirements`."""
    with import_module("irtool.shapes.requirements").Requirements() as stated:
        yield stated.equalities


def less_equal(a: Dim, b: Dim) -> bool | None:
    if isinstance(a, int) and isinstance(b, int):
        return a <= b
    return True if _least_gap(a, b) >= 0 else False if _least_gap(b, a) > 0 else None


def less(a: Dim, b: Dim) -> bool | None:
    reverse = less_equal(b, a)
    return None if reverse is None else not reverse


def equal(a: Dim, b: Dim) -> bool | None:
    if isinstance(a, int) and isinstance(b, int):
        return a == b
    if a is UNKNOWN or b is UNKNOWN:
        return None
    return True if plain(a) == plain(b) else False if _least_gap(a, b) > 0 or _least_gap(b, a) > 0 else None


def simpler(a: Dim, b: Dim) -> Dim:
    """Of two sizes that are equal, the one to keep."""
    return min(a, b, key=_complexity)


def unequal(a: Dim, b: Dim) -> ShapeError:
    return ShapeError(f"Dimensions must be equal, but are {brief(a)} and {brief(b)}")


def product(dims: Iterable[Dim]) -> Dim:
    return prod(dims, start=1)


def total(dims: Iterable[Dim]) -> Dim:
    """The sum. The two parts of a tensor that was cut, `min(n, 1)` and `max(n - 1, 0)`, add up to `n` again."""
    result = sum(dims, start=0)
    binary = [extreme for extreme, factor in extremes_in(result) if factor == 1 and len(extreme.arguments) == 2]
    for low, high in permutations(binary, 2):
        p, q = low.arguments
        for r, s in permutations(high.arguments) if (low.function, high.function) == ("min", "max") else ():
            if p - q + s - r == 0:
                return result - of_atom(low) - of_atom(high) + p + s
    return result


def ceil_div(dividend: Dim, divisor: Dim) -> Dim:
    return (dividend + divisor - 1) // divisor


def minimum(*dims: Dim) -> Dim:
    return _extreme("min", dims, lambda a, b: _least_gap(a, b) >= 0)


def maximum(*dims: Dim) -> Dim:
    return _extreme("max", dims, lambda a, b: _least_gap(b, a) >= 0)


def broadcast_size(a: Dim, b: Dim) -> Dim:
    """What `broadcast_dims` gives, without stating a requirement."""
    if a == b or b == 1:
        return a
    if a == 1:
        return b
    a_fixed, b_fixed = equal(a, 1) is False, equal(b, 1) is False
    if a_fixed and b_fixed:
        if equal(a, b) is False:
            raise unequal(a, b)
        return simpler(a, b)
    if a_fixed or b_fixed:
        return a if a_fixed else b
    if not isinstance(a, Expr) or not isinstance(b, Expr):
        return UNKNOWN
    parts = {*_arguments("broadcast", a), *_arguments("broadcast", b)}
    return _call("broadcast", [part for part in parts if not _is_one_or_among(part, parts)])


def as_size(dim: Dim) -> Dim:
    """`dim` marked as not negative, which `height - 2` does not show by itself. Results lose the mark."""
    return call("size", dim) if isinstance(dim, Expr) and dim.bounds[0] < 0 else dim


def plain(dim: Dim) -> Dim:
    """`dim` without the marks of `as_size`."""
    return _unmarked(dim, 0) if isinstance(dim, Expr) and dim.is_marked else dim


def substitute(dim: Dim, replacement: Callable[[Symbol], Dim]) -> Dim:
    """`dim` with each symbol replaced, and simplified again."""
    return _rebuild(dim, replacement, as_size)


def unless_empty(dim: Dim) -> Dim:
    """`dim` wherever none of its symbols is 0, simplified for that case."""
    try:
        shifted = _rebuild(dim, lambda symbol: of_atom(symbol) + 1, plain)
        return _rebuild(shifted, lambda symbol: of_atom(symbol) - 1, plain)
    except ShapeError:  # A broadcast that only empty tensors survive.
        return dim


def brief(dim: Dim) -> str:
    """A size as messages show it."""
    return str(dim) if isinstance(dim, int) else "?"


@remembered
def _unmarked(dim: Dim, _: Dim) -> Dim:
    return _rebuild(dim, of_atom, plain)


def _rebuild(dim: Dim, replacement: Callable[[Symbol], Dim], mark: Callable[[Dim], Dim]) -> Dim:
    def rebuilt(atom: Atom) -> Dim:
        if isinstance(atom, Symbol):
            return replacement(atom)
        first, *rest = [_rebuild(argument, replacement, mark) for argument in atom.arguments]
        match atom.function:
            case "size":
                return mark(first)
            case "//":
                return first // rest[0] if rest[0] != 0 else UNKNOWN
            case "broadcast":
                for other in rest:
                    first = broadcast_size(first, other)
                return first
        return (minimum if atom.function == "min" else maximum)(first, *rest)

    if not isinstance(dim, Expr):
        return dim
    if dim.atom:
        return rebuilt(dim.atom)
    return total([product([coefficient, *map(rebuilt, monomial)]) for monomial, coefficient in dim.terms])


def _complexity(dim: Dim) -> tuple[int, list[int]]:
    return (dim.weight, sorted(symbol.serial for symbol in dim.symbols)) if isinstance(dim, Expr) else (0, [])


def _arguments(function: str, dim: int | Expr) -> tuple[int | Expr, ...]:
    """The arguments of `dim` if it is a call of `function`, or else `dim` alone."""
    if isinstance(dim, Expr) and isinstance(dim.atom, Call) and dim.atom.function == function:
        return dim.atom.arguments
    return (dim,)


def _call(function: str, arguments: list[int | Expr]) -> Dim:
    if len(arguments) == 1:
        return arguments[0]
    return call(function, *sorted(arguments, key=lambda dim: (_complexity(dim), bounds(dim))))


def _is_one_or_among(part: int | Expr, parts: set[int | Expr]) -> bool:
    """Whether `part` is `max(other part, at most 1)` or `min(other part, 1)`, and so changes nothing when broadcast."""
    larger = [argument for argument in _arguments("max", part) if bounds(argument)[1] > 1]
    capped = [argument for argument in _arguments("min", part) if argument != 1]
    return any(len(rest) == 1 and rest[0] != part and rest[0] in parts for rest in (larger, capped))


@remembered
def _least_gap(a: Dim, b: Dim) -> float:
    """A lower bound of `b - a`."""
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return -inf
    gap = bounds(b)[0] - bounds(a)[1]
    # Bounds alone miss what cancels, which takes a symbol that occurs twice.
    parts = [dim for dim in (a, b) if isinstance(dim, Expr)]
    if sum([part.weight for part in parts]) == len({symbol for part in parts for symbol in part.symbols}):
        return gap
    return max(gap, *[_least(plain(b) - plain(low), _MAX_CASE_SPLITS) for low in (a, *_upper_by_dividend(a))])


def _least(dim: Dim, splits: int) -> float:
    """A lower bound, sharpened by putting each argument of a `min` or `max` in its place in turn."""
    least = bounds(dim)[0]
    for extreme, coefficient in extremes_in(dim)[:1] if splits else ():
        rest = dim - of_atom(extreme) * coefficient
        cases = [_least(rest + argument * coefficient, splits - 1) for argument in extreme.arguments]
        least = max(least, max(cases) if (extreme.function == "max") == (coefficient > 0) else min(cases))
    return least


def extremes_in(dim: Dim) -> list[tuple[Call, int]]:
    """The terms that are a multiple of a `min` or a `max`."""
    terms = (
        [(monomial[0], factor) for monomial, factor in dim.terms if len(monomial) == 1] if isinstance(dim, Expr) else []
    )
    return [(atom, factor) for atom, factor in terms if isinstance(atom, Call) and atom.function in ("min", "max")]


def _upper_by_dividend(dim: int | Expr) -> tuple[int | Expr, ...]:
    dividend, *divisor = _arguments("//", dim)
    return (dividend,) if divisor and bounds(dividend)[0] >= 0 and bounds(divisor[0])[0] >= 0 else ()


def _extreme(function: str, dims: tuple[Dim, ...], beats: Callable[[Dim, Dim], bool]) -> Dim:
    if {*map(type, dims)} == {int}:
        return (min if function == "min" else max)(cast("tuple[int, ...]", dims))
    kept: list[int | Expr] = []
    for dim in dims:
        if isinstance(dim, Unknown):
            return UNKNOWN
        for candidate in _arguments(function, dim):
            if not any(beats(other, candidate) for other in kept):
                kept = [other for other in kept if not beats(candidate, other)] + [candidate]
    return _call(function, kept)
