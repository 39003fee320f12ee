"""Pairs of elementwise ops that one op computes."""

from irtool import ir
from irtool.dialects.tf.effects import ops_declaring
from irtool.dialects.tf.patterns.common import (
    broadcast_shape,
    derived,
    element_of,
    given,
    keeps_shape,
    rank_of,
    setting,
    shape_of,
    static_sizes,
)
from irtool.ir.types import scalar_of
from irtool.opdefs.conversion import dtype_of
from irtool.rewrite import Rewriter, canonicalization, constant_of, integers_of, producer, splat_of, to_array
from irtool.rewrite.constants import layout_of
from irtool.rewrite.rewriter import Replacement

_OPPOSITES = {
    "tf.Equal": "tf.NotEqual",
    "tf.NotEqual": "tf.Equal",
    "tf.Greater": "tf.LessEqual",
    "tf.GreaterEqual": "tf.Less",
    "tf.Less": "tf.GreaterEqual",
    "tf.LessEqual": "tf.Greater",
}
_ORDERINGS = ("tf.Greater", "tf.GreaterEqual", "tf.Less", "tf.LessEqual")


@canonicalization("AddV2")
def add_v2_of_neg_left(add: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    negation = producer(add.operands[0], "tf.Neg")
    return negation and derived(rewriter, add, "tf.Sub", [add.operands[1], *negation.operands])


@canonicalization("AddV2")
def add_v2_of_neg_right(add: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    negation = producer(add.operands[1], "tf.Neg")
    return negation and derived(rewriter, add, "tf.Sub", [add.operands[0], *negation.operands])


@canonicalization("Sub")
def sub_of_neg(sub: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    negation = producer(sub.operands[1], "tf.Neg")
    return negation and derived(rewriter, sub, "tf.AddV2", [sub.operands[0], *negation.operands])


@canonicalization("Square")
def square_of_sub(square: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """`SquaredDifference` multiplies a complex number by its conjugate, so those stay."""
    sub = producer(square.operands[0], "tf.Sub")
    if sub and dtype_of(element_of(square.results[0])) in ("bf16", "f16", "f32", "f64", "i32", "i64"):
        return derived(rewriter, square, "tf.SquaredDifference", sub.operands)
    return None


def _inverse_root(division: ir.Operation, rewriter: Rewriter) -> ir.Operation | None:
    root = producer(division.operands[1], "tf.Sqrt")
    return root and derived(rewriter, division, "tf.Rsqrt", root.operands, [_dereferenced(root.operands[0])])


def _dereferenced(value: ir.Value) -> ir.Type:
    return ir.TensorType(shape_of(value), ir.NamedType(dtype_of(element_of(value))))


@canonicalization("Div RealDiv")
def div_with_sqrt_divisor(division: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    factor = _inverse_root(division, rewriter)
    return factor and derived(rewriter, division, "tf.Mul", [division.operands[0], factor])


@canonicalization("TruncateDiv")
def truncate_div_with_sqrt_divisor(division: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """It loses the truncation, but TensorFlow's own test of `-canonicalize` asks for it."""
    return div_with_sqrt_divisor.function(division, rewriter)


@canonicalization("Xdivy")
def xdivy_with_sqrt_divisor(division: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    factor = _inverse_root(division, rewriter)
    return factor and derived(rewriter, division, "tf.MulNoNan", [factor, division.operands[0]])


@canonicalization("RealDiv")
def real_div_with_const_divisor(division: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    dividend, divisor = division.operands
    value = constant_of(divisor) if producer(divisor, "tf.Const") else None
    if not isinstance(value, ir.DenseAttr) or element_of(divisor) is not ir.F32 or not _has_reciprocals(divisor):
        return None
    reciprocal = derived(rewriter, division, "tf.Reciprocal", [rewriter.constant(value)], [value.type])
    return derived(rewriter, division, "tf.Mul", [dividend, reciprocal])


def _has_reciprocals(divisor: ir.Value) -> bool:
    """The reciprocal of a huge `f32` is flushed to zero."""
    largest = 2.0**126
    if isinstance(splat := splat_of(divisor), float):
        return not largest < abs(splat) < float("inf")
    array = to_array(divisor)
    return array is not None and not (abs(array) > largest).any()


@canonicalization("DivNoNan MulNoNan")
def div_no_nan_or_mul_no_nan_constant_y(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    x, y = op.operands
    if not producer(y, "tf.Const") or not isinstance(value := constant_of(y), ir.DenseAttr):
        return None
    if (splat := splat_of(y)) == 0:
        if not rewriter.may_drop_operands(op):
            return None
        if keeps_shape(y, x):
            return y
        sizes = static_sizes(op.results[0].type)
        return None if sizes is None else rewriter.constant(ir.DenseAttr(op.results[0].type, value.data))
    if splat is None and ((array := to_array(y)) is None or not array.all()):
        return None
    return derived(rewriter, op, op.name.removesuffix("NoNan"), op.operands)


@canonicalization("Log")
def log_to_log1p(log: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    add = producer(log.operands[0], "tf.AddV2")
    one = constant_of(add.operands[1]) if add and producer(add.operands[1], "tf.Const") else None
    if add and isinstance(one, ir.DenseAttr) and layout_of(one) == ((), ir.F32) and splat_of(add.operands[1]) == 1:
        return derived(rewriter, log, "tf.Log1p", add.operands[:1])
    return None


@canonicalization("Log")
def log_of_softmax(log: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    softmax = producer(log.operands[0], "tf.Softmax")
    return softmax and derived(rewriter, log, "tf.LogSoftmax", softmax.operands)


def _opposite(negation: ir.Operation, comparison: ir.Operation, rewriter: Rewriter) -> ir.Operation:
    attributes = {} if comparison.name in _ORDERINGS else given(comparison, "incompatible_shape_error")
    return derived(rewriter, negation, _OPPOSITES[comparison.name], comparison.operands, **attributes)


def _orders_floats(comparison: ir.Operation) -> bool:
    return comparison.name in _ORDERINGS and "f" in dtype_of(element_of(comparison.operands[0]))


@canonicalization("LogicalNot")
def logical_not_of_comparison(negation: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    comparison = producer(negation.operands[0], *_OPPOSITES)
    return _opposite(negation, comparison, rewriter) if comparison and not _orders_floats(comparison) else None


@canonicalization("LogicalNot")
def logical_not_of_float_ordering(negation: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """It gives the other answer for NaN, but TensorFlow's own test of `-canonicalize` asks for it."""
    comparison = producer(negation.operands[0], *_ORDERINGS)
    return _opposite(negation, comparison, rewriter) if comparison and _orders_floats(comparison) else None


INEXACT = (logical_not_of_float_ordering, truncate_div_with_sqrt_divisor)
"""They change more than rounding, so only a run of `-canonicalize` itself applies them."""


@canonicalization("Equal NotEqual")
def flip_compatible_shape_error(comparison: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """A scalar answer about operands that are not scalars says that their shapes do not fit."""
    rank = rank_of(comparison.results[0])
    if setting(comparison, "incompatible_shape_error") or rank is None:
        return None
    if rank == 0 and any(rank_of(operand) != 0 for operand in comparison.operands):
        return None
    return derived(rewriter, comparison, comparison.name, comparison.operands, incompatible_shape_error=True)


def _is_bound(bound: ir.Value, number: int, bounded: ir.Value) -> bool:
    splat = splat_of(bound)
    return isinstance(splat, int | float) and splat == number and keeps_shape(bounded, bound)


@canonicalization("Maximum")
def maximum_of_zero_to_relu(maximum: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    x, zero = maximum.operands
    device = maximum.attributes.get("device")
    lacks_kernel = element_of(x) is ir.I32 and isinstance(device, ir.StringAttr) and "gpu:" in device.value.lower()
    return derived(rewriter, maximum, "tf.Relu", [x]) if _is_bound(zero, 0, x) and not lacks_kernel else None


@canonicalization("Relu")
def relu_of_minimum6_to_relu6(relu: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    minimum = producer(relu.operands[0], "tf.Minimum")
    if minimum and _is_bound(minimum.operands[1], 6, minimum.operands[0]):
        return derived(rewriter, relu, "tf.Relu6", minimum.operands[:1])
    return None


@canonicalization("ToBool")
def to_bool_of_ranked_tensor(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """A size that is not known may be 0."""
    (x,), shape = op.operands, shape_of(op.operands[0])
    if x.type is op.results[0].type:
        return x
    if shape:
        is_decided = 0 in shape or None not in shape
        return rewriter.constant(0 not in shape) if is_decided and rewriter.may_drop_operands(op) else None
    element, scalar = element_of(x), scalar_of(element_of(x))
    if shape is None or not (element is ir.STRING or (scalar and scalar.parts == 1)):
        return None
    zero = rewriter.constant("" if element is ir.STRING else 0, element)
    return derived(rewriter, op, "tf.NotEqual", [x, zero], incompatible_shape_error=False)


@canonicalization("Bitcast")
def bitcast_nested(outer: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """Each change of width adds an axis or takes one away, so two that go the same way are not one."""
    if not (inner := producer(outer.operands[0], "tf.Bitcast")):
        return None
    scalars = [scalar_of(element_of(value)) for value in (*inner.operands, *outer.operands, *outer.results)]
    widths = {scalar.size * scalar.parts for scalar in scalars if scalar}
    return derived(rewriter, outer, "tf.Bitcast", inner.operands) if all(scalars) and len(widths) < 3 else None


@canonicalization("Bitcast")
def bitcast_same_type(cast: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    return cast.operands[0] if element_of(cast.operands[0]) is element_of(cast.results[0]) else None


@canonicalization(*ops_declaring("broadcasts"))
def fuse_with_broadcast_compatible_op(op: ir.Operation, rewriter: Rewriter) -> None:
    """A `Tile` of axes of size 1 is idle before an op that would broadcast them anyway."""
    operands = [*op.operands]
    for position, operand in enumerate(op.operands):
        if (tile := producer(operand, "tf.Tile")) and _only_broadcasts(tile):
            trial = [*operands[:position], tile.operands[0], *operands[position + 1 :]]
            shape = broadcast_shape([*map(shape_of, trial)])
            if shape is not None and shape == shape_of(op.results[0]) and _repeats_only_known_sizes(tile, shape):
                operands = trial
    if operands != op.operands:
        rewriter.set_operands(op, operands)


def _only_broadcasts(tile: ir.Operation) -> bool:
    shape, multiples = shape_of(tile.operands[0]), integers_of(tile.operands[1])
    if shape is None or multiples is None or len(shape) != len(multiples):
        return False
    return all(1 in pair for pair in zip(shape, multiples, strict=True))


def _repeats_only_known_sizes(tile: ir.Operation, result: tuple[int | None, ...]) -> bool:
    """An open size of the other operand may be 1, and then only the `Tile` makes the result longer."""
    multiples = integers_of(tile.operands[1]) or []
    return all(count in (1, size) for count, size in zip(multiples[::-1], result[::-1], strict=False))
