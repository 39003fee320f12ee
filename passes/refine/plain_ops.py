"""Ops that have a shape rule, or nothing: one step from the operands to the results."""

from typing import cast

from irtool import ir
from irtool.analysis import Origin
from irtool.opdefs.conversion import type_of
from irtool.opdefs.definition import Trait
from irtool.shapes import INTEGER_DTYPES, UNKNOWN, Dim, less_equal
from irtool.shapes.magnitude import new_number
from irtool.shapes.polynomial import new_symbol
from irtool.structure.queries import has_trait

from .frame import Frame
from .ranks import require_ranks
from .variables import as_read_by

_MAX_NAMED_ELEMENTS = 16
_GREATEST_INDEX = {"i32": 2**31 - 1, "i64": 2**63 - 1}


def run_plain(frame: Frame, op: ir.Operation) -> bool:
    """Says whether the op has given its results. If not, an operand has been given a rank, and the op is retried."""
    worklist, operands, stand_ins = frame.worklist, frame.operands(op), frame.premises.types
    if operands and operands[0].handle:
        operands = as_read_by(op, operands)
    types = tuple([stand_ins.get(result, result.type) for result in op.results])
    derivation = frame.derivations.derivation_of(op, operands, types, types)
    is_revisit = worklist is not None and worklist.is_revisit
    if derivation.is_complete and not is_revisit:
        for result in op.results:
            frame.facts[result] = derivation.results[result.index]
        return True
    if derivation.reads_results and is_revisit:
        known = tuple(map(type_of, frame.read(op.results), types))
        derivation = frame.derivations.derivation_of(op, operands, types, known)._replace(reads_results=True)
    results, _, stated, ranks, reads_results, failure = derivation
    if ranks and require_ranks(frame, op, [(op.operands[position], rank) for position, rank in ranks]):
        return False
    if failure and failure.is_of_declared_type and has_trait(op, Trait.MISDECLARED):
        frame.context.contradicted.update(dict.fromkeys(op.results, f"{failure.message} in '{op.name}'."))
    elif failure:
        frame.report(op, failure.message, failure.case)
    for result in op.results:
        fact = results[result.index]
        frame.set(result, fact)
        if worklist and fact.shape and UNKNOWN in fact.shape:
            worklist.mark_open()
    if reads_results:
        frame.watch(op.results)
    if stated:
        frame.assume(op, stated)
    return True


def run_placeholder(frame: Frame, op: ir.Operation) -> None:
    inputs = frame.context.inputs
    for result in op.results if run_plain(frame, op) else ():
        if result in inputs:
            frame.define(op, [result], [inputs[result]])
        elif op.operands and "tf.entry_function" in frame.function.attributes:
            # What is fed to an exported function has become an argument, so this gives its default.
            default = frame.read(op.operands)[0].shape
            if default is not None and frame.facts[result].shape is None:
                frame.set(result, frame.facts[result]._replace(shape=default))
        elif frame.is_root and result in frame.premises.analysis.inputs:
            inputs[result] = frame.facts[result]


def run_naming_elements(frame: Frame, op: ir.Operation) -> None:
    """Give symbols to the unknown elements of a short integer vector, so that `(start + size) - start` is `size`."""
    for result in op.results if run_plain(frame, op) else ():
        fact = frame.facts[result]
        elements = fact.ints() if fact.rank == 1 and fact.dtype in INTEGER_DTYPES else None
        if elements and len(elements) <= _MAX_NAMED_ELEMENTS:
            named = [_any_integer(result) if element is UNKNOWN else element for element in elements]
            frame.set(result, fact._replace(value=tuple(named), element_range=None))


def run_naming_clipped(frame: Frame, op: ir.Operation) -> None:
    """Write `max(3, unknown)` as `3 + n`, so that padding by it and then by the rest of a target gives the target."""
    for result in op.results if run_plain(frame, op) else ():
        fact = frame.facts[result]
        greatest = _GREATEST_INDEX.get(fact.dtype) if fact.shape == () and fact.value is None else None
        known = [operand.scalar() for operand in frame.read(op.operands)] if greatest else []
        for least in [size for size in known if less_equal(0, size)][:1]:
            excess = new_number(Origin(result, 0), cast(int, greatest))
            frame.set(result, fact._replace(value=(least + excess,), element_range=None))


def _any_integer(result: ir.Value) -> Dim:
    """A symbol is never negative, but any integer is the difference of two."""
    return new_symbol(origin=Origin(result, 0)) - new_symbol(origin=Origin(result, 0))
