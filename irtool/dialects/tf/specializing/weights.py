"""Folding batch norms, scales and biases into the weights of the convolution or the product before them."""

from collections.abc import Hashable
from math import prod
from typing import NamedTuple
from weakref import WeakValueDictionary

from irtool import ir
from irtool.dialects.tf.ops.replacing import derived, element_of
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.conversion import dtype_of
from irtool.rewrite import Pattern, Rewriter, constant_of, pattern, producer, to_array
from irtool.rewrite.constants import constant_over
from irtool.rewrite.rewriter import Replacement
from irtool.values import Array, np
from irtool.verifier.types import rank, shape

_BATCH_NORMS = ("tf.FusedBatchNorm", "tf.FusedBatchNormV2", "tf.FusedBatchNormV3")
_WITH_CONSTANT = ("tf.AddV2", "tf.BiasAdd", "tf.Mul", "tf.RealDiv", "tf.Sub")
_CONVOLUTIONS = ("tf.Conv2D", "tf.Conv2DBackpropInput", "tf.Conv3D", "tf.DepthwiseConv2dNative")
_PRODUCTS = ("tf.BatchMatMulV2", "tf.Einsum", "tf.MatMul")
_LARGEST_COPIED = 1 << 12
"""Shared weights with more elements than this stay as they are, or the model would hold them twice."""


class _Affine(NamedTuple):
    """It gives `x * scale + shift`. Each has one element, or one for each index along `axis`, counted from the end."""

    scale: Array
    shift: Array
    axis: int | None

    def fits(self, axis: int, channels: int) -> bool:
        return self.axis in (None, axis) and {self.scale.size, self.shift.size} <= {1, channels}


class _Linear(NamedTuple):
    """The axis `channel_axis` of its result is made from these `weight_axes` of its second operand, in that order."""

    op: ir.Operation
    channel_axis: int
    weight_axes: tuple[int, ...]


def _channel_axis(op: ir.Operation) -> int:
    layout = str(attribute(op, "data_format") or "C")
    return -1 if layout.endswith("C") else 1 - (rank(op.results[0]) or 0)


def _affine(op: ir.Operation | None) -> _Affine | None:
    if op is None or element_of(op.results[0]) not in (ir.F32, ir.F64) or not rank(op.results[0]):
        return None
    if op.name in _BATCH_NORMS:
        return _batch_norm(op)
    x, other = op.operands
    constant = to_array(other)
    if constant is None or constant.ndim > (rank(x) or 0) or shape(x) != shape(op.results[0]):
        return None
    axes = [axis - constant.ndim for axis, size in enumerate(constant.shape) if size != 1]
    if len(axes) > 1:
        return None
    axis = _channel_axis(op) if op.name == "tf.BiasAdd" else axes[0] if axes else None
    vector, one, zero = constant.ravel().astype(np.float64), np.ones(1), np.zeros(1)
    if op.name in ("tf.Mul", "tf.RealDiv"):
        return _Affine(vector if op.name == "tf.Mul" else 1 / vector, zero, axis)
    return _Affine(one, -vector if op.name == "tf.Sub" else vector, axis)


def _batch_norm(op: ir.Operation) -> _Affine | None:
    vectors = [each.astype(np.float64) for each in map(to_array, op.operands[1:]) if each is not None]
    if attribute(op, "is_training") or len(vectors) != 4 or any(result.users for result in op.results[1:]):
        return None
    if any(each.ndim != 1 or each.shape != vectors[0].shape for each in vectors):
        return None
    gamma, beta, mean, variance = vectors
    scale = gamma / np.sqrt(variance + attribute(op, "epsilon"))
    return _Affine(scale, beta - mean * scale, _channel_axis(op))


def _linear(op: ir.Operation | None) -> _Linear | None:
    if op is None or len(op.operands) < 2 or (rank(op.operands[1]) or 0) < 2:
        return None
    if op.name in _CONVOLUTIONS:
        axes = {"tf.Conv2DBackpropInput": (-2,), "tf.DepthwiseConv2dNative": (-2, -1)}.get(op.name, (-1,))
        return _Linear(op, _channel_axis(op), axes)
    if op.name != "tf.Einsum":
        return _Linear(op, -1, (-2,) if attribute(op, "transpose_b") or attribute(op, "adj_y") else (-1,))
    operands, _, result = str(attribute(op, "equation")).replace(" ", "").partition("->")
    data, _, labels = operands.partition(",")
    last = result[-1:]
    if "." in labels or not last or labels.count(last) != 1 or last in data:
        return None
    return _Linear(op, -1, (labels.index(last) - len(labels),))


def _only_for_one_user(value: ir.Value, *names: str) -> ir.Operation | None:
    return producer(value, *names) if len(value.users) == 1 and value.index == 0 else None


class WeightFolder:
    """Make one for each run of the pass."""

    def __init__(self) -> None:
        # Signatures share weights, and must share the scaled ones too, or those would be written once for each.
        self._scaled: WeakValueDictionary[Hashable, ir.DenseAttr] = WeakValueDictionary()

    @property
    def pattern(self) -> Pattern:
        return pattern(*_BATCH_NORMS, *_WITH_CONSTANT)(self.fold_into_weights)

    def fold_into_weights(self, op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
        """What is left of a chain of such ops is one `BiasAdd`, or none."""
        x = op.operands[0]
        before = _only_for_one_user(x, "tf.BiasAdd")
        linear = _linear(_only_for_one_user(before.operands[0] if before else x, *_CONVOLUTIONS, *_PRODUCTS))
        if linear is None or (op.name == "tf.BiasAdd" and not before):
            return None
        weights = to_array(linear.op.operands[1])
        if weights is None or not weights.size or (rank(linear.op.results[0]) or 0) < 2:
            return None
        channels = prod(weights.shape[axis] for axis in linear.weight_axes)
        if (shape(linear.op.results[0]) or ())[linear.channel_axis] != channels:
            return None
        with np.errstate(all="ignore"):
            affine, bias = _affine(op), _affine(before) if before else _Affine(np.ones(1), np.zeros(1), None)
            if not affine or not bias or not all(each.fits(linear.channel_axis, channels) for each in (affine, bias)):
                return None
            shift = (affine.shift + bias.shift * affine.scale).astype(weights.dtype)
            if not np.isfinite(shift).all() or not self._scale_weights(linear, weights, affine.scale, rewriter):
                return None
        result = linear.op.results[0]
        if shift.any():
            vector = rewriter.before(op).constant(np.broadcast_to(shift, channels))
            layout = "NHWC" if linear.channel_axis == -1 else "NCHW"
            result = derived(rewriter, op, "tf.BiasAdd", [result, vector], [result.type], data_format=layout).results[0]
        return [result, *[None] * len(op.results[1:])]

    def _scale_weights(self, linear: _Linear, weights: Array, scale: Array, rewriter: Rewriter) -> bool:
        if (scale == 1).all():
            return True
        data, old, *rest = linear.op.operands
        if len(old.users) > 1 and weights.size > _LARGEST_COPIED:
            return False
        key = constant_of(old), linear.weight_axes, scale.tobytes()
        scaled = self._scaled.get(key) or _scaled(weights, linear.weight_axes, scale, dtype_of(element_of(old)))
        if scaled is None:
            return False
        self._scaled[key] = scaled
        rewriter.before(linear.op)
        if isinstance(old.owner, ir.Operation):
            rewriter.origin = old.owner  # So the new weights have the name of the old.
        rewriter.set_operands(linear.op, [data, rewriter.constant(scaled), *rest])
        return True


def _scaled(weights: Array, axes: tuple[int, ...], scale: Array, dtype: str) -> ir.DenseAttr | None:
    """None if a channel's weights would overflow, or all vanish."""
    others = tuple(axis for axis in range(-weights.ndim, 0) if axis not in axes)
    largest = np.maximum(weights.max(others, keepdims=True), -weights.min(others, keepdims=True))
    factors = np.broadcast_to(scale, largest.size).reshape(largest.shape)
    narrowed, tiny = factors.astype(weights.dtype), np.finfo(weights.dtype).tiny
    after = largest * abs(narrowed)
    vanishes = (factors != 0) & (largest >= tiny) & ((after < tiny) | (abs(narrowed) < tiny))
    return None if vanishes.any() or not np.isfinite(after).all() else constant_over(weights * narrowed, dtype)
