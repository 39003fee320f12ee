"""The checks of jumps between blocks."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from irtool import ir
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import (
    InvalidOpError,
    expect,
    expect_attribute,
    expect_counts,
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
    _expect_condition(op)
    sizes = _sizes(op, "operandSegmentSizes")
    first = sizes[1] if len(sizes) == 3 else len(op.successors[0].arguments) if op.successors else 0
    _check_edges(op, [op.operands[1 : 1 + first], op.operands[1 + first :]])


@verifier("cf.switch")
def _switch(op: ir.Operation) -> None:
    """The operands are the flag, those for the default block, and those for each case."""
    expect_operands(op, 1, or_more=True)
    flag = op.operands[0].type
    expect(op, re.fullmatch(r"[su]?i\d+", flag.text), f"operand #0 must be integer, but got '{flag}'")
    expect_attribute(op, "case_operand_segments", ir.Attribute)
    cases = _sizes(op, "case_operand_segments")
    ends = accumulate(cases, initial=len(op.operands) - sum(cases))
    _check_edges(op, [op.operands[start:stop] for start, stop in pairwise([1, *ends])])
    values = op.attributes.get("case_values")
    vector = values.type if isinstance(values, ir.ElementsAttr) else None
    count = vector.shape[0] if isinstance(vector, ir.ShapedType | ir.TensorType) and vector.shape else 0
    if count != len(cases):
        wanted = f"should match number of case destinations ({len(cases)})"
        raise invalid(op, f"number of case values ({count}) {wanted}")


@verifier("cf.assert")
def _assert(op: ir.Operation) -> None:
    expect_counts(op, operands=1, results=0)
    expect_attribute(op, "msg", ir.StringAttr)
    _expect_condition(op)


def _expect_condition(op: ir.Operation) -> None:
    if op.operands[0].type is not ir.I1:
        raise invalid(op, f"operand #0 must be 1-bit signless integer, but got '{op.operands[0].type}'")


def _sizes(op: ir.Operation, name: str) -> list[int]:
    stated = op.attributes.get(name)
    return [int(size.real) for size in stated.elements() or ()] if isinstance(stated, ir.DenseArrayAttr) else []


def _check_edges(op: ir.Operation, passed: Sequence[Sequence[ir.Value]]) -> None:
    if len(op.successors) != len(passed):
        raise invalid(op, f"requires {len(passed)} successors but found {len(op.successors)}")
    for number, (target, values) in enumerate(zip(op.successors, passed, strict=True)):
        if len(values) != len(target.arguments):
            problem = f"for successor #{number}, but target block has {len(target.arguments)}"
            raise InvalidOpError(op, f"branch has {len(values)} operands {problem}")
        if (index := first_difference(types_of(values), types_of(target.arguments))) is not None:
            raise InvalidOpError(op, f"type mismatch for bb argument #{index} of successor #{number}")
