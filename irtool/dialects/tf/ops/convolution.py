"""Convolutions and morphological dilation."""

from collections.abc import Iterator

from irtool import ir
from irtool.dialects.tf.ops.checks import kernel_only, operand_shapes, unless_empty
from irtool.dialects.tf.ops.image import resize
from irtool.dialects.tf.ops.operands import pairs
from irtool.dialects.tf.ops.padding import require_mirrorable
from irtool.dialects.tf.ops.verifying import attribute
from irtool.dialects.tf.ops.windows import (
    VECTORIZED,
    Ints,
    channel_axis,
    per_axis,
    slide,
    spatial_axes,
    window_count,
    window_faults,
)
from irtool.opdefs.common_rules import Operand
from irtool.opdefs.parts import kernel_check, rule, verifier
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Shape,
    ShapeError,
    Tensor,
    divide_evenly,
    divisible,
    replace_dim,
    require,
    same,
)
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
    # With open weights this condition would say little, and cost 3% of the analysis of the reference models.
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
) -> Shape:
    rank = len(strides)
    require(rank in (4, 5), f"The strides attribute must contain 4 or 5 values, but has {rank}")
    require(batch_dims >= 0, f"batch_dims must be non-negative, but is {batch_dims}")
    sizes = input.dims(batch_dims + rank - 1)
    image = (1, *sizes[batch_dims:])
    result = convolve(image, filter.dims(rank), strides, padding, data_format, dilations, explicit_paddings)
    return sizes[:batch_dims] + result[1:]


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


def padded(image: Dims, paddings: Tensor) -> Dims:
    margins = pairs(paddings, len(image), "A padding")
    return tuple(before + size + after for size, (before, after) in zip(image, margins, strict=True))


@rule("Dilation2D")
def dilation(input: Tensor, filter: Tensor, *, strides: Ints, rates: Ints, padding: str) -> Dims:
    height, width, depth = filter.dims(3)
    sizes = slide(input.dims(4), (1, 2), (height, width), per_axis(strides, 4, "strides"), padding, rates)
    return (*sizes[:3], same(sizes[3], depth))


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
