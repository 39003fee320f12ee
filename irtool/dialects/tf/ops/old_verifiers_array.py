"""Constants, shapes, and the ops that rearrange a tensor."""

from math import prod

from irtool import ir
from irtool.dialects.tf.ops.measuring import expect_shape_of
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import expect, once_per_case
from irtool.verifier.types import (
    element,
    expect_rank,
    shape,
    static,
)


@verifier("RandomUniform")
@once_per_case
def _random_uniform(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], 1, "shape must be 1D tensor")


@verifier("VariableShape")
@once_per_case
def _variable_shape(op: ir.Operation) -> None:
    sizes, handle = static(shape(op.operands[0])), element(op.operands[0].type)
    expect(op, sizes is None or prod(sizes) == 1, "requires input to have one resource")
    subtypes = handle.subtypes if isinstance(handle, ir.HandleType) else ()
    expect(op, len(subtypes) <= 1, "requires resource input type to have at most 1 subtype")
    expect_shape_of(op, subtypes[0].shape if subtypes else None, op.results[0])
