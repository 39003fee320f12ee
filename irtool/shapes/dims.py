"""Comparing and combining sizes. Comparisons answer True, False, or None when they cannot tell."""

from collections.abc import Callable, Container, Iterable
from itertools import permutations
from math import inf, prod
from typing import cast

from irtool.shapes.errors import ShapeError
from irtool.shapes.estimates import extremes_in, least_value, without_inner_floor
from irtool.shapes.magnitude import magnitude
from irtool.shapes.polynomial import (
    UNKNOWN,
    VAST,
    Atom,
    Bound,
    Call,
    Dim,
    Expr,
    Symbol,
    Unknown,
    bounds,
    call,
    calls_within,
    of_atom,
    remembered,
)
from irtool.shapes.spelling import spell

_MAX_BRIEF_ATOMS = 16
_MAX_WRAPPED_DEGREE = 8  # A longer product that overflows is a hash, and no size.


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
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return None
    return True if plain(a) == plain(b) else False if _least_gap(a, b) > 0 or _least_gap(b, a) > 0 else None


def simpler(*dims: Dim) -> Dim:
    """Of sizes that are equal, the one to keep."""
    return min(dims, key=_complexity)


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
    if len(dims) == 2 and 0 in dims:
        dims = (0, without_inner_floor(dims[1] if dims[0] == 0 else dims[0]))
    return _extreme("max", dims, lambda a, b: _least_gap(b, a) >= 0)


def broadcast_size(*dims: Dim) -> Dim:
    """What `broadcast_dims` gives, without stating a requirement."""
    sizes = [dim for dim in dict.fromkeys(dims) if dim != 1]
    if len(sizes) <= 1:
        return sizes[0] if sizes else 1
    fixed = [size for size in sizes if equal(size, 1) is False]
    for size in fixed[1:]:
        if equal(fixed[0], size) is False:
            raise unequal(fixed[0], size)
    if fixed:
        return simpler(*fixed)
    if UNKNOWN in sizes:
        return UNKNOWN
    parts = dict.fromkeys([part for size in sizes for part in broadcast_parts(cast(Expr, size))])
    return _call("broadcast", [part for part in parts if not _is_one_or_among(part, parts)])


def broadcast_parts(dim: int | Expr) -> tuple[int | Expr, ...]:
    """The sizes that were broadcast together to give `dim`."""
    return _arguments("broadcast", dim)


def as_size(dim: Dim) -> Dim:
    """`dim` marked as not negative, which `height - 2` does not show by itself. Results lose the mark."""
    return call("size", dim) if isinstance(dim, Expr) and dim.bounds[0] < 0 else dim


def plain(dim: Dim) -> Dim:
    """`dim` without the marks of `as_size`."""
    return _unmarked(dim, 0) if isinstance(dim, Expr) and dim.is_marked else dim


def wrapped_number(value: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half


def wrapped(dim: Dim, bits: int) -> Dim:
    """The outcome of exact arithmetic, as a signed integer of this width holds it."""
    if not isinstance(dim, Expr):
        return wrapped_number(dim, bits) if isinstance(dim, int) else UNKNOWN
    half = 2 ** (bits - 1)
    if (dim.bounds[0] >= -half and dim.bounds[1] < half) or magnitude(dim) < half:
        return dim

    def unwrapped(atom: Atom) -> Dim:
        """It is enough for a sum or a product to wrap once, at the end."""
        is_wrap = isinstance(atom, Call) and atom.function == "wrap" and atom.arguments[1] == bits
        return atom.arguments[0] if is_wrap and isinstance(atom, Call) else of_atom(atom)

    exact = _map_atoms(dim, unwrapped) if dim.may_wrap else dim
    if exact is not dim:
        return wrapped(exact, bits)
    return call("wrap", dim, bits) if len(dim.terms[0][0]) <= _MAX_WRAPPED_DEGREE else UNKNOWN


class Rewriter:
    """Builds sizes anew from their parts, which simplifies them again. It remembers the parts that it has seen.

    It looks only into the calls that `may_change`.
    """

    def __init__(
        self,
        replacement: Callable[[Symbol], Dim] = of_atom,
        mark: Callable[[Dim], Dim] = as_size,
        wrap: Callable[[Dim, int], Dim] = wrapped,
        may_change: Callable[[Call], bool] = bool,
    ) -> None:
        self._replacement = replacement
        self._mark = mark
        self._wrap = wrap
        self._may_change = may_change
        self._atoms: dict[Atom, Dim] = {}

    def __call__(self, dim: Dim) -> Dim:
        """Raises `ShapeError` for a broadcast that turns out to be impossible."""
        if not isinstance(dim, Expr):
            return dim
        for inner in calls_within(dim, self._atoms, self._may_change):
            self._atoms[inner] = self._call(inner)
        return self._sum(dim)

    def _sum(self, dim: Expr) -> Dim:
        return _map_atoms(dim, self._atom)

    def _atom(self, atom: Atom) -> Dim:
        if atom not in self._atoms:
            self._atoms[atom] = self._replacement(atom) if isinstance(atom, Symbol) else of_atom(atom)
        return self._atoms[atom]

    def _call(self, atom: Call) -> Dim:
        arguments = [self._sum(each) if isinstance(each, Expr) else each for each in atom.arguments]
        match atom.function:
            case "size":
                return self._mark(arguments[0])
            case "named" | "positive":
                return UNKNOWN if isinstance(arguments[0], int) and abs(arguments[0]) > VAST else arguments[0]
            case "wrap":
                return self._wrap(arguments[0], cast(int, arguments[1]))
            case "//":
                return arguments[0] // arguments[1] if arguments[1] != 0 else UNKNOWN
            case "broadcast":
                return broadcast_size(*arguments)
        return (minimum if atom.function == "min" else maximum)(*arguments)


def substitute(dim: Dim, replacement: Callable[[Symbol], Dim]) -> Dim:
    """`dim` with each symbol replaced, and simplified again."""
    return Rewriter(replacement)(dim)


def unless_empty(dim: Dim) -> Dim:
    """`dim` wherever none of its symbols is 0, simplified for that case."""
    try:
        shifted = Rewriter(lambda symbol: of_atom(symbol) + 1, plain)(dim)
        return Rewriter(lambda symbol: of_atom(symbol) - 1, plain)(shifted)
    except ShapeError:  # A broadcast that only empty tensors survive.
        return dim


def brief(dim: Dim) -> str:
    """A size as messages show it: `?` if it is long, or if one of its symbols has no name yet."""
    if not isinstance(dim, Expr):
        return str(dim) if isinstance(dim, int) else "?"
    if not all(symbol.name for symbol in dim.symbols):
        return "?"
    text: str = _brief(dim, 0)
    return text


@remembered
def _brief(dim: Dim, _: Dim) -> str:
    shown = plain(dim)
    if isinstance(shown, Expr) and shown.weight > _MAX_BRIEF_ATOMS:
        shown = unless_empty(shown)
    if isinstance(shown, Unknown) or (isinstance(shown, Expr) and shown.weight > _MAX_BRIEF_ATOMS):
        return "?"
    return spell(shown, lambda symbol: symbol.name or "?")


@remembered
def _unmarked(dim: Dim, _: Dim) -> Dim:
    return Rewriter(mark=plain, may_change=lambda call: call.is_marked)(dim)


def _map_atoms(dim: Expr, change: Callable[[Atom], Dim]) -> Dim:
    if dim.atom:
        return change(dim.atom)
    return total([product([coefficient, *map(change, monomial)]) for monomial, coefficient in dim.terms])


def _complexity(dim: Dim) -> tuple[int, list[int]]:
    if not isinstance(dim, Expr):
        return 0, []
    # Only an expression with a name in it can be deeper than it is heavy.
    return max(dim.weight, dim.depth), sorted([symbol.serial for symbol in dim.symbols])


def _arguments(function: str, dim: int | Expr) -> tuple[int | Expr, ...]:
    """The arguments of `dim` if it is a call of `function`, or else `dim` alone."""
    if isinstance(dim, Expr) and isinstance(dim.atom, Call) and dim.atom.function == function:
        return dim.atom.arguments
    return (dim,)


def _call(function: str, arguments: list[int | Expr]) -> Dim:
    if len(arguments) == 1:
        return arguments[0]
    return call(function, *sorted(arguments, key=lambda dim: (_complexity(dim), bounds(dim))))


def _is_one_or_among(part: int | Expr, parts: Container[int | Expr]) -> bool:
    """Whether `part` is `max(other part, at most 1)` or `min(other part, 1)`, and so changes nothing when broadcast."""
    if isinstance(part, int) or not part.depth:
        return False
    larger = [argument for argument in _arguments("max", part) if bounds(argument)[1] > 1]
    capped = [argument for argument in _arguments("min", part) if argument != 1]
    return any(len(rest) == 1 and rest[0] != part and rest[0] in parts for rest in (larger, capped))


@remembered
def _least_gap(a: Dim, b: Dim) -> Bound:
    """A lower bound of `b - a`."""
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return -inf
    gap = bounds(b)[0] - bounds(a)[1]
    # Bounds alone miss what cancels, which takes a symbol that occurs twice.
    parts = [dim for dim in (a, b) if isinstance(dim, Expr)]
    if sum([part.weight for part in parts]) == len({symbol for part in parts for symbol in part.symbols}):
        return gap
    return max(gap, *[least_value(plain(b) - plain(low)) for low in (a, *_upper_by_dividend(a))])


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
