"""The checks of loops, branches and composites."""

import re

from irtool import ir
from irtool.dialects.stablehlo.ops.compatibility import expect_fit, spelled
from irtool.dialects.stablehlo.ops.constraints import violation
from irtool.dialects.stablehlo.ops.regions import PREDICATE, signature
from irtool.dialects.stablehlo.ops.verifying import verify
from irtool.verifier.checks import expect_attribute, named_signature, types_of
from irtool.verifier.types import element

_NAMESPACED = re.compile(r"[A-Za-z_]\w*(\.[\w$]+)+")


def check_while(op: ir.Operation) -> None:
    carried = types_of(op.operands)
    (tested, verdict), (taken, given) = signature(op, 0), signature(op, 1)
    expect_fit("C1", "The operands and the arguments of cond", carried, tested)
    expect_fit("C1", "What cond returns and a predicate", verdict, [PREDICATE])
    expect_fit("C2", "The operands and the arguments of the body", carried, taken)
    expect_fit("C2", "The operands and what the body returns", carried, given)
    expect_fit("C3", "Operands and results", carried, types_of(op.results))


def check_branches(op: ir.Operation) -> None:
    if not op.regions:
        raise violation("C1", "Expected at least one branch")
    if op.operands[0].type is not ir.TensorType((), element(op.operands[0].type)):
        raise violation("I1", f"The operand must be a scalar, but is {op.operands[0].type}")
    for index in range(len(op.regions)):
        taken, given = signature(op, index)
        if taken:
            raise violation("", f"Branch {index} must take no arguments, but takes {spelled(taken)}")
        expect_fit("", f"What branches 0 and {index} return", signature(op, 0)[1], given)
        expect_fit("", f"The results and what branch {index} returns", types_of(op.results), given)


def check_composite(op: ir.Operation) -> None:
    name = expect_attribute(op, "name", ir.StringAttr).value
    if not _NAMESPACED.fullmatch(name):
        raise violation("C1", f"name must be like 'my_namespace.my_op', but is '{name}'")
    callee = named_signature(op, "decomposition")
    for label, what, ours, theirs in (
        ("C3", "takes", types_of(op.operands), callee.inputs),
        ("C4", "gives", types_of(op.results), callee.results),
    ):
        if ours != theirs:
            raise violation(label, f"The op {what} {spelled(ours)}, but its decomposition {what} {spelled(theirs)}")


verify("while", check_while)
verify("case if", check_branches)
verify("composite", check_composite)
verify("return")
