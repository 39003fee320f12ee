"""The checks of constants and arithmetic."""

from irtool import ir
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import (
    cast_compatible,
    expect_attribute,
    expect_counts,
    invalid,
    once_per_case,
)

_BINARY_ARITHMETIC = (
    *("addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf", "maxnumf", "minnumf"),
    *("addi", "subi", "muli", "divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"),
    *("andi", "ori", "xori", "shli", "shrsi", "shrui", "maxsi", "maxui", "minsi", "minui"),
)


@verifier("arith.constant")
def _constant(op: ir.Operation) -> None:
    expect_counts(op, operands=0, results=1)
    value = expect_attribute(op, "value", ir.Attribute)
    if isinstance(value, ir.ElementsAttr | ir.IntegerAttr | ir.FloatAttr) and value.type is not op.results[0].type:
        raise invalid(op, "failed to verify that all of {value, result} have same type")


@verifier(*(f"arith.{name}" for name in _BINARY_ARITHMETIC))
@once_per_case
def _binary_arithmetic(op: ir.Operation) -> None:
    expect_counts(op, operands=2, results=1)
    if not all(cast_compatible(operand.type, op.results[0].type) for operand in op.operands):
        raise invalid(op, "requires the same type for all operands and results")
