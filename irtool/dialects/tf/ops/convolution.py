"""Convolutions, alone or fused with what comes before or after them."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

from irtool import ir
from irtool.dialects.tf.ops.activations import with_fused_ops
from irtool.dialects.tf.ops.checks import kernel_only, operand_shapes, unless_empty
from irtool.dialects.tf.ops.image import bilinear, resize
from irtool.dialects.tf.ops.normalization import normalized
from irtool.dialects.tf.ops.operands import pairs
from irtool.dialects.tf.ops.padding import mirror_pad_values, require_mirrorable
from irtool.dialects.tf.ops.verifying import attribute
from irtool.dialects.tf.ops.windows import (
    VECTORIZED,
    Ints,
    Sliding,
    channel_axis,
    per_axis,
    slide,
    spatial_axes,
    window_count,
    window_faults,
)
from irtool.opdefs.common_rules import Operand
from irtool.opdefs.parts import approximate, kernel_check, rule, values, verifier
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Shape,
    ShapeError,
    Tensor,
    divide_evenly,
    divisible,
    equals,
    replace_dim,
    require,
    require_to_run,
    same,
)
from irtool.values import Array, NoValues, convolution, fail_unless
from irtool.verifier.checks import InvalidOpError, invalid, once_per_case
from irtool.verifier.types import (
    INFERENCE_FAILED,
    Sizes,
    differ,
    element,
    expect_inferred,
    rank,
    shape,
)


def convolve(
    image: Dims, filter: Dims, strides: Ints, padding: str, data_format: str, dilations: Ints, paddings: Ints = ()
) -> Dims:
    """`filter` is the window's sizes, then the channels in and out."""
    axes = spatial_axes(data_format, len(filter) - 2)
    per_axis(strides, len(filter), "strides")
    sizes = slide(image, axes, filter[:-2], strides, padding, dilations, paddings)
    channels = channel_axis(data_format)
    _check_groups(image[channels], filter[-2], filter[-1], replace_dim(sizes, channels))
    return replace_dim(sizes, channels, filter[-1])


def _check_groups(depth: Dim, filter_in: Dim, filter_out: Dim, others: Dims) -> None:
    """`others` are the result's other sizes."""
    if not isinstance(depth, int) or not isinstance(filter_in, int):
        _require_open_groups(depth, filter_in, filter_out, others)
        return
    if filter_in <= 0 or depth % filter_in:
        raise ShapeError(f"Depth of input ({depth}) is not a multiple of input depth of filter ({filter_in})")
    groups = depth // filter_in
    if groups and isinstance(filter_out, int) and filter_out % groups:
        raise ShapeError(f"Depth of output ({filter_out}) is not a multiple of the number of groups ({groups})")


@kernel_only
def _require_open_groups(depth: Dim, filter_in: Dim, filter_out: Dim, others: Dims) -> None:
    if depth is UNKNOWN or filter_in is UNKNOWN or filter_in == 0 or depth == filter_in:
        return
    message = "Depth of input ({}) does not make groups that fit the filter"
    require(divisible(depth, filter_in), message, depth)
    # With a symbolic number of filters, this condition would say little and would slow the analysis.
    if isinstance(filter_out, int):
        with unless_empty((depth, *others)):
            require(divisible(filter_out, depth // filter_in), message, depth)


@rule("Conv2D _FusedConv2D")
def conv_2d(
    input: Tensor,
    filter: Tensor,
    *fused: Operand,
    strides: Ints,
    padding: str,
    dilations: Ints,
    explicit_paddings: Ints = (),
    data_format: str = "NHWC",
    filter_format: str = "HWIO",
) -> Dims:
    kernel = _window_first(filter, filter_format)
    if data_format != VECTORIZED:
        return convolve(input.dims(4), kernel, strides, padding, data_format, dilations, explicit_paddings)
    batch, groups, height, width, lanes = input.dims(5)
    image = (batch, groups * lanes, height, width)
    batch, depth, height, width = convolve(image, kernel, strides, padding, "NCHW", dilations, explicit_paddings)
    return batch, divide_evenly(depth, lanes), height, width, lanes


def _window_first(filter: Tensor, filter_format: str) -> Dims:
    if filter_format == "HWIO":
        return filter.dims(4)
    require(filter_format in ("OIHW", "OIHW_VECT_I"), f"Invalid filter format string: {filter_format}")
    filter_out, filter_in, height, width, lanes = (*filter.dims(4), 1) if filter_format == "OIHW" else filter.dims(5)
    return height, width, filter_in * lanes, filter_out


@rule("Conv3D _FusedConv3D")
def conv_3d(
    input: Tensor,
    filter: Tensor,
    *fused: Operand,
    strides: Ints,
    padding: str,
    dilations: Ints,
    data_format: str = "NDHWC",
    padding_list: Ints = (),
) -> Dims:
    padding = "EXPLICIT" if padding_list else padding
    return convolve(input.dims(5), filter.dims(5), strides, padding, data_format, dilations, padding_list)


@values("Conv2D Conv3D")
@approximate
def convolved(x: Array, filter: Array, **attributes: Any) -> Array:
    sliding = Sliding(**attributes)
    window = sliding.window(x.shape, filter.shape[:-2])
    groups = max(x.shape[sliding.channels] // filter.shape[-2], 1)
    return sliding.in_layout(convolution.convolve(sliding.channels_last(x), filter, window, groups))


@values("_FusedConv2D _FusedConv3D")
def convolved_and_more(x: Array, filter: Array, arguments: list[Array], *on_host: Array, **attributes: Any) -> Array:
    if attributes.get("filter_format", "HWIO") != "HWIO" or x.dtype.kind != "f":
        raise NoValues("in the forms that only a GPU runs")
    return after_convolution(convolved(x, filter, **attributes), arguments, **attributes)


def after_convolution(
    x: Array,
    arguments: list[Array],
    *,
    fused_ops: Sequence[str] = (),
    epsilon: float = 1e-4,
    leakyrelu_alpha: float = 0.2,
    data_format: str = "NHWC",
    **others: Any,
) -> Array:
    if fused_ops and fused_ops[0] == "FusedBatchNorm":
        fail_unless(len(arguments) == 4, "A fused batch norm takes 4 arguments")
        x, fused_ops, arguments = normalized(x, arguments, epsilon, data_format), fused_ops[1:], []
        if not fused_ops:
            return x
    return with_fused_ops(x, fused_ops, arguments, leakyrelu_alpha, data_format)


@rule("Conv")
def conv(
    input: Tensor,
    filter: Tensor,
    *,
    strides: Ints,
    padding: str,
    explicit_paddings: Ints,
    data_format: str,
    dilations: Ints,
    batch_dims: int,
    groups: int = 1,
) -> Shape:
    rank = len(strides)
    require(rank in (4, 5), f"The strides attribute must contain 4 or 5 values, but has {rank}")
    require(batch_dims >= 0, f"batch_dims must be non-negative, but is {batch_dims}")
    sizes = input.dims(batch_dims + rank - 1)
    image = (1, *sizes[batch_dims:])
    result = convolve(image, filter.dims(rank), strides, padding, data_format, dilations, explicit_paddings)
    depth = image[channel_axis(data_format)]
    require_to_run(equals(depth, filter.dim(-2) * groups), "Depth of input ({}) does not make {} groups", depth, groups)
    return sizes[:batch_dims] + result[1:]


@values("Conv")
@approximate
def convolved_in_batches(
    x: Array, filter: Array, *, results: list[Tensor], batch_dims: int, **attributes: Any
) -> Array:
    images = x.reshape(prod(x.shape[:batch_dims]), *x.shape[batch_dims:])
    return convolved(images, filter, **attributes).reshape(results[0].shape)


@rule("DepthwiseConv2dNative _FusedDepthwiseConv2dNative")
def depthwise_conv(
    input: Tensor,
    filter: Tensor,
    *fused: Operand,
    strides: Ints,
    padding: str,
    dilations: Ints = (),
    explicit_paddings: Ints = (),
    data_format: str = "NHWC",
) -> Dims:
    image = input.dims(4)
    height, width, depth, multiplier = filter.dims(4)
    depth = same(image[channel_axis(data_format)], depth)
    kernel = (height, width, 1, depth * multiplier)
    return convolve(image, kernel, strides, padding, data_format, dilations, explicit_paddings)


@values("DepthwiseConv2dNative")
@approximate
def convolved_depthwise(x: Array, filter: Array, *, is_compiled: bool, **attributes: Any) -> Array:
    fail_unless(is_compiled or len({*Sliding(**attributes).strides}) == 1, "The two strides must be equal")
    return convolved(x, grouped_filter(filter, is_compiled, attributes), **attributes)


@values("_FusedDepthwiseConv2dNative")
def convolved_depthwise_and_more(x: Array, filter: Array, arguments: list[Array], **attributes: Any) -> Array:
    return convolved_and_more(x, grouped_filter(filter, False, attributes), arguments, **attributes)


def grouped_filter(filter: Array, is_compiled: bool, attributes: dict[str, Any]) -> Array:
    """A depthwise filter as that of a convolution with a group for each channel."""
    if not is_compiled and max(attributes.get("dilations") or [1]) > 1:
        raise NoValues("with dilations, which only some of its kernels heed")
    height, width, depth, multiplier = filter.shape
    return filter.reshape(height, width, 1, depth * multiplier)


@rule("FusedPadConv2D")
def pad_and_conv(
    input: Tensor, paddings: Tensor, filter: Tensor, *, strides: Ints, padding: str, mode: str = "SYMMETRIC"
) -> Dims:
    """Its kernel has no groups."""
    result = convolve(padded(input.dims(4), paddings), filter.dims(4), strides, padding, "NHWC", ())
    require_mirrorable(input.shape, paddings, mode)
    _one_group(input, filter)
    return result


_one_group = operand_shapes("[?,?,?,c] [?,?,c,?]")


@rule("FusedResizeAndPadConv2D")
def resize_pad_and_conv(
    input: Tensor,
    size: Tensor,
    paddings: Tensor,
    filter: Tensor,
    *,
    strides: Ints,
    padding: str,
    mode: str = "SYMMETRIC",
) -> Dims:
    return pad_and_conv(Tensor(resize(input, size)), paddings, filter, strides=strides, padding=padding, mode=mode)


@values("FusedPadConv2D")
def padded_and_convolved(x: Array, paddings: Array, filter: Array, *, mode: str, strides: Ints, padding: str) -> Array:
    fail_unless(not paddings[::3].any(), "Only the rows and the columns can be padded")
    if len(x) > 1:
        raise NoValues("with several images, which its kernel can mix up")
    return convolved(mirror_pad_values(x, paddings, mode=mode), filter, strides=strides, padding=padding)


@values("FusedResizeAndPadConv2D")
def resized_padded_and_convolved(
    x: Array,
    size: Array,
    paddings: Array,
    filter: Array,
    *,
    resize_align_corners: bool,
    mode: str,
    strides: Ints,
    padding: str,
) -> Array:
    x = bilinear(x, size, align_corners=resize_align_corners, half_pixel_centers=False)
    return padded_and_convolved(x, paddings, filter, mode=mode, strides=strides, padding=padding)


def padded(image: Dims, paddings: Tensor) -> Dims:
    margins = pairs(paddings, len(image), "A padding")
    return tuple(before + size + after for size, (before, after) in zip(image, margins, strict=True))


@verifier("Conv2D Conv3D")
@once_per_case
def verify_convolution(op: ir.Operation) -> None:
    count = 4 if op.name == "tf.Conv2D" else 5
    if any(differ(rank(operand), count) for operand in op.operands):
        raise InvalidOpError(op, f"requires operands to be {count}D tensor")
    if attribute(op, "padding") == "EXPLICIT":
        _check_paddings(op, count)
    expect_steps(op, count)
    image, filter = (shape(operand) or (None,) * count for operand in op.operands)
    channels, group = image[channel_axis(attribute(op, "data_format"))], filter[-2]
    if channels is not None and group and channels % group:
        wanted = "to be divisible by the number of filter input channels"
        raise invalid(op, f"requires the number of input channels {wanted}; found {channels} and {group}, respectively")
    expect_inferred(op, [ir.TensorType(_convolved(op, image, filter), element(op.operands[0].type))])


def _check_paddings(op: ir.Operation, count: int) -> None:
    paddings = attribute(op, "explicit_paddings")
    if not paddings:
        raise InvalidOpError(op, "requires attribute 'explicit_paddings' with 'EXPLICIT' padding mode")
    if len(paddings) != 2 * count:
        raise InvalidOpError(op, f"requires explicit_paddings attribute length to be {2 * count}")
    if min(paddings) < 0:
        raise InvalidOpError(op, "requires non negative explicit paddings")


def expect_steps(op: ir.Operation, count: int) -> None:
    for name in ("strides", "dilations"):
        steps = attribute(op, name)
        if len(steps) != count:
            raise InvalidOpError(op, f"requires {name} attribute length to be {count}")
        if min(steps) <= 0:
            raise InvalidOpError(op, f"requires positive {name}")


def _convolved(op: ir.Operation, image: Sizes, filter: Sizes) -> Sizes:
    """TensorFlow infers a size only where it knows the filter's too, even with SAME padding."""
    layout, padding, strides, dilations, paddings = (
        attribute(op, name) for name in ("data_format", "padding", "strides", "dilations", "explicit_paddings")
    )
    sizes = [image[0], *[None] * (len(image) - 1)]
    sizes[channel_axis(layout)] = filter[-1]
    for axis, window in zip(spatial_axes(layout, len(image) - 2), filter, strict=False):
        if (size := image[axis]) is not None and window is not None:
            size += sum(paddings[2 * axis : 2 * axis + 2]) if padding == "EXPLICIT" else 0
            try:
                count = window_count(size, window, strides[axis], padding, dilations[axis])
            except ShapeError:
                raise invalid(op, INFERENCE_FAILED) from None
            sizes[axis] = count if isinstance(count, int) else None
    return tuple(sizes)


@kernel_check("Conv2D Conv2DBackpropFilter Conv2DBackpropInput Conv3D Conv3DBackpropFilterV2 Conv3DBackpropInputV2")
def convolution_faults(op: ir.Operation) -> Iterator[str]:
    axes = {"batch": 0, "channel": channel_axis(attribute(op, "data_format"))}
    yield from window_faults(op, ("strides", "dilations"), axes)
    if attribute(op, "explicit_paddings") and attribute(op, "padding") != "EXPLICIT":
        yield "attribute 'explicit_paddings' must be empty unless the padding is 'EXPLICIT'"


@kernel_check("DepthwiseConv2dNative DepthwiseConv2dNativeBackpropFilter DepthwiseConv2dNativeBackpropInput")
def depthwise_faults(op: ir.Operation) -> Iterator[str]:
    return window_faults(op, ("strides",), {"batch": 0, "channel": channel_axis(attribute(op, "data_format"))})
