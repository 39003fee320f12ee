"""Batch and local response normalization."""

from collections.abc import Sequence
from functools import reduce

from irtool import ir
from irtool.dialects.tf.ops.activations import relu
from irtool.dialects.tf.ops.verifying import expect_floats
from irtool.dialects.tf.ops.windows import channel_axis
from irtool.opdefs.common_rules import Operand, fixed
from irtool.opdefs.parts import approximate, rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import Dims, Enforcer, Shape, Tensor, is_enforced, merge, replace_dim, same, unknown_dims
from irtool.values import Array, fail_unless, np
from irtool.values.dense import require_finite
from irtool.values.windows import Window, pooled
from irtool.verifier.checks import once_per_case

GRADIENT_OPS = "FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3 _FusedBatchNormGradEx"

rule("LRN")(fixed("[n,h,w,c] -> [n,h,w,c]"))
rule("LRNGrad")(fixed("[n,h,w,c] [n,h,w,c] [n,h,w,c] -> [n,h,w,c]"))
rule("BatchNormWithGlobalNormalization")(fixed("[n,h,w,c] [c] [c] [c] [c] -> [n,h,w,c]"))
rule("BatchNormWithGlobalNormalizationGrad")(fixed("[n,h,w,c] [c] [c] [c] [n,h,w,c] -> [n,h,w,c] [c] [c] [c] [c]"))


def _with_statistics(x: Tensor, data_format: str, *vectors: Tensor) -> tuple[Shape, Dims]:
    """The shape of the images, and that of each vector, which has one element for each channel."""
    axis = channel_axis(data_format)
    rank = 5 if "D" in data_format else 4
    # The kernel takes both ranks, in any format.
    if x.rank in (None, 4, 5) and not is_enforced(Enforcer.SHAPE_FUNCTION):
        if x.rank is None:
            return None, (reduce(same, [vector.dims(1)[0] for vector in vectors]),)
        rank = x.rank
    image = unknown_dims(rank) if x.shape is None else x.dims(rank)
    depth = image[axis]
    for vector in vectors:
        depth = same(depth, *vector.dims(1))
    return replace_dim(image, axis, depth), (depth,)


@rule("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx")
def batch_norm(
    x: Tensor,
    scale: Tensor,
    offset: Tensor,
    mean: Tensor,
    variance: Tensor,
    *side_inputs: Operand,
    data_format: str,
    is_training: bool,
    result_dtypes: list[str],
    exponential_avg_factor: float = 1.0,
) -> list[Shape]:
    running = () if is_training and exponential_avg_factor == 1 else (mean, variance)
    image, vector = _with_statistics(x, data_format, scale, offset, *running)
    # The sixth result, where there is one, is a workspace whose size depends on the device.
    return [image, vector, vector, vector, vector, None][: len(result_dtypes)]


def normalized(x: Array, vectors: Sequence[Array], epsilon: float, data_format: str) -> Array:
    """The vectors are the scale, the offset, the mean and the variance."""
    scale, offset, mean, variance = vectors
    factors = np.stack([mean, scale / np.sqrt(variance + epsilon), offset])
    if channel_axis(data_format) == -1:  # NumPy is faster along whole rows of the image than along single pixels.
        factors = factors[:, None].repeat(x.shape[-2], 1)
    else:
        factors = factors.reshape(*factors.shape, *[1] * (x.ndim - 2))
    y = x - factors[0]
    y *= factors[1]
    y += factors[2]
    return y


def _other_axes(x: Array, data_format: str) -> tuple[int, ...]:
    return tuple(axis for axis in range(x.ndim) if axis != channel_axis(data_format) % x.ndim)


def _sum(x: Array, axes: tuple[int, ...]) -> Array:
    """NumPy adds along outer axes one row at a time, which would lose digits in single precision."""
    return x.sum(axes, np.float64, keepdims=True).astype(x.dtype)


@values("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx")
@approximate
def batch_norm_values(
    x: Array,
    scale: Array,
    offset: Array,
    mean: Array,
    variance: Array,
    side_inputs: Sequence[Array] = (),
    *,
    epsilon: float,
    exponential_avg_factor: float = 1.0,
    data_format: str,
    is_training: bool,
    result_dtypes: list[str],
    activation_mode: str = "Identity",
) -> list[Array]:
    """The running statistics come after the images, and then those that the gradient needs."""
    fail_unless(mean.ndim == variance.ndim == 1, "The mean and the variance must be vectors, even where unused")
    running = used = [mean, variance]
    if not x.size:
        running = used = [np.full_like(scale, np.nan)] * 2
    elif is_training:
        axes, count = _other_axes(x, data_format), x.size // scale.size
        centre = _sum(x, axes) / count
        used = [centre.ravel(), _sum(np.square(x - centre), axes).ravel() / count]
        latest, weight = [used[0], used[1] * (count / max(count - 1, 1))], exponential_avg_factor
        running = (
            latest if weight == 1 else [(1 - weight) * a + weight * b for a, b in zip(running, latest, strict=True)]
        )
    y = sum(side_inputs, normalized(x, [scale, offset, *used], epsilon, data_format))
    return [relu(y) if _is_rectified(activation_mode) else y, *running, *used, np.zeros(())][: len(result_dtypes)]


def _is_rectified(activation_mode: str) -> bool:
    fail_unless(activation_mode in ("Identity", "Relu"), f"Unsupported activation mode: {activation_mode}")
    return activation_mode == "Relu"


@rule(GRADIENT_OPS)
def batch_norm_gradient(
    y_backprop: Tensor,
    x: Tensor,
    scale: Tensor,
    mean: Tensor,
    variance: Tensor,
    *others: Operand,
    data_format: str,
    result_dtypes: list[str],
) -> list[Shape]:
    image, vector = _with_statistics(Tensor(merge(y_backprop.shape, x.shape)), data_format, scale, mean, variance)
    side_inputs = [image] * (len(result_dtypes) - 5)
    return [image, vector, vector, (0,), (0,), *side_inputs]


@values(GRADIENT_OPS)
def batch_norm_gradient_values(
    dy: Array,
    x: Array,
    scale: Array,
    mean: Array,
    variance: Array,
    *others: Array,
    epsilon: float,
    data_format: str,
    is_training: bool,
    result_dtypes: list[str],
    activation_mode: str = "Identity",
) -> list[Array]:
    if _is_rectified(activation_mode):
        dy = dy * (others[-1] > 0)
    axes, count = _other_axes(x, data_format), x.size // max(scale.size, 1)
    scale, mean, variance = (np.expand_dims(each, axes) for each in (scale, mean, variance))
    spread = np.sqrt(variance + epsilon)
    standard = (x - mean) / spread
    of_scale, of_offset = _sum(dy * standard, axes), _sum(dy, axes)
    dx = (dy - (of_offset + standard * of_scale) / count if is_training else dy) * (scale / spread)
    return [dx, of_scale.ravel(), of_offset.ravel(), np.zeros(0), np.zeros(0), *[dy] * (len(result_dtypes) - 5)]


@values("BatchNormWithGlobalNormalization")
def globally_normalized(
    x: Array,
    mean: Array,
    variance: Array,
    offset: Array,
    scale: Array,
    *,
    variance_epsilon: float,
    scale_after_normalization: bool,
) -> Array:
    scale = scale if scale_after_normalization else np.ones_like(scale)
    return normalized(x, [scale, offset, mean, variance], variance_epsilon, "NHWC")


def _sums_of_neighbours(x: Array, radius: int) -> Array:
    fail_unless(radius >= 0, "depth_radius must not be negative")
    radius = min(radius, x.shape[-1])
    return pooled(np.add, x, Window.of([2 * radius + 1], low=[radius], high=[radius]).framed(3, 0), 0)


@values("LRN")
@approximate
def response_normalized(x: Array, *, depth_radius: int, bias: float, alpha: float, beta: float) -> Array:
    return x * (bias + alpha * _sums_of_neighbours(x * x, depth_radius)) ** -beta


@values("LRNGrad")
def response_gradient(
    dy: Array, x: Array, y: Array, *, depth_radius: int, bias: float, alpha: float, beta: float
) -> Array:
    norm = bias + alpha * _sums_of_neighbours(x * x, depth_radius)
    require_finite(dy, y, norm)
    return dy * norm**-beta - 2 * alpha * beta * x * _sums_of_neighbours(dy * y / norm, depth_radius)


@verifier("FusedBatchNorm")
@once_per_case
def verify_batch_norm(op: ir.Operation) -> None:
    ranks = {"x": 4, "scale": 1, "offset": 1, "mean": 1, "variance": 1}
    for (name, count), operand in zip(ranks.items(), op.operands, strict=True):
        expect_floats(op, operand, count, f"requires {name} to be a {count}D float tensor")


@canonicalization("FusedBatchNorm")
def convert_fused_batch_norm(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    types = [*ir.types_of(op.results), ir.TensorType(None, ir.F32)]
    return rewriter.create("tf.FusedBatchNormV3", op.operands, op.attributes, types=types).results[:-1]
