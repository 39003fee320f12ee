"""Ops on tensors quantized by a scale and a zero point, for the whole tensor or for each slice along an axis."""

from typing import Any

from irtool import ir
from irtool.dialects.tf.ops.checks import kernel_only, match_shape
from irtool.dialects.tf.ops.matmul import matrix_product
from irtool.dialects.tf.ops.messages import Message
from irtool.dialects.tf.ops.verifying import attribute
from irtool.dialects.tf.ops.windows import Ints, dilated, window_count
from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.parts import rule, values, verifier
from irtool.shapes import Shape, Tensor, broadcast, require, unknown_dims
from irtool.values import Array, NoValues, fail_unless, np
from irtool.values.dense import along
from irtool.values.quantized import rescaled
from irtool.verifier.checks import expect, once_per_case
from irtool.verifier.types import expect_rank, shape, shapes_agree

rule("UniformQuantizedClipByValue")(unchanged)

# The field numbers of the message `UniformQuantizedConvolutionDimensionNumbersAttr`.
_INPUT_BATCH, _INPUT_SPATIAL, _KERNEL_OUTPUT, _KERNEL_SPATIAL = 1, 3, 5, 6
_OUTPUT_BATCH, _OUTPUT_FEATURE, _OUTPUT_SPATIAL = 7, 8, 9
_SPATIAL_FIELDS = (_INPUT_SPATIAL, _KERNEL_SPATIAL, _OUTPUT_SPATIAL)


@kernel_only
def _check_parameters(tensor: Tensor, axis: int, *parameters: Tensor) -> None:
    """Axis -1 stands for the whole tensor."""
    for parameter in parameters:
        match_shape(parameter.shape, () if axis == -1 else (tensor.dim(axis),), "A scale or a zero point")


@rule("UniformDequantize UniformQuantize")
def quantize(tensor: Tensor, scales: Tensor, zero_points: Tensor, *, quantization_axis: int = -1) -> Shape:
    _check_parameters(tensor, quantization_axis, scales, zero_points)
    return tensor.shape


def _grid(scales: Array, zero_points: Array, axis: int, rank: int) -> tuple[Array, Array]:
    fail_unless(scales.shape == zero_points.shape and scales.ndim == (axis != -1), "Invalid scales or zero points")
    return along(scales, axis, rank), along(zero_points, axis, rank).astype(np.int64)


def _check_positive(*scales: Array) -> None:
    fail_unless(all((each > 0).all() for each in scales), "The scales must all be positive")


@values("UniformQuantize")
def quantized(
    x: Array,
    scales: Array,
    zero_points: Array,
    *,
    quantization_axis: int,
    quantization_min_val: int,
    quantization_max_val: int,
) -> Array:
    scale, zero = _grid(scales, zero_points, quantization_axis, x.ndim)
    return np.maximum(np.minimum(np.floor(x * (1 / scale) + 0.5) + zero, quantization_max_val), quantization_min_val)


@values("UniformDequantize")
def dequantized(x: Array, scales: Array, zero_points: Array, *, quantization_axis: int) -> Array:
    scale, zero = _grid(scales, zero_points, quantization_axis, x.ndim)
    return (x - zero).astype(scale.dtype) * scale


@values("UniformQuantizedClipByValue")
def clipped(x: Array, low: Array, high: Array, scales: Array, zero_points: Array, *, quantization_axis: int) -> Array:
    wanted = () if quantization_axis == -1 else x.shape[quantization_axis : quantization_axis + 1]
    fail_unless(low.shape == high.shape == scales.shape == zero_points.shape == wanted, "Invalid limits or scales")
    return x.clip(along(low, quantization_axis, x.ndim), along(high, quantization_axis, x.ndim))


@rule("UniformRequantize")
def requantize(
    tensor: Tensor, *parameters: Tensor, input_quantization_axis: int = -1, output_quantization_axis: int = -1
) -> Shape:
    _check_parameters(tensor, input_quantization_axis, *parameters[:2])
    _check_parameters(tensor, output_quantization_axis, *parameters[2:])
    return tensor.shape


@values("UniformRequantize")
def requantized(
    x: Array,
    scales: Array,
    zero_points: Array,
    new_scales: Array,
    new_zero_points: Array,
    *,
    input_quantization_axis: int,
    output_quantization_axis: int,
    output_quantization_min_val: int,
    output_quantization_max_val: int,
) -> Array:
    _check_positive(scales, new_scales)
    fail_unless(len({input_quantization_axis, output_quantization_axis} - {-1}) < 2, "The quantization axes differ")
    scale, zero = _grid(scales, zero_points, input_quantization_axis, x.ndim)
    new_scale, new_zero = _grid(new_scales, new_zero_points, output_quantization_axis, x.ndim)
    integers = rescaled(x - zero, scale.astype(np.float64) / new_scale) + new_zero
    return integers.clip(output_quantization_min_val, output_quantization_max_val)


@rule("UniformQuantizedAdd")
def add(lhs: Tensor, rhs: Tensor, *parameters: Tensor) -> Shape:
    return broadcast(lhs.shape, rhs.shape)


@values("UniformQuantizedAdd")
def added(lhs: Array, rhs: Array, *parameters: Array, **attributes: Any) -> Array:
    """Each operand is first brought to the scale of the result."""
    if max(attributes.get(f"{side}_quantization_axis", -1) for side in ("lhs", "rhs", "output")) != -1:
        raise NoValues("with a scale for each slice")
    (lhs_scale, lhs_zero), (rhs_scale, rhs_zero), (scale, zero) = (
        _grid(parameters[at], parameters[at + 1], -1, 0) for at in (0, 2, 4)
    )
    _check_positive(lhs_scale, rhs_scale, scale)
    scale = scale.astype(np.float64)
    total = rescaled(lhs - lhs_zero, lhs_scale / scale) + rescaled(rhs - rhs_zero, rhs_scale / scale) + zero
    least, greatest = attributes["output_quantization_min_val"], attributes["output_quantization_max_val"]
    if least > greatest:
        raise NoValues("with a range that ends before it starts")
    return total.clip(least, greatest)


@rule("UniformQuantizedDot UniformQuantizedDotHybrid")
def dot(lhs: Tensor, rhs: Tensor, *parameters: Tensor) -> Shape:
    return matrix_product(lhs.dims(2), rhs.dims(2), transpose_a=False, transpose_b=False)


@values("UniformQuantizedDot")
def multiplied(
    lhs: Array,
    rhs: Array,
    *parameters: Array,
    rhs_quantization_axis: int,
    output_quantization_axis: int,
    output_quantization_min_val: int,
    output_quantization_max_val: int,
) -> Array:
    fail_unless(
        {rhs_quantization_axis, output_quantization_axis} <= {-1, 1}, "Only columns may have scales of their own"
    )
    (lhs_scale, lhs_zero), (rhs_scale, rhs_zero), (scale, zero) = (
        _grid(parameters[2 * index], parameters[2 * index + 1], axis, 2)
        for index, axis in enumerate((-1, rhs_quantization_axis, output_quantization_axis))
    )
    fail_unless(
        all(each.shape in ((), rhs.shape[1:]) for each in (rhs_scale, scale)), "There must be a scale for each column"
    )
    _check_positive(lhs_scale, rhs_scale, scale)
    product = (lhs - lhs_zero).astype(np.float64) @ (rhs - rhs_zero).astype(np.float64)
    integers = rescaled(product.astype(np.int64), lhs_scale.astype(np.float64) * rhs_scale / scale) + zero
    return integers.clip(output_quantization_min_val, output_quantization_max_val)


@rule("UniformQuantizedConvolution UniformQuantizedConvolutionHybrid")
def convolution(
    lhs: Tensor,
    rhs: Tensor,
    *parameters: Tensor,
    padding: str,
    window_strides: Ints = (),
    explicit_padding: Ints = (),
    lhs_dilation: Ints = (),
    rhs_dilation: Ints = (),
    batch_group_count: int = 1,
    dimension_numbers: str = "",
) -> Shape:
    shape = lhs.at_least(2) or rhs.at_least(2)
    if shape is None:
        return None
    rank = len(shape)
    image, kernel, axes = lhs.dims(rank), rhs.dims(rank), _axes(dimension_numbers, rank)
    ones = (1,) * (rank - 2)
    pads = explicit_padding if padding == "EXPLICIT" else (0, 0) * len(ones)
    sizes = list(unknown_dims(rank))
    sizes[axes[_OUTPUT_BATCH][0]] = image[axes[_INPUT_BATCH][0]] // batch_group_count
    sizes[axes[_OUTPUT_FEATURE][0]] = kernel[axes[_KERNEL_OUTPUT][0]]
    for index, axis in enumerate(axes[_OUTPUT_SPATIAL]):
        size = dilated(image[axes[_INPUT_SPATIAL][index]], (lhs_dilation or ones)[index])
        size += pads[2 * index] + pads[2 * index + 1]
        window, stride = kernel[axes[_KERNEL_SPATIAL][index]], (window_strides or ones)[index]
        sizes[axis] = window_count(size, window, stride, padding, (rhs_dilation or ones)[index])
    return tuple(sizes)


def _axes(message: str, rank: int) -> dict[int, list[int]]:
    """The axes in each field of the serialized message. With no message, the batch and the features come first."""
    if not message:
        spatial = {field: list(range(2, rank)) for field in _SPATIAL_FIELDS}
        return {_INPUT_BATCH: [0], _KERNEL_OUTPUT: [0], _OUTPUT_BATCH: [0], _OUTPUT_FEATURE: [1], **spatial}
    require(message.isascii(), "Invalid dimension_numbers")
    numbers = Message(message)
    single = {
        field: [numbers.single(field)] for field in (_INPUT_BATCH, _KERNEL_OUTPUT, _OUTPUT_BATCH, _OUTPUT_FEATURE)
    }
    return {**single, **{field: numbers[field] for field in _SPATIAL_FIELDS}}


# For each op, the position of each tensor's scales, by the prefix of its axis. Its zero points follow its scales.
_SCALES = {
    "UniformDequantize UniformQuantize": {"": 1},
    "UniformQuantizedClipByValue": {"": 3},
    "UniformRequantize": {"input_": 1, "output_": 3},
    "UniformQuantizedConvolutionHybrid UniformQuantizedDotHybrid": {"rhs_": 2},
    "UniformQuantizedAdd UniformQuantizedConvolution UniformQuantizedDot": {"lhs_": 2, "rhs_": 4, "output_": 6},
}
_SCALES_BY_OP = {f"tf.{name}": scales for names, scales in _SCALES.items() for name in names.split()}


@verifier(*_SCALES)
@once_per_case
def verify_scales(op: ir.Operation) -> None:
    for prefix, position in _SCALES_BY_OP[op.name].items():
        scales, zero_points = op.operands[position : position + 2]
        verb, count = ("is", 0) if attribute(op, f"{prefix}quantization_axis") == -1 else ("is not", 1)
        for name, value in (("scales", scales), ("zero_points", zero_points)):
            expect_rank(op, value, count, f"quantization_axis {verb} -1, {name} must have {count} rank.")
        agree = shapes_agree(shape(scales), shape(zero_points))
        expect(op, agree, "scales and zero points must have same number of elements.")
