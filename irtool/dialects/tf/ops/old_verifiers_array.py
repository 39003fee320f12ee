"""Constants, shapes, and the ops that rearrange a tensor."""

from irtool import ir
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import once_per_case
from irtool.verifier.types import (
    expect_rank,
)


@verifier("RandomUniform")
@once_per_case
def _random_uniform(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], 1, "shape must be 1D tensor")
