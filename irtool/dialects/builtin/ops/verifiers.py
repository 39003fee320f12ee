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
    for name in op.attributes:
        if "." not in name and name not in ("sym_name", "sym_visibility"):
            raise invalid(op, f"can only contain attributes with dialect-prefixed names, found: '{name}'")
