"""Ops that give back a value unchanged."""

from irtool import ir
from irtool.dialects.tf.effects import ops_declaring
from irtool.dialects.tf.ops.old_patterns_common import keeps_shape, rank_of, setting, static_sizes
from irtool.dialects.tf.ops.replacing import if_same_type, repeated
from irtool.rewrite import constant_of, producer, splat_of
from irtool.rewrite.constants import dense
from irtool.rewrite.patterns import Folded, folder

_NEUTRAL = {"tf.AddV2": 0, "tf.Sub": 0, "tf.Mul": 1, "tf.Div": 1, "tf.RealDiv": 1}


def _real_splat(value: ir.Value) -> float | None:
    splat = splat_of(value)
    return splat if isinstance(splat, int | float) else None


@folder(*ops_declaring("idempotent"))
def idempotent(op: ir.Operation) -> Folded:
    return if_same_type(op, op.operands[0]) if producer(op.operands[0], op.name) else None


@folder(*ops_declaring("involution"))
def involution(op: ir.Operation) -> Folded:
    inner = producer(op.operands[0], op.name)
    return if_same_type(op, inner.operands[0]) if inner else None


@folder(*_NEUTRAL)
def with_neutral_operand(op: ir.Operation) -> Folded:
    pairs = [op.operands, op.operands[::-1]] if op.name in ("tf.AddV2", "tf.Mul") else [op.operands]
    for x, other in pairs:
        splat = _real_splat(other)
        if splat == _NEUTRAL[op.name] and not repr(splat).startswith("-") and x.type is op.results[0].type:
            is_checked = rank_of(other) == 0 or None not in (static_sizes(x.type), static_sizes(other.type))
            if is_checked and keeps_shape(x, other):
                return x
    return None


@folder("AddN")
def add_n(op: ir.Operation) -> Folded:
    if len(op.operands) == 1:
        return op.operands[0]
    others = [operand for operand in op.operands if _real_splat(operand) != 0]
    if len(others) > 1 or static_sizes(op.results[0].type) is None:
        return None
    return if_same_type(op, others[0]) if others else repeated(op.operands[0], op.results[0].type)


@folder("Pow")
def power(op: ir.Operation) -> Folded:
    (x, y), type = op.operands, op.results[0].type
    exponent, sizes = splat_of(y), static_sizes(type)
    if not isinstance(exponent, float) or not isinstance(type, ir.TensorType):
        return None
    if exponent == 0 and sizes is not None:
        return dense([1], sizes, type.element)
    return if_same_type(op, x) if exponent == 1 and keeps_shape(x, y) else None


@folder("LeakyRelu")
def leaky_relu(op: ir.Operation) -> Folded:
    return if_same_type(op, op.operands[0]) if setting(op, "alpha") == 1 else None


@folder("LogicalAnd")
def logical_and(op: ir.Operation) -> Folded:
    for operand in op.operands:
        attribute = constant_of(operand)
        if splat_of(operand) is False and isinstance(attribute, ir.DenseAttr) and attribute.type is op.results[0].type:
            return attribute
    return None


@folder("Cast")
def cast(op: ir.Operation) -> Folded:
    return if_same_type(op, op.operands[0])


@folder("Sum")
def sum_(op: ir.Operation) -> Folded:
    """Without `keep_dims`, a sum that keeps the rank is over no axis."""
    is_over_nothing = rank_of(op.operands[0]) is not None and not setting(op, "keep_dims")
    return if_same_type(op, op.operands[0]) if is_over_nothing else None
