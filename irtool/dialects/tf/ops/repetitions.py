"""Ops that change nothing when they are applied again, or that undo themselves."""

from irtool import ir
from irtool.dialects.tf.effects import ops_declaring
from irtool.dialects.tf.ops.replacing import if_same_type
from irtool.rewrite import producer
from irtool.rewrite.patterns import Folded, folder


@folder(*ops_declaring("idempotent"))
def idempotent(op: ir.Operation) -> Folded:
    return if_same_type(op, op.operands[0]) if producer(op.operands[0], op.name) else None


@folder(*ops_declaring("involution"))
def involution(op: ir.Operation) -> Folded:
    inner = producer(op.operands[0], op.name)
    return if_same_type(op, inner.operands[0]) if inner else None
