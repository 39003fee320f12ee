"""Activations, biases and losses."""

from irtool.dialects.tf.ops.checks import require_indices
from irtool.dialects.tf.ops.windows import channel_axis
from irtool.opdefs.common_rules import merged, scalar, unchanged
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Shape, Tensor, at_most, broadcast, replace_dim, require, require_to_run, same

rule("Elu LeakyRelu Relu Relu6 Selu Softplus Softsign")(unchanged)
rule("EluGrad LeakyReluGrad Relu6Grad ReluGrad SeluGrad SoftplusGrad SoftsignGrad")(merged)
rule("L2Loss")(scalar)
rule("IsotonicRegression")(unchanged)


@rule("LogSoftmax Softmax")
def softmax(logits: Tensor) -> Shape:
    return logits.at_least(1)


@rule("BiasAdd BiasAddV1")
def bias_add(value: Tensor, bias: Tensor, *, data_format: str = "NHWC") -> Shape:
    shape, axis, (depth,) = value.at_least(2), channel_axis(data_format), bias.dims(1)
    return None if shape is None else replace_dim(shape, axis, same(shape[axis], depth))


@rule("BiasAddGrad")
def bias_add_gradient(out_backprop: Tensor, *, data_format: str = "NHWC") -> Shape:
    out_backprop.at_least(2)
    return (out_backprop.dim(channel_axis(data_format)),)


@rule("SoftmaxCrossEntropyWithLogits")
def softmax_cross_entropy(features: Tensor, labels: Tensor) -> list[Shape]:
    shapes = [(UNKNOWN, UNKNOWN) if operand.shape is None else operand.shape for operand in (features, labels)]
    shape = broadcast(*shapes) or ()
    require(len(shape) == 2, f"Shape must be broadcasted with rank 2, but is rank {len(shape)}")
    return [shape[:1], shape]


@rule("SparseSoftmaxCrossEntropyWithLogits")
def sparse_softmax_cross_entropy(features: Tensor, labels: Tensor) -> list[Shape]:
    rows, classes = features.dims(2)
    rows = same(rows, *labels.dims(1))
    require_to_run(at_most(1, classes), "Must have at least one class")
    require_indices(labels, classes, what="Label")
    return [(rows,), (rows, classes)]
