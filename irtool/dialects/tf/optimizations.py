"""The patterns of `-tf-optimize`.

As in TensorFlow, a scale must be an `arith.constant`. TensorFlow also turns an `FFT` of real numbers into an `RFFT`;
we do not, since that gives only half of its elements.
"""

from irtool import ir
from irtool.dialects.tf.ops.replacing import broadcast_shape, element_of, given, static_sizes
from irtool.dialects.tf.ops.verifying import attribute
from irtool.rewrite import Rewriter, constant_of, pattern, producer
from irtool.rewrite.rewriter import Replacement
from irtool.verifier.types import shape

_CONVOLUTION_ATTRIBUTES = "strides use_cudnn_on_gpu padding explicit_paddings data_format dilations"


def _is_f32_constant(value: ir.Value) -> bool:
    return producer(value, "arith.constant") is not None and element_of(value) is ir.F32


def _copy(constant: ir.Value, rewriter: Rewriter) -> ir.Operation:
    return rewriter.create("arith.constant", [], {"value": constant_of(constant)}, types=[constant.type])


def _only_use_of(value: ir.Value, *names: str) -> ir.Operation | None:
    op = producer(value, *names) if len(value.users) == 1 else None
    return op if op and attribute(op, "data_format") in (None, "NHWC") and _is_f32_constant(op.operands[1]) else None


@pattern("Mul")
def fuse_mul_and_conv2d(mul: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    convolution, scale = _only_use_of(mul.operands[0], "tf.Conv2D"), mul.operands[1]
    if not convolution or not _is_f32_constant(scale):
        return None
    x, weights = convolution.operands
    is_per_channel = all(size == 1 for size in (shape(scale) or ())[:-1])
    if not is_per_channel or broadcast_shape([shape(weights), shape(scale)]) != shape(weights):
        return None
    scaled = rewriter.create("tf.Mul", [_copy(weights, rewriter), _copy(scale, rewriter)])
    rewriter.origin = convolution
    attributes = given(convolution, _CONVOLUTION_ATTRIBUTES)
    return rewriter.create("tf.Conv2D", [x, scaled], attributes, types=ir.types_of(mul.results))


@pattern("Mul")
def passthrough_mul_and_bias(mul: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    add, scale = _only_use_of(mul.operands[0], "tf.AddV2", "tf.BiasAdd"), mul.operands[1]
    if not add or not _is_f32_constant(scale) or not producer(add.operands[0], "tf.Conv2D"):
        return None
    product = rewriter.create("tf.Mul", [add.operands[0], _copy(scale, rewriter)])
    bias = rewriter.create("tf.Mul", [_copy(add.operands[1], rewriter), _copy(scale, rewriter)])
    return rewriter.create("tf.AddV2", [product, bias], types=ir.types_of(mul.results))


@pattern("BroadcastTo")
def simplify_broadcast_reshape(broadcast: ir.Operation, rewriter: Rewriter) -> None:
    """A reshape that only adds or drops axes of size 1 goes before the broadcast, if that lowers the rank."""
    (result,), source = broadcast.results, static_sizes(broadcast.operands[0].type)
    reshape = next(iter(result.users)) if len(result.users) == 1 else None
    if not reshape or reshape.name != "tf.Reshape" or reshape.operands[0] is not result:
        return
    wide, target = static_sizes(result.type), static_sizes(reshape.results[0].type)
    if source is None or wide is None or target is None or not len(target) <= len(source) <= len(wide):
        return
    if [size for size in wide if size != 1] != [size for size in target if size != 1]:
        return
    padded = (1,) * (len(wide) - len(source)) + source
    carried = (size for size, after in zip(padded, wide, strict=True) if after != 1)
    sizes = tuple([1 if size == 1 else next(carried) for size in target])
    operands = [broadcast.operands[0], rewriter.constant(sizes, ir.I64)]
    narrow = rewriter.create(reshape.name, operands, types=[ir.TensorType(sizes, element_of(result))])
    operands = [narrow.results[0], rewriter.constant(target, ir.I64)]
    rewriter.replace(reshape, rewriter.create(broadcast.name, operands, types=ir.types_of(reshape.results)))


PATTERNS = (fuse_mul_and_conv2d, passthrough_mul_and_bias, simplify_broadcast_reshape)
