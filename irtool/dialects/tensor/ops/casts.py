"""A cast to a more or a less precise type."""

from irtool import ir
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.declaration import ANY_TENSOR
from irtool.opdefs.parts import rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization, producer
from irtool.rewrite.patterns import Folded, folder
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import ShapeError, merge
from irtool.values.moving import same_elements
from irtool.verifier.checks import expect_counts, invalid, once_per_case
from irtool.verifier.declared import expect_ports
from irtool.verifier.types import element, shape, shapes_agree

rule("tensor.cast")(unchanged)
values("tensor.cast")(same_elements)


@verifier("tensor.cast")
@once_per_case
def verify_cast(op: ir.Operation) -> None:
    expect_counts(op, operands=1, results=1)
    expect_ports(op, "operand", [ANY_TENSOR])
    expect_ports(op, "result", [ANY_TENSOR])
    (source,), (target,) = op.operands, op.results
    if element(source.type) is not element(target.type) or not shapes_agree(shape(source), shape(target)):
        raise invalid(op, f"operand type '{source.type}' and result type '{target.type}' are cast incompatible")


@folder("tensor.cast")
def fold_cast(op: ir.Operation) -> Folded:
    return op.operands[0] if op.operands[0].type is op.results[0].type else None


@canonicalization("tensor.cast")
def chained_tensor_cast(outer: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """The first cast stays if it states a size that neither end does."""
    if not (inner := producer(outer.operands[0], outer.name)):
        return None
    source, middle, result = (
        tensor_of(value.type).shape for value in (*inner.operands, *inner.results, *outer.results)
    )
    try:
        ends = merge(source, result)
        adds_nothing = merge(ends, middle) == ends
    except ShapeError:
        return None
    return rewriter.create(outer.name, inner.operands, types=[outer.results[0].type]) if adds_nothing else None
