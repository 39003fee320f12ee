"""Quantized ops."""

from irtool.dialects.tf.ops import quantization, uniform_quantization
from irtool.dialects.tf.ops.operands import rank_only
from irtool.dialects.tf.ops.pooling import max_pool
from irtool.dialects.tf.ops.windows import Ints
from irtool.opdefs.common_rules import Operand
from irtool.shapes import Shape, Tensor

from . import array, quirk
from .common import is_static, only_if
from .windows import needing_room

# TensorFlow gives the input's shape and two scalars, as for a requantization.
quirk("QuantizedInstanceNorm")(quantization.requantize)
# TensorFlow gives up if the window is larger than the image.
quirk("QuantizedAvgPool")(needing_room(quantization.pool_averages))
quirk("QuantizedMaxPool")(needing_room(quantization.pool_maxima))


@quirk("QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4")
def quantize_and_dequantize(*operands: Tensor, axis: int) -> Shape:
    """`axis` must be given."""
    return quantization.dequantize(*operands, axis=axis)


@quirk("_MklQuantizedMaxPool")
@needing_room
def pool_maxima(input: Tensor, *limits: Tensor, ksize: Ints, strides: Ints, padding: str) -> list[Shape]:
    """The limits get no shape."""
    return [max_pool(input, ksize=ksize, strides=strides, padding=padding), None, None]


@quirk("QuantizedConcat")
def concatenate_axis_first(axis: Tensor, values: list[Tensor], *limits: list[Tensor]) -> list[Shape]:
    """Without a constant axis, only the rank is known."""
    shape, *ranges = quantization.concatenate_axis_first(axis, values, *limits)
    return [shape if axis.value else rank_only(shape), *ranges]


@quirk("QuantizedConcatV2")
def concatenate_axis_last(values: list[Tensor], axis: Tensor, *limits: list[Tensor]) -> list[Shape]:
    """Without a constant axis, only the rank is known."""
    return concatenate_axis_first(axis, values, *limits)


@quirk("QuantizedReshape")
def reshape(tensor: Tensor, shape: Tensor, *limits: Tensor) -> list[Shape]:
    """It solves for sizes as Reshape does."""
    return quantization.with_range(array.reshape(tensor, shape), *limits)


def _shared_rank(lhs: Tensor, rhs: Tensor, *parameters: Operand, **attributes: object) -> Shape:
    return rank_only(lhs.at_least(2) or rhs.at_least(2))


# Unless both operands are static, TensorFlow gives only the rank.
quirk("UniformQuantizedConvolution UniformQuantizedConvolutionHybrid")(
    only_if(uniform_quantization.convolution, is_static, 0, 1, otherwise=_shared_rank)
)
