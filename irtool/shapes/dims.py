"""Comparing and combining sizes. Comparisons answer True, False, or None when they cannot tell."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from math import prod

from irtool.shapes.errors import ShapeError
from irtool.shapes.polynomial import UNKNOWN, Atom, Call, Dim, Expr, Symbol, Unknown, bounds, call, of_atom, remembered

required_equalities: ContextVar[list[tuple[Dim, Dim]] | None] = ContextVar("required_equalities", default=None)
"""While this holds a list, `same` adds to it each equality that involves a symbol."""


class collecting_equalities:  # Named like the function that it is used as.
    """A context in which the equalities that `same` requires are added to the list that it gives."""

    def __enter__(self) -> list[tuple[Dim, Dim]]:
        equalities: list[tuple[Dim, Dim]] = []
        self._token = required_equalities.set(equalities)
        return equalities

    def __exit__(self, *exception: object) -> None:
        required_equalities.reset(self._token)


def less_equal(a: Dim, b: Dim) -> bool | None:
    if isinstance(a, int) and isinstance(b, int):
        return a <= b
    return True if _at_most(a, b) else False if _at_most(b + 1, a) else None


def less(a: Dim, b: Dim) -> bool | None:
    return less_equal(a + 1, b)


@remembered
def equal(a: Dim, b: Dim) -> bool | None:
    if isinstance(a, int) and isinstance(b, int):
        return a == b
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return None
    return True if plain(a) == plain(b) else False if less(a, b) or less(b, a) else None


def same(a: Dim, b: Dim) -> Dim:
    """The size that both are, for an op that fails unless they are equal."""
    if a == b or b is UNKNOWN:
        return a
    if a is UNKNOWN:
        return b
    if equal(a, b) is False:
        raise ShapeError(f"Dimensions must be equal, but are {brief(a)} and {brief(b)}")
    if (equalities := required_equalities.get()) is not None:
        equalities.append((plain(a), plain(b)))
    return min(a, b, key=_complexity)


def product(dims: Iterable[Dim]) -> Dim:
    return prod(dims, start=1)


def total(dims: Iterable[Dim]) -> Dim:
    return sum(dims, start=0)


def ceil_div(dividend: Dim, divisor: Dim) -> Dim:
    return (dividend + divisor - 1) // divisor


def divide_evenly(dividend: Dim, divisor: Dim) -> Dim:
    """The quotient, for an op that fails when there is a remainder."""
    if divisor == 0 or (isinstance(remainder := dividend % divisor, int) and remainder):
        raise ShapeError(f"Dimension size must be evenly divisible by {brief(divisor)} but is {brief(dividend)}")
    return dividend // divisor


def minimum(*dims: Dim) -> Dim:
    return _extreme("min", dims, _at_most)


def maximum(*dims: Dim) -> Dim:
    return _extreme("max", dims, lambda a, b: _at_most(b, a))


def broadcast_dims(a: Dim, b: Dim) -> Dim:
    """The size of two broadcast together. Either may be 1 unless it is known not to be."""
    if a == b or b == 1:
        return a
    if a == 1:
        return b
    a_fixed, b_fixed = equal(a, 1) is False, equal(b, 1) is False
    if a_fixed or b_fixed:
        return same(a, b) if a_fixed and b_fixed else a if a_fixed else b
    if not isinstance(a, Expr) or not isinstance(b, Expr):
        return UNKNOWN
    parts = {*_arguments("broadcast", a), *_arguments("broadcast", b)}
    return _call("broadcast", [part for part in parts if not _is_one_or_among(part, parts)])


def as_size(dim: Dim) -> Dim:
    """`dim` marked as not negative, which `height - 2` does not show by itself. Results lose the mark."""
    return call("size", dim) if isinstance(dim, Expr) and dim.bounds[0] < 0 else dim


def plain(dim: Dim) -> Dim:
    """`dim` without the marks of `as_size`."""
    if isinstance(dim, Expr) and dim.is_marked:
        return _rebuild(dim, of_atom, plain)
    return dim


def substitute(dim: Dim, replacement: Callable[[Symbol], Dim]) -> Dim:
    """`dim` with each symbol replaced, and simplified again."""
    return _rebuild(dim, replacement, as_size)


def brief(dim: Dim) -> str:
    """A size as messages show it."""
    return str(dim) if isinstance(dim, int) else "?"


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
                    first = broadcast_dims(first, other)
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
    """Whether `part` is `max(other part, at most 1)`, and so changes nothing when broadcast."""
    larger = [argument for argument in _arguments("max", part) if bounds(argument)[1] > 1]
    return len(larger) == 1 and larger[0] != part and larger[0] in parts


@remembered
def _at_most(a: Dim, b: Dim) -> bool:
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return False
    (least, most), (lower, upper) = bounds(a), bounds(b)
    if most <= lower or least > upper:
        return most <= lower
    return any(
        bounds(plain(high) - plain(low))[0] >= 0
        for low in {a, *_arguments("min", a), *_upper_by_dividend(a)}
        for high in {b, *_arguments("max", b)}
    )


def _upper_by_dividend(dim: int | Expr) -> tuple[int | Expr, ...]:
    dividend, *divisor = _arguments("//", dim)
    return (dividend,) if divisor and bounds(dividend)[0] >= 0 and bounds(divisor[0])[0] >= 0 else ()


def _extreme(function: str, dims: tuple[Dim, ...], beats: Callable[[Dim, Dim], bool]) -> Dim:
    kept: list[int | Expr] = []
    for dim in dims:
        if isinstance(dim, Unknown):
            return UNKNOWN
        for candidate in _arguments(function, dim):
            if not any(beats(other, candidate) for other in kept):
                kept = [other for other in kept if not beats(candidate, other)] + [candidate]
    return _call(function, kept)
