"""Pairs of elementwise ops that one op computes."""

from irtool import ir
from irtool.dialects.tf.ops.old_patterns_common import (
    derived,
    element_of,
    keeps_shape,
    shape_of,
    static_sizes,
)
from irtool.ir.types import scalar_of
from irtool.opdefs.conversion import dtype_of
from irtool.rewrite import Rewriter, canonicalization, constant_of, producer, splat_of, to_array
from irtool.rewrite.constants import layout_of
from irtool.rewrite.rewriter import Replacement


def _without_negation(op: ir.Operation, side: int, name: str, rewriter: Rewriter) -> Replacement | None:
    negation = producer(op.operands[side], "tf.Neg")
    return negation and derived(rewriter, op, name, [op.operands[1 - side], *negation.operands])


@canonicalization("AddV2")
def add_v2_of_neg(add: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    return _without_negation(add, 0, "tf.Sub", rewriter) or _without_negation(add, 1, "tf.Sub", rewriter)


@canonicalization("Sub")
def sub_of_neg(sub: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    return _without_negation(sub, 1, "tf.AddV2", rewriter)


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
