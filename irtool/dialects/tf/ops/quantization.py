"""Quantized ops, which carry the range of each tensor in two more."""

from collections.abc import Callable

from irtool.dialects.tf.ops import image
from irtool.dialects.tf.ops.activations import bias_add
from irtool.dialects.tf.ops.joining import concatenate
from irtool.dialects.tf.ops.pooling import average_pool, averages, max_pool, maxima, pool_3d
from irtool.dialects.tf.ops.reshape import reshape
from irtool.dialects.tf.ops.windows import Ints
from irtool.opdefs.common_rules import Operand, fixed, scalars
from irtool.opdefs.parts import rule, values
from irtool.shapes import Dims, Shape, Tensor, broadcast, equal, require, same
from irtool.values import Array, NoValues, fail_unless, np, numpy_dtype
from irtool.values.dense import DENSE, along
from irtool.values.floats import rounded_away
from irtool.values.quantized import Span, scale_to_fit

rule("QuantizedInstanceNorm")(fixed("[n,h,w,c] [] [] -> [n,h,w,c] [] []"))
rule("QuantizedBatchNormWithGlobalNormalization")(fixed("[n,h,w,c] * * [c] * * [c] * * [c] * * [c] -> [n,h,w,c] [] []"))
rule("RequantizationRange")(fixed("* [] [] -> []"))
rule("RequantizationRangePerChannel")(fixed("* [?] [?] -> []"))


def with_range(shape: Shape, *limits: Operand) -> list[Shape]:
    """A result and its range, of an op that takes scalar `limits`."""
    scalars(*limits)
    return [shape, (), ()]


def limits_along(input: Tensor, axis: int, *limits: Tensor) -> Dims:
    """The shape of limits that hold for the whole tensor (axis -1), or for each slice along `axis`."""
    require(axis >= -1, f"axis should be at least -1, got {axis}")
    if axis == -1:
        scalars(*limits)
        return ()
    depth = input.dim(axis)
    for limit in limits:
        depth = same(depth, *limit.dims(1))
    return (depth,)


@rule("QuantizeV2")
def quantize(input: Tensor, low: Tensor, high: Tensor, *, axis: int = -1) -> list[Shape]:
    """A single slice gets scalar limits."""
    limits: Shape = limits_along(input, axis, low, high)
    if limits and (is_single := equal(limits[0], 1)) is not False:
        limits = () if is_single else None
    return [input.shape, limits, limits]


@values("QuantizeV2")
def quantized(
    x: Array,
    low: Array,
    high: Array,
    *,
    mode: str,
    round_mode: str,
    results: list[Tensor],
    narrow_range: bool = False,
    axis: int = -1,
    ensure_minimum_range: float = 0.01,
) -> list[Array]:
    """The range is first widened to hold 0, and so that it is not empty."""
    fail_unless(not (high < low).any(), "input_max_range must be larger than input_min_range")
    fail_unless(mode != "MIN_FIRST" or low.size == 1, "MIN_FIRST mode is not implemented for Quantize with an axis")
    fail_unless(mode == "SCALED" or round_mode != "HALF_TO_EVEN", "Round mode 'HALF_TO_EVEN' needs the mode 'SCALED'")
    low, high = along(low, axis, x.ndim), along(high, axis, x.ndim)
    width = np.maximum(np.maximum(abs(low), abs(high)), 1) * ensure_minimum_range
    low = np.minimum(low, 0)
    high = np.maximum(np.maximum(high, low + width), 0)
    span = Span(low, high, numpy_dtype(results[0].dtype))
    least, greatest = span.limits
    if mode == "MIN_FIRST":
        integers = span.quantized(x)
    elif mode == "MIN_COMBINED":
        integers = rounded_away((x.clip(low, high) - low) * ((greatest - least) / (high - low)) + least)
    else:
        scale = np.minimum(scale_to_fit(low, least + narrow_range), scale_to_fit(high, greatest))
        low, high = (least + narrow_range) / scale, greatest / scale
        integers = (np.rint if round_mode == "HALF_TO_EVEN" else rounded_away)(x.clip(low, high) * scale)
    return [integers, *[np.reshape(limit, DENSE.sizes(results[1])) for limit in (low, high)]]


@rule("Dequantize")
def dequantize(input: Tensor, low: Tensor, high: Tensor, *num_bits: Tensor, axis: int = -1) -> Shape:
    scalars(*num_bits)
    limits_along(input, axis, low, high)
    return input.shape


@values("Dequantize")
def dequantized(x: Array, low: Array, high: Array, *, mode: str, narrow_range: bool = False, axis: int = -1) -> Array:
    fail_unless(mode != "MIN_FIRST" or axis == -1, "MIN_FIRST mode is not implemented for Dequantize with an axis")
    span = Span(along(low, axis, x.ndim), along(high, axis, x.ndim), x.dtype)
    (least, greatest), floats = span.limits, x.astype(low.dtype)
    if mode == "MIN_FIRST":
        return span.dequantized(x)
    if mode == "MIN_COMBINED":
        return (floats - least) * span.step + span.low
    return floats * (
        np.maximum(span.low / (least + narrow_range), span.high / greatest) if least else span.high / greatest
    )


@rule("QuantizeDownAndShrinkRange QuantizedRelu QuantizedRelu6 QuantizedReluX Requantize")
def requantize(input: Tensor, *limits: Tensor) -> list[Shape]:
    return with_range(input.shape, *limits[-2:])


@values("RequantizationRange")
def used_range(x: Array, low: Array, high: Array) -> list[Array]:
    if not x.size:
        raise NoValues("of an empty tensor")
    span = Span(low, high, x.dtype).doubled()
    return [np.minimum(span.dequantized(x.min()), 0), span.dequantized(x.max())]


@values("Requantize")
def requantized(x: Array, low: Array, high: Array, new_low: Array, new_high: Array, *, out_type: str) -> list[Array]:
    """From 32 bits to 8, by arithmetic with 16 bits after the point."""
    if (x.dtype, out_type) != (np.int32, "quint8"):
        raise NoValues("other than from qint32 to quint8")
    fail_unless(
        new_low <= 0 and new_low <= new_high, "The requested range must start at 0 or below, and not end before"
    )
    steps = np.float32(255 / float(new_high - new_low)) if new_high > new_low else 0
    scale = 2.0**16 * 255 * float(high - low) / float(new_high - new_low) if steps else 0
    middle, start = (low + high) / 2 * steps * 2**16, 2**16 * float(new_low) * 255 / float(new_high - new_low or np.inf)
    fixed_point = (x.astype(np.int64) * np.float64(scale).astype(np.int64) >> 32) + middle.astype(np.int64)
    return [((fixed_point - np.float64(start).astype(np.int64) + 2**15) >> 16).clip(0, 255), new_low, new_high]


@values("QuantizeDownAndShrinkRange")
def requantized_to_fit(x: Array, low: Array, high: Array, *, out_type: str) -> list[Array]:
    return requantized(
        x, low, high, *[np.asarray(limit, low.dtype) for limit in used_range(x, low, high)], out_type=out_type
    )


@values("QuantizedRelu")
def rectified(x: Array, low: Array, high: Array) -> list[Array]:
    return [np.maximum(x, Span(low, high, x.dtype).doubled().quantized(0.0)), low, high]


@values("QuantizedRelu6")
def rectified_below_6(x: Array, low: Array, high: Array) -> list[Array]:
    return [np.minimum(rectified(x, low, high)[0], Span(low, high, x.dtype).doubled().quantized(6.0)), low, high]


@rule("RequantizePerChannel")
def requantize_channels(input: Tensor, low: Tensor, high: Tensor, *limits: Tensor) -> list[Shape]:
    low.dims(1)
    high.dims(1)
    return with_range(input.shape, *limits)


@rule("QuantizedAdd QuantizedMul")
def arithmetic(x: Tensor, y: Tensor, *limits: Tensor) -> list[Shape]:
    return with_range(broadcast(x.shape, y.shape))


def quantized_product(multiply: Callable[[Array, Array], Array], x: Array, y: Array, *limits: Array) -> list[Array]:
    """The product in 32 bits, and its range. `limits` are the two of `x` and the two of `y`."""
    fail_unless(all(limit.shape == () and np.isfinite(limit) for limit in limits), "The limits must be finite scalars")
    first, second = Span(limits[0], limits[1], x.dtype), Span(limits[2], limits[3], y.dtype)
    # Doubles hold these sums exactly, and BLAS has no products of integers.
    product = multiply(x.astype(np.float64) - first.doubled().zero, y.astype(np.float64) - second.doubled().zero)
    step = first.step * second.step
    return [product.astype(np.int64), step * -(2**31), step * (2**31 - 1)]


def check_ranges(*limits: Array) -> None:
    fail_unless((limits[0] < limits[1]).all() and (limits[2] < limits[3]).all(), "Each maximum must exceed its minimum")


@values("QuantizedMul")
def multiplied(x: Array, y: Array, *limits: Array) -> list[Array]:
    check_ranges(*limits)
    return quantized_product(np.multiply, x, y, *limits)


@rule("QuantizedBiasAdd")
def add_bias(input: Tensor, bias: Tensor, *limits: Tensor) -> list[Shape]:
    return with_range(bias_add(input, bias), *limits)


@rule("QuantizedConcat")
def concatenate_axis_first(axis: Tensor, parts: list[Tensor], *limits: list[Tensor]) -> list[Shape]:
    return with_range(concatenate(parts, axis), *limits)


@rule("QuantizedConcatV2")
def concatenate_axis_last(parts: list[Tensor], axis: Tensor, *limits: list[Tensor]) -> list[Shape]:
    return concatenate_axis_first(axis, parts, *limits)


@rule("QuantizedReshape")
def reshape_quantized(tensor: Tensor, shape: Tensor, *limits: Tensor) -> list[Shape]:
    return with_range(reshape(tensor, shape), *limits)


values("QuantizedReshape")(lambda x, shape, low, high, *, results: [x.reshape(DENSE.sizes(results[0])), low, high])


@rule("QuantizedResizeBilinear")
def resize(images: Tensor, size: Tensor, *limits: Tensor) -> list[Shape]:
    return with_range(image.resize(images, size), *limits)


@rule("QuantizedAvgPool")
def pool_averages(input: Tensor, *limits: Tensor, ksize: Ints, strides: Ints, padding: str) -> list[Shape]:
    return with_range(average_pool(input, ksize=ksize, strides=strides, padding=padding), *limits)


@rule("QuantizedMaxPool")
def pool_maxima(input: Tensor, *limits: Tensor, ksize: Ints, strides: Ints, padding: str) -> list[Shape]:
    return with_range(max_pool(input, ksize=ksize, strides=strides, padding=padding), *limits)


@values("QuantizedAvgPool")
def pooled_averages(x: Array, low: Array, high: Array, *, ksize: Ints, strides: Ints, padding: str) -> list[Array]:
    return [averages(x.astype(np.float64), ksize=ksize, strides=strides, padding=padding), low, high]


@values("QuantizedMaxPool")
def pooled_maxima(x: Array, low: Array, high: Array, *, ksize: Ints, strides: Ints, padding: str) -> list[Array]:
    return [maxima(x, ksize=ksize, strides=strides, padding=padding, is_compiled=False), low, high]


@rule("_QuantizedMaxPool3D")
def pool_volumes(
    input: Tensor, *limits: Tensor, ksize: Ints, strides: Ints, padding: str, data_format: str
) -> list[Shape]:
    return [pool_3d(input, ksize=ksize, strides=strides, padding=padding, data_format=data_format), None, None]
