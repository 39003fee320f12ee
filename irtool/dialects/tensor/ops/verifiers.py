"""The check of a cast."""

from irtool import ir
from irtool.opdefs.declaration import ANY_TENSOR
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import expect_counts, invalid, once_per_case
from irtool.verifier.declared import expect_ports
from irtool.verifier.types import element, shape, shapes_agree


@verifier("tensor.cast")
@once_per_case
def _cast(op: ir.Operation) -> None:
    expect_counts(op, operands=1, results=1)
    expect_ports(op, "operand", [ANY_TENSOR])
    expect_ports(op, "result", [ANY_TENSOR])
    (source,), (target,) = op.operands, op.results
    if element(source.type) is not element(target.type) or not shapes_agree(shape(source), shape(target)):
        raise invalid(op, f"operand type '{source.type}' and result type '{target.type}' are cast incompatible")
