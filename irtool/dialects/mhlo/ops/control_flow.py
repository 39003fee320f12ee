"""The checks of `mhlo`'s control flow, on which passes rely. Its other ops are taken as they are."""

from irtool import ir
from irtool.dialects.stablehlo.ops.control_flow import check_branches, check_while
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import expect_operands, expect_regions


@verifier("mhlo.while")
def _while(op: ir.Operation) -> None:
    expect_regions(op, 2)
    check_while(op)


@verifier("mhlo.case mhlo.if")
def _branches(op: ir.Operation) -> None:
    expect_operands(op, 1)
    if op.name == "mhlo.if":
        expect_regions(op, 2)
    check_branches(op)
