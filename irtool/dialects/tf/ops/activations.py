"""Activations, biases and losses."""

from collections.abc import Callable, Sequence
from math import pi, sqrt

from irtool import ir
from irtool.dialects.tf.ops.checks import require_indices
from irtool.dialects.tf.ops.replacing import derived, element_of, if_same_type, keeps_shape
from irtool.dialects.tf.ops.verifying import attribute
from irtool.dialects.tf.ops.windows import channel_axis
from irtool.opdefs.common_rules import merged, scalar, unchanged
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.parts import approximate, rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization, producer, splat_of
from irtool.rewrite.patterns import Folded, folder
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import (
    UNKNOWN,
    Shape,
    ShapeError,
    Tensor,
    at_most,
    broadcast,
    replace_dim,
    require,
    require_to_run,
    same,
)
from irtool.values import Array, Elementwise, NoValues, Runtime, fail_unless, np, scalars
from irtool.values.dense import check_indices
from irtool.values.elementwise import mapping
from irtool.values.functions import erf, sigmoid, softplus
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.types import (
    at_least,
    broadcast_sizes,
    differ,
    element,
    expect_rank,
    shape,
)

_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


def relu(x: Array) -> Array:
    """On floats, `clip` with two limits is several times as fast as `maximum`."""
    return x.clip(0, np.inf) if x.dtype.kind == "f" else np.maximum(x, 0)


def relu6(x: Array) -> Array:
    return x.clip(0, 6)


def elu(x: Array, alpha: float = 1) -> Array:
    return relu(x) + alpha * np.expm1(x.clip(-np.inf, 0))


def leaky_relu(x: Array, *, alpha: float) -> Array:
    return np.maximum(x, x * alpha) if 0 < alpha <= 1 else np.where(x > 0, x, x * alpha)


rule("Elu LeakyRelu Relu Relu6 Selu Softplus Softsign")(unchanged)
values("Elu")(approximate(elu))
values("LeakyRelu")(leaky_relu)
values("Relu")(mapping(Elementwise(scalars.rectify, relu)))
values("Relu6")(relu6)
values("Selu")(approximate(lambda x: _SELU_SCALE * elu(x, _SELU_ALPHA)))
values("Softplus")(approximate(softplus))
values("Softsign")(lambda x: x / (1 + abs(x)))

rule("EluGrad LeakyReluGrad Relu6Grad ReluGrad SeluGrad SoftplusGrad SoftsignGrad")(merged)
values("EluGrad")(lambda dy, y: np.where(y < 0, dy * (y + 1), dy))
values("LeakyReluGrad")(lambda dy, x, *, alpha: np.where(x > 0, dy, dy * alpha))
values("Relu6Grad")(lambda dy, x: dy * ((x > 0) & (x < 6)))
values("ReluGrad")(lambda dy, x: dy * (x > 0))
values("SeluGrad")(lambda dy, y: dy * np.where(y < 0, y + _SELU_SCALE * _SELU_ALPHA, _SELU_SCALE))
values("SoftplusGrad")(lambda dy, x: dy * sigmoid(x))
values("SoftsignGrad")(lambda dy, x: dy / np.square(1 + abs(x)))

rule("L2Loss")(scalar)
values("L2Loss")(approximate(lambda x: np.square(x).sum() / 2))

rule("IsotonicRegression")(unchanged)


@values("IsotonicRegression")
def isotonic_regression(x: Array, *, runtime: Runtime) -> list[Array]:
    """The nearest rows that never increase, and the number of the level that each element lies on."""
    rows = x.reshape(-1, *x.shape[-1:] or [1]) if x.size else ()
    fitted, levels = np.empty(np.shape(rows)), np.empty(np.shape(rows), np.int32)
    runtime.count_steps(x.size)
    for index, row in enumerate(rows):
        totals: list[float] = []
        counts: list[int] = []
        for total in row.tolist():
            count = 1
            while totals and totals[-1] / counts[-1] < total / count:
                total, count = total + totals.pop(), count + counts.pop()
            totals.append(total)
            counts.append(count)
        fitted[index], levels[index] = np.divide(totals, counts).repeat(counts), np.arange(len(counts)).repeat(counts)
    return [fitted.reshape(x.shape), levels.reshape(x.shape)]


@rule("LogSoftmax Softmax")
def softmax(logits: Tensor) -> Shape:
    return logits.at_least(1)


def _below_greatest(logits: Array) -> Array:
    return logits - logits.max(-1, keepdims=True, initial=-np.inf)


@values("Softmax")
@approximate
def probabilities(logits: Array) -> Array:
    weights = _below_greatest(logits)
    np.exp(weights, out=weights)
    weights /= weights.sum(-1, keepdims=True)
    return weights


@values("LogSoftmax")
@approximate
def log_probabilities(logits: Array) -> Array:
    shifted = _below_greatest(logits)
    shifted -= np.log(np.exp(shifted).sum(-1, keepdims=True))
    return shifted


@rule("BiasAdd BiasAddV1")
def bias_add(value: Tensor, bias: Tensor, *, data_format: str = "NHWC") -> Shape:
    shape, axis, (depth,) = value.at_least(2), channel_axis(data_format), bias.dims(1)
    return None if shape is None else replace_dim(shape, axis, same(shape[axis], depth))


@values("BiasAdd BiasAddV1")
def with_bias(value: Array, bias: Array, *, data_format: str = "NHWC") -> Array:
    return value + (bias if channel_axis(data_format) == -1 else bias.reshape(bias.size, *[1] * (value.ndim - 2)))


_FUSED_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "Elu": elu,
    "GeluApproximate": lambda x: 0.5 * x * (1 + np.tanh(sqrt(2 / pi) * (x + 0.044715 * x * x * x))),
    "GeluExact": lambda x: 0.5 * x * (1 + erf(x * sqrt(0.5))),
    "Relu": relu,
    "Relu6": relu6,
    "Sigmoid": sigmoid,
    "Tanh": lambda x: np.tanh(x),
    "_FusedHardSwish": lambda x: x * relu6(x + 3) / 6,
    "_MklSwish": lambda x: x * sigmoid(x),
}


def with_fused_ops(
    x: Array, fused_ops: Sequence[str], arguments: Sequence[Array], alpha: float, data_format: str = "NHWC"
) -> Array:
    """What Grappler puts after a product or a convolution. A bias and a sum each take one of the arguments."""
    fail_unless(fused_ops, "Fused ops must not be empty")
    needed = sum(name in ("Add", "BiasAdd") for name in fused_ops)
    fail_unless(len(arguments) == needed, f"The fused ops take {needed} arguments, but there are {len(arguments)}")
    remaining = iter(arguments)
    for name in fused_ops:
        if name == "BiasAdd":
            bias = next(remaining)
            fail_unless(bias.shape == (x.shape[channel_axis(data_format)],), "The bias must match the channels")
            x = with_bias(x, bias, data_format=data_format)
        elif name == "Add":
            x = x + next(remaining)
        elif name == "LeakyRelu":
            x = leaky_relu(x, alpha=alpha)
        elif name in _FUSED_ACTIVATIONS:
            x = _FUSED_ACTIVATIONS[name](x)
        else:
            raise NoValues(f"fused with {name}")
    return x


@rule("BiasAddGrad")
def bias_add_gradient(out_backprop: Tensor, *, data_format: str = "NHWC") -> Shape:
    out_backprop.at_least(2)
    return (out_backprop.dim(channel_axis(data_format)),)


@values("BiasAddGrad")
def bias_gradient(out_backprop: Array, *, data_format: str = "NHWC") -> Array:
    return np.moveaxis(out_backprop, channel_axis(data_format), 0).sum(tuple(range(1, out_backprop.ndim)))


@rule("SoftmaxCrossEntropyWithLogits")
def softmax_cross_entropy(features: Tensor, labels: Tensor) -> list[Shape]:
    shapes = [(UNKNOWN, UNKNOWN) if operand.shape is None else operand.shape for operand in (features, labels)]
    shape = broadcast(*shapes) or ()
    require(len(shape) == 2, f"Shape must be broadcasted with rank 2, but is rank {len(shape)}")
    return [shape[:1], shape]


@values("SoftmaxCrossEntropyWithLogits")
def cross_entropy(features: Array, labels: Array) -> list[Array]:
    features, labels = np.broadcast_arrays(features, labels)
    logs = log_probabilities(features)
    return [-(labels * logs).sum(-1), np.exp(logs) - labels]


@rule("SparseSoftmaxCrossEntropyWithLogits")
def sparse_softmax_cross_entropy(features: Tensor, labels: Tensor) -> list[Shape]:
    rows, classes = features.dims(2)
    rows = same(rows, *labels.dims(1))
    require_to_run(at_most(1, classes), "Must have at least one class")
    require_indices(labels, classes, what="Label")
    return [(rows,), (rows, classes)]


@values("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(features: Array, labels: Array, *, is_compiled: bool) -> list[Array]:
    """XLA gives NaN for a label that is out of range."""
    if not is_compiled:
        check_indices(labels, features.shape[1])
    places = np.arange(len(labels)), labels.clip(0, features.shape[1] - 1)
    logs = log_probabilities(features)
    logs[places[1] != labels] = np.nan
    gradient = np.exp(logs)
    gradient[places] -= 1
    return [-logs[places], gradient]


@folder("LeakyRelu")
def fold_leaky_relu(op: ir.Operation) -> Folded:
    return if_same_type(op, op.operands[0]) if attribute(op, "alpha") == 1 else None


def _is_bound(bound: ir.Value, number: int, bounded: ir.Value) -> bool:
    splat = splat_of(bound)
    return isinstance(splat, int | float) and splat == number and keeps_shape(bounded, bound)


@canonicalization("Maximum")
def maximum_of_zero_to_relu(maximum: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    x, zero = maximum.operands
    device = maximum.attributes.get("device")
    lacks_kernel = element_of(x) is ir.I32 and isinstance(device, ir.StringAttr) and "gpu:" in device.value.lower()
    return derived(rewriter, maximum, "tf.Relu", [x]) if _is_bound(zero, 0, x) and not lacks_kernel else None


@canonicalization("Relu")
def relu_of_minimum6_to_relu6(relu: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    minimum = producer(relu.operands[0], "tf.Minimum")
    if minimum and _is_bound(minimum.operands[1], 6, minimum.operands[0]):
        return derived(rewriter, relu, "tf.Relu6", minimum.operands[:1])
    return None


@canonicalization("BiasAddV1")
def bias_add_v1_to_bias_add(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """Only `BiasAdd` has a verifier, so an op that it would refuse stays as it is."""
    try:
        bias_add(*[Tensor(tensor_of(operand.type).shape) for operand in op.operands])
    except ShapeError:
        return None
    return derived(rewriter, op, "tf.BiasAdd", op.operands, data_format="NHWC")


@verifier("BiasAdd")
@once_per_case
def verify_bias_add(op: ir.Operation) -> None:
    _expect_channels(op, "value")
    expect_rank(op, op.operands[1], 1, "requires bias operand to have rank exactly one")
    value, bias = map(shape, op.operands)
    if value and bias and differ(channels := value[channel_axis(attribute(op, "data_format"))], bias[0]):
        found = f"found {channels} and {bias[0]}, respectively"
        raise invalid(op, f"requires channel dimension and feature dimension to match; {found}")


@verifier("BiasAddGrad")
@once_per_case
def verify_bias_add_gradient(op: ir.Operation) -> None:
    _expect_channels(op, "out_backprop")


def _expect_channels(op: ir.Operation, name: str) -> None:
    layout = attribute(op, "data_format")
    least, word = (2, "two") if layout == "NHWC" else (3, "three")
    wanted = f"to have rank at least {word} with `{layout}` data format"
    expect_rank(op, op.operands[0], at_least(least), f"requires {name} operand {wanted}")


@verifier("Softmax")
@once_per_case
def verify_softmax(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], at_least(1), "requires operand to have rank at least 1")


@verifier("SoftmaxCrossEntropyWithLogits")
@once_per_case
def verify_cross_entropy(op: ir.Operation) -> None:
    features, labels = map(shape, op.operands)
    fit = element(op.operands[0].type) is element(op.operands[1].type)
    if features is not None and labels is not None:
        fit = fit and len(broadcast_sizes(features, labels) or ()) == 2
    expect(op, fit, "requires features and labels to be broadcast compatible to rank two")


@verifier("SparseSoftmaxCrossEntropyWithLogits")
@once_per_case
def verify_sparse_cross_entropy(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], 2, "requires features operand of rank two")
    expect_rank(op, op.operands[1], 1, "requires labels operand of rank one")
    features, labels = map(shape, op.operands)
    if features and labels and differ(features[0], labels[0]):
        raise invalid(op, "requires features and labels with matching first dimension")
