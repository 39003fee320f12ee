"""Gradients of convolutions, which have the shape of what the forward op was given."""

from collections.abc import Callable
from typing import Any

from irtool import ir
from irtool.dialects.tf.ops import convolution
from irtool.dialects.tf.ops.checks import check_gradient, match_gradient
from irtool.dialects.tf.ops.operands import spelled_sizes
from irtool.dialects.tf.ops.windows import Ints, Sliding, channel_axis, sizes_of_rank
from irtool.opdefs.parts import rule, values, verifier
from irtool.shapes import Dims, Shape, Tensor, same, with_rank
from irtool.values import Array, np
from irtool.values.convolution import convolve
from irtool.values.dense import DENSE
from irtool.values.windows import Window
from irtool.verifier.checks import once_per_case
from irtool.verifier.types import (
    expect_rank,
)


@rule("Conv2DBackpropInput")
def transposed_conv_2d(
    input_sizes: Tensor,
    filter: Tensor,
    out_backprop: Tensor,
    *,
    strides: Ints,
    padding: str,
    dilations: Ints = (),
    explicit_paddings: Ints = (),
    data_format: str = "NHWC",
) -> Dims:
    kernel, gradient = filter.dims(4), out_backprop.dims(4)
    image = transposed_image(input_sizes, kernel, gradient, data_format)
    window = strides, padding, data_format, dilations, explicit_paddings
    match_gradient(out_backprop, convolution.convolve, image, kernel, *window)
    return (same(image[0], gradient[0]), *image[1:])


def transposed_image(input_sizes: Tensor, filter: Dims, gradient: Dims, data_format: str) -> Dims:
    """The shape that `input_sizes` stands for: it may hold only the height and the width."""
    sizes = spelled_sizes(input_sizes)
    if sizes is None or len(sizes) != 2:
        return with_rank(sizes, 4)
    return (gradient[0], filter[2], *sizes) if channel_axis(data_format) == 1 else (gradient[0], *sizes, filter[2])


def _gradient(forward: Callable[..., Shape], rank: int, position: int, *, by_sizes: bool) -> Callable[..., Dims]:
    """The rule for the gradient of the image (`position` 0) or the filter (1), which may be given by its sizes."""

    def gradient(
        image: Tensor,
        filter: Tensor,
        out_backprop: Tensor,
        *,
        strides: Ints = (),
        padding: str = "",
        dilations: Ints = (),
        explicit_paddings: Ints = (),
        data_format: str = "NHWC",
    ) -> Dims:
        operands = [image, filter]
        shape = sizes_of_rank(operands[position], rank) if by_sizes else operands[position].dims(rank)
        operands[position] = Tensor(shape)
        window = {"strides": strides, "padding": padding, "dilations": dilations, "data_format": data_format}
        if explicit_paddings:
            window["explicit_paddings"] = explicit_paddings
        check_gradient(out_backprop, forward, *operands, **window)
        return shape

    return gradient


_IMAGE, _FILTER = 0, 1

rule("Conv2DBackpropInputV2")(_gradient(convolution.conv_2d, 4, _IMAGE, by_sizes=False))
rule("Conv2DBackpropFilter")(_gradient(convolution.conv_2d, 4, _FILTER, by_sizes=True))
rule("Conv2DBackpropFilterV2")(_gradient(convolution.conv_2d, 4, _FILTER, by_sizes=False))
rule("Conv3DBackpropInput")(_gradient(convolution.conv_3d, 5, _IMAGE, by_sizes=False))
rule("Conv3DBackpropFilter")(_gradient(convolution.conv_3d, 5, _FILTER, by_sizes=False))
rule("Conv3DBackpropFilterV2")(_gradient(convolution.conv_3d, 5, _FILTER, by_sizes=True))
rule("DepthwiseConv2dNativeBackpropInput")(_gradient(convolution.depthwise_conv, 4, _IMAGE, by_sizes=True))
rule("DepthwiseConv2dNativeBackpropFilter")(_gradient(convolution.depthwise_conv, 4, _FILTER, by_sizes=True))


@rule("Conv3DBackpropInputV2")
def transposed_conv_3d(
    input_sizes: Tensor,
    filter: Tensor,
    out_backprop: Tensor,
    *,
    strides: Ints = (),
    padding: str = "",
    dilations: Ints = (),
    data_format: str = "NDHWC",
) -> Dims:
    volume = sizes_of_rank(input_sizes, 5)
    window = {"strides": strides, "padding": padding, "dilations": dilations, "data_format": data_format}
    check_gradient(out_backprop, convolution.conv_3d, Tensor(volume), filter, **window)
    return (same(volume[0], out_backprop.dims(5)[0]), *volume[1:])


@values("Conv2DBackpropInput Conv2DBackpropInputV2 Conv3DBackpropInput Conv3DBackpropInputV2")
def image_gradient(image: Array, filter: Array, gradient: Array, *, results: list[Any], **attributes: Any) -> Array:
    """Each element of the window sends its share of the gradient back to the places that it read."""
    shape, sliding = results[0].shape, Sliding(**attributes)
    if 0 in shape or not gradient.size:
        return np.zeros(shape)
    *extents, depth, outputs = filter.shape
    window, groups = sliding.window(shape, extents).framed(1, 1), shape[sliding.channels] // depth
    shape = (shape[0], *shape[sliding.spatial], groups * depth)
    rows = sliding.channels_last(gradient).reshape(-1, groups, outputs // groups)
    total, counts = window.padded(np.zeros(shape, gradient.dtype), 0), window.counts(shape)
    for tap, weights in zip(window.taps(counts), filter.reshape(-1, depth, *rows.shape[1:]), strict=True):
        shares = rows[:, 0] @ weights[:, 0].T if groups == 1 else np.einsum("ngo,igo->ngi", rows, weights)
        total[tap] += shares.reshape(counts)
    return sliding.in_layout(
        DENSE.slice(total, [range(low, low + n) for low, n in zip(window.low, shape, strict=True)])
    )


@values("Conv2DBackpropFilter Conv2DBackpropFilterV2 Conv3DBackpropFilter Conv3DBackpropFilterV2")
def filter_gradient(x: Array, filter: Array, gradient: Array, *, results: list[Any], **attributes: Any) -> Array:
    return _filter_gradient(x, results[0].shape, gradient, Sliding(**attributes))


def _filter_gradient(x: Array, shape: Ints, gradient: Array, sliding: Sliding) -> Array:
    """A convolution of the image with the gradient, in which the batch and the channels trade places."""
    if not x.size or not gradient.size or 0 in shape:
        return np.zeros(shape)
    *extents, depth, _ = shape
    window = sliding.window(x.shape, extents)
    x, gradient = sliding.channels_last(x), sliding.channels_last(gradient)
    sizes, groups = x.shape[1:-1], x.shape[-1] // depth
    reach = (np.array(extents) - 1) * window.dilations + (np.array(gradient.shape[1:-1]) - 1) * window.strides
    high = reach + 1 - sizes - window.low
    back = Window.of(
        gradient.shape[1:-1], strides=window.dilations, low=window.low, high=high.tolist(), dilations=window.strides
    )
    x = x.reshape(len(x), *sizes, groups, depth).swapaxes(0, -1).reshape(depth, *sizes, groups * len(x))
    return np.moveaxis(convolve(np.ascontiguousarray(x), np.moveaxis(gradient, 0, -2), back, groups), 0, -2)


@values("DepthwiseConv2dNativeBackpropInput")
def depthwise_image_gradient(
    sizes: Array, filter: Array, gradient: Array, *, results: list[Any], is_compiled: bool, **attributes: Any
) -> Array:
    filter = convolution.grouped_filter(filter, is_compiled, attributes)
    return image_gradient(sizes, filter, gradient, results=results, **attributes)


@values("DepthwiseConv2dNativeBackpropFilter")
def depthwise_filter_gradient(
    x: Array, sizes: Array, gradient: Array, *, is_compiled: bool, **attributes: Any
) -> Array:
    shape = convolution.grouped_filter(np.empty(sizes), is_compiled, attributes).shape
    return _filter_gradient(x, shape, gradient, Sliding(**attributes)).reshape(sizes)


@verifier("Conv2DBackpropInput")
@once_per_case
def verify_transposed_conv_2d(op: ir.Operation) -> None:
    for operand in op.operands[1:]:
        expect_rank(op, operand, 4, "requires operands to be 4D tensor")
    expect_rank(op, op.results[0], 4, "requires result to be 4D tensor")
    convolution.expect_steps(op, 4)
