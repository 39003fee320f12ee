"""Ranks that flow from a use back to the definition. Sizes need no such help: they are symbols."""

from irtool import ir
from irtool.dialects.tf.rules.common import unchanged
from irtool.opdefs.conversion import is_ref
from irtool.opdefs.parts import rule
from irtool.shapes import unknown_dims

from .frame import Frame, with_symbols
from .structure import forwarded_from, scope_of


def learn_rank(frame: Frame, op: ir.Operation, operand: ir.Value, rank: int) -> bool:
    """Give a rank to `operand`, and to the values that it has its shape from. Says whether it was news."""
    if not frame.is_certain(op):
        return False
    scope = scope_of(op)
    chain: list[ir.Value] = []
    value: ir.Value | None = operand
    while value and frame.facts[value].shape is None and not is_ref(value.type) and scope_of(value.owner) is scope:
        chain.append(value)
        value = _same_shape_source(value)
    if not chain:
        return False
    shape = with_symbols(frame.facts[chain[-1]]._replace(shape=unknown_dims(rank)), chain[-1]).shape
    for link in chain:
        frame.facts[link] = frame.facts[link]._replace(shape=shape)
    frame.late_ranks += chain
    return True


def _same_shape_source(value: ir.Value) -> ir.Value | None:
    owner = value.owner
    if isinstance(owner, ir.Operation) and owner.operands and not value.index and rule.find(owner.name) is unchanged:
        return owner.operands[0]
    return forwarded_from(value)
