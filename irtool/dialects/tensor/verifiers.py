"""The check of a cast."""

from irtool import ir
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import (
    cast_compatible,
    expect_counts,
    invalid,
)


@verifier("tensor.cast")
def _tensor_cast(op: ir.Operation) -> None:
    expect_counts(op, operands=1, results=1)
    source, target = op.operands[0].type, op.results[0].type
    if not isinstance(source, ir.TensorType) or not cast_compatible(source, target):
        raise invalid(op, f"operand type '{source}' and result type '{target}' are cast incompatible")
