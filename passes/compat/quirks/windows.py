"""Convolutions, pooling and their gradients."""

from functools import wraps
from typing import Any

from irtool.dialects.tf.ops import convolution, convolution_gradients, morphology, pooling, pooling_gradients
from irtool.dialects.tf.ops.windows import channel_axis, spatial_axes
from irtool.opdefs.common_rules import Operand, flattened
from irtool.opdefs.inferrer import Rule
from irtool.shapes import UNKNOWN, Shape, Tensor, require, same, unknown_dims

from . import quirk
from .common import (
    changing_operands,
    ignoring_operands,
    is_constant,
    is_static,
    needing_constants,
    needing_ranks,
    only_if,
)


def needing_room(rule: Rule) -> Rule:
    """`rule`, giving up where a window is larger than the image. The kernels give an empty result."""

    @wraps(rule)
    def checked(*operands: Operand, **attributes: Any) -> Any:
        results = rule(*operands, **attributes)
        shape = results[0] if isinstance(results, list) else results
        if shape and 0 in shape:
            require(any(0 in (tensor.shape or ()) for tensor in flattened(*operands)[:2]), "Negative dimension size")
        return results

    return checked


def _all_or_no_extents(image: Tensor) -> Tensor:
    """`image`, whose channels come last, with no spatial size unless all are known."""
    if image.shape is None or UNKNOWN not in (extents := image.shape[1:-1]):
        return image
    return Tensor((image.shape[0], *unknown_dims(len(extents)), image.shape[-1]))


def _from_input_alone(rule: Rule) -> Rule:
    """The two operands after the first are checked, but add nothing to the result."""

    @wraps(rule)
    def vaguer(*operands: Tensor, **attributes: Any) -> Any:
        rule(*operands, **attributes)
        return ignoring_operands(rule, 1, 2)(*operands, **attributes)

    return vaguer


def _needing_window(rule: Rule, spatial_count: int) -> Rule:
    """MLIR's own inference leaves a size unknown when the window's is, even if the padding makes up for the window."""

    @wraps(rule)
    def vaguer(input: Tensor, filter: Tensor, **attributes: Any) -> Shape:
        sizes = list(rule(input, filter, **attributes))
        for index, axis in enumerate(spatial_axes(attributes["data_format"], spatial_count)):
            if filter.dim(index) is UNKNOWN:
                sizes[axis] = UNKNOWN
        return tuple(sizes)

    return vaguer


# TensorFlow needs the window's size, even with SAME padding.
quirk("Conv2D")(_needing_window(convolution.conv_2d, 2))
quirk("Conv3D")(_needing_window(convolution.conv_3d, 3))
# TensorFlow gives up if the window is larger than the image.
quirk("_FusedConv2D")(needing_room(convolution.conv_2d))
quirk("_FusedConv3D")(needing_room(convolution.conv_3d))
quirk("DepthwiseConv2dNative _FusedDepthwiseConv2dNative")(needing_room(convolution.depthwise_conv))
# TensorFlow also needs the ranks of both operands.
quirk("Conv")(needing_ranks(needing_room(convolution.conv)))
# TensorFlow needs the shape of the paddings in full.
quirk("FusedPadConv2D")(only_if(convolution.pad_and_conv, is_static, 1))
quirk("FusedResizeAndPadConv2D")(only_if(convolution.resize_pad_and_conv, is_static, 2))
# TensorFlow gives up if the window is larger than the image, or is not constant.
quirk("AvgPool")(needing_room(pooling.average_pool))
quirk("MaxPool")(needing_room(pooling.max_pool))
quirk("MaxPoolV2")(needing_constants(needing_room(pooling.max_pool_by_operands), 1, 2))
quirk("MaxPoolWithArgmax")(needing_room(pooling.max_pool_with_argmax))
quirk("AvgPool3D MaxPool3D")(needing_room(pooling.pool_3d))
# TensorFlow takes the shape from the original input alone.
quirk("MaxPoolGradGrad")(_from_input_alone(pooling_gradients.max_pool_second_gradient))
quirk("MaxPoolGradGradV2")(
    needing_constants(_from_input_alone(pooling_gradients.max_pool_second_gradient_by_operands), 3, 4)
)
quirk("MaxPoolGradGradWithArgmax")(_from_input_alone(pooling_gradients.max_pool_second_gradient_by_argmax))
quirk("MaxPool3DGradGrad")(_from_input_alone(pooling_gradients.max_pool_3d_second_gradient))
# TensorFlow gives no spatial size unless it knows them all.
quirk("ExtractImagePatches")(changing_operands(pooling.image_patches, _all_or_no_extents))
quirk("ExtractVolumePatches")(changing_operands(pooling.volume_patches, _all_or_no_extents))
# TensorFlow learns nothing from the gradient.
quirk("Conv3DBackpropInputV2")(ignoring_operands(convolution_gradients.transposed_conv_3d, 2))


@quirk("Dilation2D")
@wraps(morphology.dilation)
def dilation(input: Tensor, filter: Tensor, **attributes: Any) -> Shape:
    """No spatial size is known unless all are, and the depth is the filter's."""
    image, window = input.dims(4), filter.dims(3)
    if UNKNOWN in (*image[1:3], *window[:2]):
        return image[0], UNKNOWN, UNKNOWN, window[2]
    return (*morphology.dilation(input, filter, **attributes)[:3], window[2])


@quirk("Conv2DBackpropInput")
def transposed_conv_2d(
    input_sizes: Tensor, filter: Tensor, out_backprop: Tensor, *, data_format: str = "NHWC"
) -> Shape:
    """The batch size comes from the gradient alone, and the window is not checked."""
    kernel, gradient = filter.dims(4), out_backprop.dims(4)
    same(gradient[channel_axis(data_format)], kernel[3])
    batch, *others = convolution_gradients.transposed_image(input_sizes, kernel, gradient, data_format)
    same(batch, gradient[0])
    return (gradient[0], *others)


@quirk("FractionalAvgPoolGrad")
def fractional_average_pool_gradient(sizes: Tensor, *others: Operand) -> Shape:
    """Sizes that are only partly known are ignored."""
    return sizes.as_shape() if is_constant(sizes) else unknown_dims(4)
