"""Quantized ops, which carry the range of each tensor in two more."""

from irtool import ir
from irtool.dialects.tf.ops import image
from irtool.dialects.tf.ops.activations import bias_add
from irtool.dialects.tf.ops.joining import concatenate
from irtool.dialects.tf.ops.pooling import average_pool, max_pool, pool_3d
from irtool.dialects.tf.ops.replacing import derived, given
from irtool.dialects.tf.ops.reshape import reshape
from irtool.dialects.tf.ops.windows import Ints
from irtool.opdefs.common_rules import Operand, fixed, scalars, unchanged
from irtool.opdefs.parts import rule
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import Dims, Shape, Tensor, broadcast, equal, merge, require, same

rule("QuantizeAndDequantize")(unchanged)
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


@rule("Dequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4")
def dequantize(input: Tensor, low: Tensor, high: Tensor, *num_bits: Tensor, axis: int = -1) -> Shape:
    scalars(*num_bits)
    limits_along(input, axis, low, high)
    return input.shape


@rule("QuantizeAndDequantizeV4Grad")
def quantize_gradient(gradients: Tensor, input: Tensor, low: Tensor, high: Tensor, *, axis: int) -> list[Shape]:
    shape = merge(gradients.shape, input.shape)
    limits = limits_along(Tensor(shape), axis, low, high)
    return [shape, limits, limits]


@rule("QuantizeDownAndShrinkRange QuantizedRelu QuantizedRelu6 QuantizedReluX Requantize")
def requantize(input: Tensor, *limits: Tensor) -> list[Shape]:
    return with_range(input.shape, *limits[-2:])


@rule("RequantizePerChannel")
def requantize_channels(input: Tensor, low: Tensor, high: Tensor, *limits: Tensor) -> list[Shape]:
    low.dims(1)
    high.dims(1)
    return with_range(input.shape, *limits)


@rule("QuantizedAdd QuantizedMul")
def arithmetic(x: Tensor, y: Tensor, *limits: Tensor) -> list[Shape]:
    return with_range(broadcast(x.shape, y.shape))


@rule("QuantizedBiasAdd")
def add_bias(input: Tensor, bias: Tensor, *limits: Tensor) -> list[Shape]:
    return with_range(bias_add(input, bias), *limits)


@rule("QuantizedConcat")
def concatenate_axis_first(axis: Tensor, values: list[Tensor], *limits: list[Tensor]) -> list[Shape]:
    return with_range(concatenate(values, axis), *limits)


@rule("QuantizedConcatV2")
def concatenate_axis_last(values: list[Tensor], axis: Tensor, *limits: list[Tensor]) -> list[Shape]:
    return concatenate_axis_first(axis, values, *limits)


@rule("QuantizedReshape")
def reshape_quantized(tensor: Tensor, shape: Tensor, *limits: Tensor) -> list[Shape]:
    return with_range(reshape(tensor, shape), *limits)


@rule("QuantizedResizeBilinear")
def resize(images: Tensor, size: Tensor, *limits: Tensor) -> list[Shape]:
    return with_range(image.resize(images, size), *limits)


@rule("QuantizedAvgPool")
def pool_averages(input: Tensor, *limits: Tensor, ksize: Ints, strides: Ints, padding: str) -> list[Shape]:
    return with_range(average_pool(input, ksize=ksize, strides=strides, padding=padding), *limits)


@rule("QuantizedMaxPool")
def pool_maxima(input: Tensor, *limits: Tensor, ksize: Ints, strides: Ints, padding: str) -> list[Shape]:
    return with_range(max_pool(input, ksize=ksize, strides=strides, padding=padding), *limits)


@rule("_QuantizedMaxPool3D")
def pool_volumes(
    input: Tensor, *limits: Tensor, ksize: Ints, strides: Ints, padding: str, data_format: str
) -> list[Shape]:
    return [pool_3d(input, ksize=ksize, strides=strides, padding=padding, data_format=data_format), None, None]


@canonicalization("QuantizeAndDequantizeV2")
def quantize_and_dequantize_v2_to_v4(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    attributes = given(op, "signed_input num_bits range_given round_mode narrow_range axis")
    return derived(rewriter, op, "tf.QuantizeAndDequantizeV4", op.operands, **attributes)
