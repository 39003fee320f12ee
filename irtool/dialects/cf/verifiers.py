"""The checks of jumps between blocks."""

from collections.abc import Sequence

from irtool import ir
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import (
    InvalidOpError,
    expect_operands,
    first_difference,
    invalid,
    types_of,
)


@verifier("cf.br")
def _branch(op: ir.Operation) -> None:
    _check_edges(op, [op.operands])


@verifier("cf.cond_br")
def _conditional_branch(op: ir.Operation) -> None:
    expect_operands(op, 1, or_more=True)
    if op.operands[0].type is not ir.I1:
        raise invalid(op, f"operand #0 must be 1-bit signless integer, but got '{op.operands[0].type}'")
    segments = op.attributes.get("operandSegmentSizes")
    sizes = segments.elements() if isinstance(segments, ir.DenseArrayAttr) else None
    first = sizes[1] if sizes and len(sizes) == 3 else len(op.successors[0].arguments) if op.successors else 0
    end = 1 + int(first.real)
    _check_edges(op, [op.operands[1:end], op.operands[end:]])


def _check_edges(op: ir.Operation, passed: Sequence[Sequence[ir.Value]]) -> None:
    if len(op.successors) != len(passed):
        raise invalid(op, f"requires {len(passed)} successors but found {len(op.successors)}")
    for number, (target, values) in enumerate(zip(op.successors, passed, strict=True)):
        if len(values) != len(target.arguments):
            problem = f"for successor #{number}, but target block has {len(target.arguments)}"
            raise InvalidOpError(op, f"branch has {len(values)} operands {problem}")
        if (index := first_difference(types_of(values), types_of(target.arguments))) is not None:
            raise InvalidOpError(op, f"type mismatch for bb argument #{index} of successor #{number}")
