"""Gradients of convolutions, average pools and resizes, which have the shape of what the forward op was given."""

from irtool.dialects.tf.rules.common import Operand, fixed, unchanged
from irtool.dialects.tf.rules.convolution import convolve
from irtool.dialects.tf.rules.operands import spelled_sizes
from irtool.dialects.tf.rules.windows import Ints, channel_axis
from irtool.opdefs.parts import rule
from irtool.shapes import Dims, Shape, Tensor, merge, same, with_rank

RESIZE_OPS = "ResizeBicubicGrad ResizeBilinearGrad ScaleAndTranslateGrad"

rule("Conv2DBackpropInputV2")(fixed("[n,a,b,c] -> [n,a,b,c]"))
rule("Conv2DBackpropFilterV2")(fixed("* [h,w,i,o] -> [h,w,i,o]"))
rule("Conv3DBackpropInput")(fixed("[n,a,b,c,d] -> [n,a,b,c,d]"))
rule("Conv3DBackpropFilter")(fixed("* [d,h,w,i,o] -> [d,h,w,i,o]"))
rule("Dilation2DBackpropInput")(unchanged)


@rule("Dilation2DBackpropFilter")
def like_second(first: Tensor, second: Tensor, *others: Operand) -> Shape:
    return second.shape


@rule(RESIZE_OPS)
def resize_gradient(grads: Tensor, original_image: Tensor, *others: Operand) -> Dims:
    batch, _, _, depth = grads.dims(4)
    return (batch, *original_image.dims(4)[1:3], depth)


def sizes_of_rank(sizes: Tensor, rank: int) -> Dims:
    return with_rank(spelled_sizes(sizes), rank)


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
    forward = convolve(image, kernel, strides, padding, data_format, dilations, explicit_paddings)
    merge(forward, gradient)
    return (same(image[0], gradient[0]), *image[1:])


def transposed_image(input_sizes: Tensor, filter: Dims, gradient: Dims, data_format: str) -> Dims:
    """The shape that `input_sizes` stands for: it may hold only the height and the width."""
    sizes = spelled_sizes(input_sizes)
    if sizes is None or len(sizes) != 2:
        return with_rank(sizes, 4)
    return (gradient[0], filter[2], *sizes) if channel_axis(data_format) == 1 else (gradient[0], *sizes, filter[2])


@rule("Conv3DBackpropInputV2")
def transposed_conv_3d(input_sizes: Tensor, filter: Tensor, out_backprop: Tensor) -> Dims:
    batch, *others = sizes_of_rank(input_sizes, 5)
    return (same(batch, out_backprop.dims(5)[0]), *others)


@rule("AvgPoolGrad DepthwiseConv2dNativeBackpropInput FractionalAvgPoolGrad")
def image_from_sizes(sizes: Tensor, *others: Operand) -> Dims:
    return sizes_of_rank(sizes, 4)


@rule("AvgPool3DGrad")
def volume_from_sizes(sizes: Tensor, grad: Tensor) -> Dims:
    return sizes_of_rank(sizes, 5)


@rule("Conv2DBackpropFilter DepthwiseConv2dNativeBackpropFilter")
def filter_2d_from_sizes(input: Tensor, filter_sizes: Tensor, out_backprop: Tensor) -> Dims:
    return sizes_of_rank(filter_sizes, 4)


@rule("Conv3DBackpropFilterV2")
def filter_3d_from_sizes(input: Tensor, filter_sizes: Tensor, out_backprop: Tensor) -> Dims:
    return sizes_of_rank(filter_sizes, 5)
