"""Ops that have a shape rule, or nothing: one step from the operands to the results."""

from irtool import ir
from irtool.analysis import Origin
from irtool.opdefs.definition import Trait
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Dim
from irtool.shapes.magnitude import new_number
from irtool.shapes.polynomial import new_symbol
from irtool.structure.queries import has_trait

from .backward import learn_ranks
from .declared import with_symbols
from .frame import Frame

_MAX_NAMED_ELEMENTS = 16


def run_plain(frame: Frame, op: ir.Operation) -> None:
    results, is_complete, stated, ranks, failure = frame.derivation_of(op)
    facts = frame.facts
    if is_complete:
        for result in op.results:
            facts[result] = results[result.index]
        return
    if ranks and learn_ranks(frame, op, [(op.operands[position], rank) for position, rank in ranks]):
        run_plain(frame, op)
        return
    if failure and failure.is_of_declared_type and has_trait(op, Trait.MISDECLARED):
        frame.context.doubted.update(dict.fromkeys(op.results, f"{failure.message} in '{op.name}'."))
    elif failure:
        frame.report(op, failure.message, failure.case)
    elif stated:
        frame.assume(op, stated)
    for result in op.results:
        facts[result] = with_symbols(results[result.index], result)


def run_naming_elements(frame: Frame, op: ir.Operation) -> None:
    """Give symbols to the unknown elements of a short integer vector, so that `(start + size) - start` is `size`."""
    run_plain(frame, op)
    for result in op.results:
        fact = frame.facts[result]
        elements = fact.ints() if fact.rank == 1 and fact.dtype in INTEGER_DTYPES else None
        if elements and len(elements) <= _MAX_NAMED_ELEMENTS:
            named = [_any_integer(result) if element is UNKNOWN else element for element in elements]
            frame.facts[result] = fact._replace(value=tuple(named), element_range=None)


def run_naming_clipped(frame: Frame, op: ir.Operation) -> None:
    """Give a symbol to `max(0, unknown)`, so that padding by it and then by the rest of a target gives the target."""
    run_plain(frame, op)
    (result,) = op.results
    fact = frame.facts[result]
    is_unknown_scalar = fact.shape == () and fact.dtype == "i32" and fact.value is None
    if is_unknown_scalar and any(operand.value == (0,) for operand in frame.read(op.operands)):
        frame.facts[result] = fact._replace(value=(new_number(Origin(result, 0), 2**31 - 1),), element_range=None)


def _any_integer(result: ir.Value) -> Dim:
    """A symbol is never negative, but any integer is the difference of two."""
    return new_symbol(origin=Origin(result, 0)) - new_symbol(origin=Origin(result, 0))
