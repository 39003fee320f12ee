"""How large a size can get, and so whether it fits a type of number."""

from collections.abc import Mapping
from math import ceil, inf, prod

from irtool.shapes.estimates import least_value
from irtool.shapes.functions import Choice, Minimum, Wrapped
from irtool.shapes.polynomial import (
    MAX_EXPRESSION_ATOMS,
    Atom,
    Dim,
    Expr,
    Quotient,
    Symbol,
    Unknown,
    bounds,
    calls_within,
    of_atom,
    remembered,
)

MAX_ELEMENTS = 2 * 10**9
"""No tensor is taken to have more, since `int32` could hardly count them. An empty one counts as if each 0 were 1."""

MAX_ITERATIONS = 2**24
"""No loop is taken to make more."""

EVERYDAY_ELEMENTS = 2**24
"""The size of an ordinary tensor. It decides how wrapping around is reported, and no answer rests on it.

Wrapping that smaller inputs reach is written out and warned of. For any other, a bound on the inputs is stated.
"""

_MAX_TERMS = 64

Majorant = dict[tuple[Symbol, ...], float]
"""A polynomial with no negative coefficient that is at least as large as some size."""


def note_shape(shape: tuple[Dim, ...]) -> None:
    """Say that some tensor has this shape. Its symbols cannot all be large at once, so `b * n` fits."""
    symbols = tuple([size.atom for size in shape if isinstance(size, Expr) and isinstance(size.atom, Symbol)])
    fixed = prod([size or 1 for size in shape if isinstance(size, int)])
    for symbol in symbols:
        symbol.products += ((symbols, fixed),)


def new_number(origin: object, greatest: int) -> Dim:
    """A symbol that is no tensor's size, and so needs a limit of its own."""
    symbol = Symbol(origin=origin)
    symbol.products = (((symbol,), MAX_ELEMENTS / greatest),)
    return of_atom(symbol)


def are_everyday(sizes: Mapping[Symbol, int]) -> bool:
    """Whether no tensor whose shape was noted has more than `EVERYDAY_ELEMENTS` when its symbols have these values."""
    return all(
        prod([sizes.get(each, 1) for each in symbols]) <= max(EVERYDAY_ELEMENTS // fixed, 1)
        for symbol in sizes
        for symbols, fixed in _shapes_with(symbol)
    )


def magnitude(dim: Dim, elements: int = MAX_ELEMENTS) -> float:
    """A number that `abs(dim)` does not exceed, while no tensor whose shape was noted has more than `elements`."""
    return _magnitude(dim, elements) if isinstance(dim, Expr) else inf if isinstance(dim, Unknown) else abs(dim)


@remembered
def _magnitude(dim: Expr, elements: int) -> float:
    for call in calls_within(dim) if dim.depth > MAX_EXPRESSION_ATOMS else ():  # Innermost first, or it would recurse.
        for argument in call.arguments:
            _sides(argument, prefers_numbers=False)
            _sides(argument, prefers_numbers=True)
    # `min(n, 512)` is best bounded by 512 when it stands alone, and by `n` when it is multiplied by the batch size.
    found = min(max(_greatest(side, elements) for side in _sides(dim, prefers)) for prefers in (False, True))
    # In a remainder the terms cancel.
    ends = (least_value(dim), least_value(-dim)) if dim.depth and len(dim.terms) > 1 else dim.bounds
    return min(ceil(found) if found < inf else found, max(map(abs, ends)))


def _sides(dim: int | Expr, prefers_numbers: bool) -> tuple[Majorant, Majorant]:
    """A majorant of `dim`, and one of `-dim`."""
    if isinstance(dim, int):
        return {(): float(max(dim, 0))}, {(): float(max(-dim, 0))}
    key = (_sides, prefers_numbers)
    if key not in dim.answers:
        above: Majorant = {}
        below: Majorant = {}
        for monomial, coefficient in dim.terms:
            term: Majorant = {(): float(abs(coefficient))}
            for atom in monomial:
                term = _product(term, _of_atom(atom, prefers_numbers))
            has_either_sign = any(atom.bounds[0] < 0 for atom in monomial)
            for side in (above, below) if has_either_sign else (above,) if coefficient > 0 else (below,):
                for symbols, factor in term.items():
                    side[symbols] = side.get(symbols, 0) + factor
        dim.answers[key] = above, below if dim.bounds[0] < 0 else {}
    sides: tuple[Majorant, Majorant] = dim.answers[key]
    return sides


def _of_atom(atom: Atom, prefers_numbers: bool) -> Majorant:
    """A majorant of `abs(atom)`."""
    if isinstance(atom, Symbol):
        return {(atom,): 1}
    reach = max(map(abs, atom.bounds))
    if reach <= 1 or (reach < inf and prefers_numbers):
        return {(): float(reach)}
    sides = [_sides(argument, prefers_numbers) for argument in atom.arguments]
    if isinstance(atom, Quotient):
        divisor = max(bounds(atom.arguments[1])[0], 1)
        quotient = {symbols: factor / divisor for symbols, factor in _either(*sides[0]).items()}
        return quotient if atom.bounds[0] >= 0 else quotient | {(): quotient.get((), 0) + 1}
    if isinstance(atom, Wrapped):
        return _either(*sides[0])
    if isinstance(atom, Choice):
        del sides[0]
    above = [side[0] for side in sides]
    if isinstance(atom, Minimum):
        above = [min([each for each in above if each.keys() != {()}] or above, key=_greatest)]
    return _either(*above, *[side[1] for side in sides if atom.bounds[0] < 0])


def _either(*majorants: Majorant) -> Majorant:
    merged: Majorant = {}
    for majorant in majorants:
        for symbols, factor in majorant.items():
            merged[symbols] = max(merged.get(symbols, 0), factor)
    return merged


def _product(a: Majorant, b: Majorant) -> Majorant:
    if len(a) * len(b) > _MAX_TERMS:
        return {(): _greatest(a) * _greatest(b)}
    result: Majorant = {}
    for left, x in a.items():
        for right, y in b.items():
            result[left + right] = result.get(left + right, 0) + (x * y if x and y else 0)
    return result if max(map(len, result), default=0) <= _MAX_TERMS else {(): _greatest(result)}


def _greatest(majorant: Majorant, elements: int = MAX_ELEMENTS) -> float:
    return sum([factor * _greatest_product(symbols, elements) for symbols, factor in majorant.items() if factor])


def _greatest_product(symbols: tuple[Symbol, ...], elements: int) -> float:
    """The factors that are sizes of one tensor are bounded together."""
    greatest = 1.0
    pending = list(symbols)
    while pending:
        together, fixed = max(_shapes_with(pending[0]), key=lambda each: (len({*each[0]} & {*pending}), each[1]))
        greatest *= max(elements // fixed, 1)
        for symbol in together:
            if symbol in pending:
                pending.remove(symbol)
    return greatest


def _shapes_with(symbol: Symbol) -> tuple[tuple[tuple[Symbol, ...], float], ...]:
    return symbol.products or (((symbol,), 1),)
