"""Ops whose results follow from types, and ops that make a constant of any size."""

from irtool import ir
from irtool.dialects.tf.ops.measuring import sizes_vector
from irtool.dialects.tf.ops.old_patterns_common import element_of
from irtool.rewrite.patterns import Folded, folder


@folder("TensorListElementShape VariableShape")
def held_shape(op: ir.Operation) -> Folded:
    handle = element_of(op.operands[0])
    return sizes_vector(op, handle.subtypes[0]) if isinstance(handle, ir.HandleType) and handle.subtypes else None
