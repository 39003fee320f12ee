"""Conversions that convert nothing, or undo another."""

from irtool import ir
from irtool.rewrite.patterns import Folded, folder, producer


@folder("builtin.unrealized_conversion_cast")
def conversion(op: ir.Operation) -> Folded:
    inner = producer(op.operands[0], op.name) if op.operands else None
    for values in (op.operands, inner.operands if inner and inner.results == op.operands else []):
        if values and [value.type for value in values] == [result.type for result in op.results]:
            return [*values]
    return None
