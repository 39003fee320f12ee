"""Warnings about sizes that are computed in integers too narrow for them."""

from collections.abc import Iterator
from itertools import islice

from irtool import ir
from irtool.analysis import Analysis, Origin
from irtool.analysis.names import symbols_in
from irtool.shapes import Dim, Expr
from irtool.shapes.dims import brief
from irtool.shapes.magnitude import EVERYDAY_ELEMENTS, are_everyday, magnitude
from irtool.shapes.polynomial import Call, Symbol
from irtool.shapes.solving.points import Point, least_for_which
from irtool.shapes.wrapping import wrapping_calls

_MAX_WARNINGS = 16


def wrapping_warnings(analysis: Analysis) -> Iterator[ir.Diagnostic]:
    """One for each computation that decides a shape, and that an input of everyday size makes wrap around."""
    makers: dict[Call, ir.Operation] = {}
    deciding: dict[Call, None] = {}
    for value, fact in analysis.facts.items():
        if fact.value and Expr in map(type, fact.value) and isinstance(value.owner, ir.Operation):
            calls = [call for element in fact.value for call in wrapping_calls(element) if _is_within_reach(call)]
            for call in calls:
                makers.setdefault(call, value.owner)
            if calls and any(_has_shape_from_wrapping(analysis, user) for user in value.users):
                deciding.update(dict.fromkeys(calls))
    greatest = _greatest_sizes(analysis) if deciding else {}
    for call in islice(deciding, _MAX_WARNINGS):
        exact, bits = call.arguments
        sizes = _first_wrapping(call, exact) if isinstance(exact, Expr) else None
        if sizes and all(size <= greatest.get(symbol, size) for symbol, size in sizes.items()):
            when = " and ".join(f"{analysis.names(symbol)} = {size}" for symbol, size in sizes.items())
            message = f"{brief(exact)} is computed in int{bits}, which wraps around from {when}; a shape depends on it"
            yield analysis.diagnose("warning", makers[call], message)


def _is_within_reach(call: Call) -> bool:
    return magnitude(call.arguments[0], EVERYDAY_ELEMENTS) > call.bounds[1]


def _has_shape_from_wrapping(analysis: Analysis, op: ir.Operation) -> bool:
    """Whether a result has a size that may wrap, or one that is unknown for that reason."""

    def is_new(size: Dim, result: ir.Value) -> bool:
        origin = size.atom.origin if isinstance(size, Expr) and isinstance(size.atom, Symbol) else None
        return isinstance(origin, Origin) and origin.value is result

    sizes = [(size, result) for result in op.results for size in analysis[result].shape or ()]
    return any(wrapping_calls(size) or is_new(size, result) for size, result in sizes)


def _first_wrapping(call: Call, exact: Expr) -> dict[Symbol, int] | None:
    """Small sizes at which `exact` does not fit: all of them equal, or else all but one of them 1."""
    symbols = symbols_in([exact])
    low, high = call.bounds
    for growing in (symbols, *[[symbol] for symbol in symbols]):

        def sizes_at(size: int, growing: list[Symbol] = growing) -> dict[Symbol, int]:
            return {symbol: size if symbol in growing else 1 for symbol in symbols}

        def wraps(size: int) -> bool:
            return not low <= Point(sizes_at(size).__getitem__).value(exact) <= high

        if wraps(EVERYDAY_ELEMENTS) and are_everyday(sizes := sizes_at(least_for_which(wraps, EVERYDAY_ELEMENTS))):
            return sizes
    return None


def _greatest_sizes(analysis: Analysis) -> dict[Symbol, int]:
    """A requirement may keep a size too small to wrap around, as a table of positions does."""
    from irtool.analysis.accepted import AcceptedInputs

    entries = [AcceptedInputs(entry, is_quick=True) for entry in analysis.entries]
    return {symbol: each.form.domain.values(symbol).greatest for each in entries for symbol in each.symbols}
