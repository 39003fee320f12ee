"""The check of a module."""

from irtool import ir
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import (
    expect_counts,
    invalid,
)


@verifier("builtin.module")
def _module(op: ir.Operation) -> None:
    expect_counts(op, operands=0, results=0, regions=1)
    if op.body.arguments:
        raise invalid(op, "region should have no arguments")
