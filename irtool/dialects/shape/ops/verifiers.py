"""The check of `shape.assuming`, on which passes rely."""

from irtool import ir
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import expect_operands, expect_regions, invalid, single_block, types_of


@verifier("shape.assuming")
def _assuming(op: ir.Operation) -> None:
    expect_operands(op, 1)
    expect_regions(op, 1)
    _, last = single_block(op, 0, "shape.assuming_yield")
    if types_of(last.operands) != types_of(op.results):
        raise invalid(op, "must have the types that its region yields")
