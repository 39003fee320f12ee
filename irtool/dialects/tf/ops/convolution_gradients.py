"""Gradients of convolutions, which have the shape of what the forward op was given."""

from collections.abc import Callable

from irtool import ir
from irtool.dialects.tf.ops import convolution
from irtool.dialects.tf.ops.checks import check_gradient, match_gradient
from irtool.dialects.tf.ops.operands import spelled_sizes
from irtool.dialects.tf.ops.windows import Ints, channel_axis, sizes_of_rank
from irtool.opdefs.parts import rule, verifier
from irtool.shapes import Dims, Shape, Tensor, same, with_rank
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


@rule("Dilation2DBackpropInput")
def dilation_gradient(
    input: Tensor, filter: Tensor, out_backprop: Tensor, *, strides: Ints = (), rates: Ints = (), padding: str = ""
) -> Shape:
    check_gradient(out_backprop, convolution.dilation, input, filter, strides=strides, rates=rates, padding=padding)
    return input.shape


@rule("Dilation2DBackpropFilter")
def dilation_filter_gradient(
    input: Tensor, filter: Tensor, out_backprop: Tensor, *, strides: Ints = (), rates: Ints = (), padding: str = ""
) -> Shape:
    dilation_gradient(input, filter, out_backprop, strides=strides, rates=rates, padding=padding)
    return filter.shape


@verifier("Conv2DBackpropInput")
@once_per_case
def verify_transposed_conv_2d(op: ir.Operation) -> None:
    for operand in op.operands[1:]:
        expect_rank(op, operand, 4, "requires operands to be 4D tensor")
    expect_rank(op, op.results[0], 4, "requires result to be 4D tensor")
    convolution.expect_steps(op, 4)
