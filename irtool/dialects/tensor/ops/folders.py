"""Casts to the same type, and sizes that a type states."""

from irtool import ir
from irtool.rewrite import splat_of
from irtool.rewrite.patterns import Folded, folder
from irtool.verifier.types import shape as shape_of


@folder("tensor.cast")
def cast(op: ir.Operation) -> Folded:
    return op.operands[0] if op.operands[0].type is op.results[0].type else None


@folder("tensor.dim")
def dim(op: ir.Operation) -> Folded:
    shape, axis = shape_of(op.operands[0]) or (), splat_of(op.operands[1])
    size = shape[axis] if isinstance(axis, int) and 0 <= axis < len(shape) else None
    return None if size is None else ir.IntegerAttr(size, ir.INDEX)


@folder("tensor.rank")
def rank(op: ir.Operation) -> Folded:
    shape = shape_of(op.operands[0])
    return None if shape is None else ir.IntegerAttr(len(shape), ir.INDEX)
