"""Convolutions, biases, normalization and losses."""

from irtool import ir
from irtool.dialects.tf.ops.verifying import attribute
from irtool.dialects.tf.ops.windows import channel_axis
from irtool.opdefs.parts import verifier
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.types import (
    at_least,
    broadcast_sizes,
    differ,
    element,
    expect_rank,
    shape,
)


@verifier("BiasAdd")
@once_per_case
def _bias_add(op: ir.Operation) -> None:
    _expect_channels(op, "value")
    expect_rank(op, op.operands[1], 1, "requires bias operand to have rank exactly one")
    value, bias = map(shape, op.operands)
    if value and bias and differ(channels := value[channel_axis(attribute(op, "data_format"))], bias[0]):
        found = f"found {channels} and {bias[0]}, respectively"
        raise invalid(op, f"requires channel dimension and feature dimension to match; {found}")


@verifier("BiasAddGrad")
@once_per_case
def _bias_add_grad(op: ir.Operation) -> None:
    _expect_channels(op, "out_backprop")


def _expect_channels(op: ir.Operation, name: str) -> None:
    layout = attribute(op, "data_format")
    least, word = (2, "two") if layout == "NHWC" else (3, "three")
    wanted = f"to have rank at least {word} with `{layout}` data format"
    expect_rank(op, op.operands[0], at_least(least), f"requires {name} operand {wanted}")


@verifier("DataFormatVecPermute")
@once_per_case
def _data_format_vec_permute(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], range(1, 3), "requires input of rank 1 or 2")
    match shape(op.operands[0]):
        case (length,):
            expect(op, length in (None, 2, 4), "requires 1D input of size 4 or size 2")
        case (rows, columns):
            expect(op, rows in (None, 4), "requires first dimensions of 2D input to be of size 4")
            expect(op, columns in (None, 2), "requires second dimensions of 2D input to be of size 2")


@verifier("Softmax")
@once_per_case
def _softmax(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], at_least(1), "requires operand to have rank at least 1")


@verifier("SoftmaxCrossEntropyWithLogits")
@once_per_case
def _cross_entropy(op: ir.Operation) -> None:
    features, labels = map(shape, op.operands)
    fit = element(op.operands[0].type) is element(op.operands[1].type)
    if features is not None and labels is not None:
        fit = fit and len(broadcast_sizes(features, labels) or ()) == 2
    expect(op, fit, "requires features and labels to be broadcast compatible to rank two")


@verifier("SparseSoftmaxCrossEntropyWithLogits")
@once_per_case
def _sparse_cross_entropy(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], 2, "requires features operand of rank two")
    expect_rank(op, op.operands[1], 1, "requires labels operand of rank one")
    features, labels = map(shape, op.operands)
    if features and labels and differ(features[0], labels[0]):
        raise invalid(op, "requires features and labels with matching first dimension")
