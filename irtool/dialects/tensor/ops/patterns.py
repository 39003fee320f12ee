"""A cast of a cast."""

from irtool import ir
from irtool.opdefs.conversion import tensor_of
from irtool.rewrite import Rewriter, canonicalization, producer
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import ShapeError, merge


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
