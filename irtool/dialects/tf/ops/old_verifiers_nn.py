"""Convolutions, biases, normalization and losses."""

from irtool import ir
from irtool.dialects.tf.ops.old_verifiers_common import attribute, expect_floats
from irtool.dialects.tf.ops.windows import channel_axis, spatial_axes, window_count
from irtool.opdefs.parts import verifier
from irtool.shapes import ShapeError
from irtool.verifier.checks import InvalidOpError, expect, invalid, once_per_case
from irtool.verifier.types import (
    INFERENCE_FAILED,
    Sizes,
    at_least,
    broadcast_sizes,
    differ,
    element,
    expect_inferred,
    expect_rank,
    rank,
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


@verifier("Conv2D Conv3D")
@once_per_case
def _convolution(op: ir.Operation) -> None:
    count = 4 if op.name == "tf.Conv2D" else 5
    if any(differ(rank(operand), count) for operand in op.operands):
        raise InvalidOpError(op, f"requires operands to be {count}D tensor")
    if attribute(op, "padding") == "EXPLICIT":
        _check_paddings(op, count)
    _check_steps(op, count)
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


def _check_steps(op: ir.Operation, count: int) -> None:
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


@verifier("Conv2DBackpropInput")
@once_per_case
def _convolution_gradient(op: ir.Operation) -> None:
    for operand in op.operands[1:]:
        expect_rank(op, operand, 4, "requires operands to be 4D tensor")
    expect_rank(op, op.results[0], 4, "requires result to be 4D tensor")
    _check_steps(op, 4)


@verifier("MaxPoolGrad")
@once_per_case
def _max_pool_grad(op: ir.Operation) -> None:
    for name, operand in zip(("orig_input", "orig_output", "grad"), op.operands, strict=True):
        expect_rank(op, operand, 4, f"requires {name} to be rank 4")


@verifier("FusedBatchNorm")
@once_per_case
def _fused_batch_norm(op: ir.Operation) -> None:
    ranks = {"x": 4, "scale": 1, "offset": 1, "mean": 1, "variance": 1}
    for (name, count), operand in zip(ranks.items(), op.operands, strict=True):
        expect_floats(op, operand, count, f"requires {name} to be a {count}D float tensor")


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
