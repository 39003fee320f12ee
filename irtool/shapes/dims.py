"""Comparing and combining sizes. Comparisons answer True, False, or None when they cannot tell."""

from collections.abc import Callable, Container, Iterable
from itertools import permutations
from math import gcd, inf, prod
from typing import cast

from irtool.shapes.errors import ShapeError
from irtool.shapes.estimates import extremes_in, least_value, without_inner_floor
from irtool.shapes.functions import Broadcast, Choice, Extreme, Minimum, NotNegative, Wrapped
from irtool.shapes.magnitude import magnitude
from irtool.shapes.polynomial import (
    UNKNOWN,
    VAST,
    Atom,
    Bound,
    Call,
    Dim,
    Expr,
    Maximum,
    Quotient,
    Symbol,
    Unknown,
    bounds,
    call,
    calls_within,
    constant_term,
    content,
    of_atom,
    remembered,
)
from irtool.shapes.spelling import spell

_MAX_SHORT_ATOMS = 16  # A longer size is not shown in a message, nor simplified case by case.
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
    if plain(a) == plain(b):
        return True
    gaps = _least_gap(a, b), _least_gap(b, a)
    return False if max(gaps) > 0 or _differ_in_remainder(a, b) else True if gaps == (0, 0) else None


def _differ_in_remainder(a: int | Expr, b: int | Expr) -> bool:
    """Whether the two always leave different remainders by some number, as `2 * n` and `4 * m + 1` do."""
    step = gcd(content(a), content(b))
    return step > 1 and (constant_term(a) - constant_term(b)) % step != 0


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
        for r, s in permutations(high.arguments) if (type(low), type(high)) == (Minimum, Maximum) else ():
            if p - q + s - r == 0:
                return result - of_atom(low) - of_atom(high) + p + s
    return result


def ceil_div(dividend: Dim, divisor: Dim) -> Dim:
    return (dividend + divisor - 1) // divisor


def minimum(*dims: Dim) -> Dim:
    return _extreme(Minimum, dims, lambda a, b: _least_gap(a, b) >= 0)


def maximum(*dims: Dim) -> Dim:
    if len(dims) == 2 and 0 in dims:
        dims = (0, without_inner_floor(dims[1] if dims[0] == 0 else dims[0]))
    return _extreme(Maximum, dims, lambda a, b: _least_gap(b, a) >= 0)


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
    if len(sizes) == 2 and equal(*sizes):  # Two spellings of one size.
        return simpler(*sizes)
    parts = dict.fromkeys([part for size in sizes for part in broadcast_parts(cast(Expr, size))])
    return _call(Broadcast, [part for part in parts if not _is_one_or_among(part, parts)])


def broadcast_parts(dim: int | Expr) -> tuple[int | Expr, ...]:
    """The sizes that were broadcast together to give `dim`."""
    return _arguments(Broadcast, dim)


def as_size(dim: Dim) -> Dim:
    """`dim` marked as not negative, which `height - 2` does not show by itself. Results lose the mark."""
    return call(NotNegative, dim) if isinstance(dim, Expr) and dim.bounds[0] < 0 else dim


def plain(dim: Dim) -> Dim:
    """`dim` without the marks of `as_size`."""
    return _unmarked(dim, 0) if isinstance(dim, Expr) and dim.is_marked else dim


def wrapped(dim: Dim, bits: int) -> Dim:
    """The outcome of exact arithmetic, as a signed integer of this width holds it."""
    if not isinstance(dim, Expr):
        return Wrapped.apply((dim, bits)) if isinstance(dim, int) else UNKNOWN
    half = 2 ** (bits - 1)
    if (dim.bounds[0] >= -half and dim.bounds[1] < half) or magnitude(dim) < half:
        return dim

    def unwrapped(atom: Atom) -> Dim:
        """It is enough for a sum or a product to wrap once, at the end."""
        return atom.arguments[0] if isinstance(atom, Wrapped) and atom.arguments[1] == bits else of_atom(atom)

    exact = _map_atoms(dim, unwrapped) if dim.may_wrap else dim
    if exact is not dim:
        return wrapped(exact, bits)
    return call(Wrapped, dim, bits) if len(dim.terms[0][0]) <= _MAX_WRAPPED_DEGREE else UNKNOWN


class SizeRebuilder:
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

    def _arguments(self, atom: Call) -> tuple[Dim, ...]:
        return tuple([self._sum(each) if isinstance(each, Expr) else each for each in atom.arguments])

    def _call(self, atom: Call) -> Dim:
        arguments = self._arguments(atom)
        match atom:
            case Quotient():
                return arguments[0] // arguments[1] if arguments[1] != 0 else UNKNOWN
            case Minimum():
                return minimum(*arguments)
            case Maximum():
                return maximum(*arguments)
            case Broadcast():
                return broadcast_size(*arguments)
            case Choice():
                return choice(*arguments)
            case Wrapped():
                return self._wrap(arguments[0], cast(int, arguments[1]))
            case NotNegative():
                return self._mark(arguments[0])
        return UNKNOWN if isinstance(arguments[0], int) and abs(arguments[0]) > VAST else arguments[0]


def substitute(dim: Dim, replacement: Callable[[Symbol], Dim]) -> Dim:
    """`dim` with each symbol replaced, and simplified again."""
    if not isinstance(dim, Expr):
        return dim
    images = {symbol: replacement(symbol) for symbol in sorted(dim.symbols, key=lambda symbol: symbol.serial)}
    if all(isinstance(image, Expr) and image.atom is symbol for symbol, image in images.items()):
        return dim
    # Each size of a deep model contains those before it. One rewriter for them all visits each part once.
    key = (substitute, *images.items())
    rewriter: SizeRebuilder = dim.newest.table.get(key) or dim.newest.table.setdefault(
        key, SizeRebuilder(images.__getitem__)
    )
    return rewriter(dim)


def for_positive_sizes(dim: Dim) -> Dim:
    """A size that equals `dim` wherever none of its symbols is 0, and may be simpler."""
    try:
        return substitute(
            substitute(plain(dim), lambda symbol: of_atom(symbol) + 1), lambda symbol: of_atom(symbol) - 1
        )
    except ShapeError:  # A broadcast that only empty tensors survive.
        return dim


def is_at_least_unless_empty(dim: Dim, least: int) -> bool:
    """Whether `dim >= least` is proved wherever none of its symbols is 0."""
    try:
        return bool(less_equal(least, substitute(dim, lambda symbol: of_atom(symbol) + 1)))
    except ShapeError:
        return False


def choice(test: Dim, then: Dim, otherwise: Dim) -> Dim:
    """`then if test >= 0 else otherwise`. It is a plain size, a `min` or a `max` where one of those says the same."""
    is_taken = less_equal(0, test)
    if is_taken is not None or then == otherwise:
        return otherwise if is_taken is False else then
    if not isinstance(test, Expr) or isinstance(then, Unknown) or isinstance(otherwise, Unknown):
        return UNKNOWN
    if max([_complexity(part)[0] for part in (test, then, otherwise)]) > _MAX_SHORT_ATOMS:
        return call(Choice, test, then, otherwise)
    key = (choice, then, otherwise)
    if key not in test.answers:
        test.answers[key] = _simplest_choice(test, then, otherwise)
    return cast(Dim, test.answers[key])


def _simplest_choice(test: Expr, then: Dim, otherwise: Dim) -> Dim:
    taken, not_taken = Assuming(test), Assuming(-1 - test)
    # A size that is right in both cases needs no choice.
    then, otherwise = plain(then), plain(otherwise)
    a, b = taken(then), not_taken(otherwise)
    for size in (a, b, then, otherwise):
        if taken.proves_equal(size, a) and not_taken.proves_equal(size, b):
            return size
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return UNKNOWN
    if taken.proves(a - b) and not_taken.proves(b - a):
        return maximum(a, b)
    if taken.proves(b - a) and not_taken.proves(a - b):
        return minimum(a, b)
    return call(Choice, test, a, b)


class Assuming(SizeRebuilder):
    """Simplifies sizes for the case that `test >= 0`."""

    def __init__(self, test: Dim) -> None:
        super().__init__(mark=plain)
        self._not_negative = [part for each in cases_of(test, Minimum) if isinstance(part := plain(each), Expr)]

    def proves(self, dim: Dim) -> bool:
        """Whether `dim >= 0` follows."""
        if not isinstance(dim, Expr) or less_equal(0, dim):
            return bool(less_equal(0, dim))
        return any(
            less_equal(known * (content(dim) // content(known) or 1), dim) or less_equal(known, dim)
            for known in self._not_negative
        )

    def proves_equal(self, a: Dim, b: Dim) -> bool:
        gap = self(a) - b
        return self.proves(gap) and self.proves(-gap)

    def _call(self, atom: Call) -> Dim:
        if not isinstance(atom, Minimum | Maximum | Choice):
            return super()._call(atom)
        arguments = self._arguments(atom)
        if isinstance(atom, Minimum):
            return _extreme(Minimum, arguments, lambda a, b: self.proves(b - a))
        if isinstance(atom, Maximum):
            return _extreme(Maximum, arguments, lambda a, b: self.proves(a - b))
        test, then, otherwise = arguments
        if self.proves(test) or self.proves(-1 - test):
            return then if self.proves(test) else otherwise
        return of_atom(atom)  # Simplifying it again here would take time exponential in how deep choices nest.


def cases_of(dim: Dim, function: type[Extreme]) -> list[Dim]:
    """The sizes of which `dim` is the `function`, or else `dim` alone: `1 - max(a, b)` is `min(1 - a, 1 - b)`."""
    for extreme, factor in extremes_in(dim)[:1]:
        if (type(extreme) is function) == (factor > 0):
            return [dim + (argument - of_atom(extreme)) * factor for argument in extreme.arguments]
    return [dim]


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
    if isinstance(shown, Expr) and shown.weight > _MAX_SHORT_ATOMS:
        shown = for_positive_sizes(shown)
    if isinstance(shown, Unknown) or (isinstance(shown, Expr) and shown.weight > _MAX_SHORT_ATOMS):
        return "?"
    return spell(shown, lambda symbol: symbol.name or "?")


@remembered
def _unmarked(dim: Dim, _: Dim) -> Dim:
    return SizeRebuilder(mark=plain, may_change=lambda call: call.is_marked)(dim)


def _map_atoms(dim: Expr, change: Callable[[Atom], Dim]) -> Dim:
    if dim.atom:
        return change(dim.atom)
    return total([product([coefficient, *map(change, monomial)]) for monomial, coefficient in dim.terms])


def _complexity(dim: Dim) -> tuple[int, list[int]]:
    if not isinstance(dim, Expr):
        return 0, []
    # `depth` exceeds `weight` only where a long part has been given a name, and so counts as one atom.
    return max(dim.weight, dim.depth), sorted([symbol.serial for symbol in dim.symbols])


def _arguments(function: type[Call], dim: int | Expr) -> tuple[int | Expr, ...]:
    """The arguments of `dim` if it is a call of `function`, or else `dim` alone."""
    if isinstance(dim, Expr) and isinstance(dim.atom, function):
        return dim.atom.arguments
    return (dim,)


def _call(function: type[Call], arguments: list[int | Expr]) -> Dim:
    if len(arguments) == 1:
        return arguments[0]
    return call(function, *sorted(arguments, key=lambda dim: (_complexity(dim), bounds(dim))))


def _is_one_or_among(part: int | Expr, parts: Container[int | Expr]) -> bool:
    """Whether `part` is `max(other part, at most 1)` or `min(other part, 1)`, and so changes nothing when broadcast."""
    if isinstance(part, int) or not part.depth:
        return False
    larger = [argument for argument in _arguments(Maximum, part) if bounds(argument)[1] > 1]
    capped = [argument for argument in _arguments(Minimum, part) if argument != 1]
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
    dividend, *divisor = _arguments(Quotient, dim)
    return (dividend,) if divisor and bounds(dividend)[0] >= 0 and bounds(divisor[0])[0] >= 0 else ()


def _extreme(function: type[Call], dims: tuple[Dim, ...], beats: Callable[[Dim, Dim], bool]) -> Dim:
    if {*map(type, dims)} == {int}:
        return function.apply(cast("tuple[int, ...]", dims))
    kept: list[int | Expr] = []
    for dim in dims:
        if isinstance(dim, Unknown):
            return UNKNOWN
        for candidate in _arguments(function, dim):
            if not any(beats(other, candidate) for other in kept):
                kept = [other for other in kept if not beats(candidate, other)] + [candidate]
    return _call(function, kept)
