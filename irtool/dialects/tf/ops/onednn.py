"""The ops that TensorFlow's graph rewriter puts in place of others, to run them with oneDNN.

Each has the operands and results of a plain op, and may have more of both, for layouts and workspaces.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import Any

from irtool.dialects.tf.ops.activations import with_fused_ops
from irtool.dialects.tf.ops.convolution import convolve, padded
from irtool.dialects.tf.ops.windows import Ints
from irtool.dialects.tf.signatures import SIGNATURES, find_signature
from irtool.opdefs.common_rules import Operand
from irtool.opdefs.parts import Registry, rule, values
from irtool.opdefs.signature import Signature
from irtool.shapes import Shape
from irtool.values import Array, NoValues, fail_unless, np
from irtool.values.functions import sigmoid, softplus
from irtool.values.products import adjoint, matrix_product

_REWRITTEN = re.compile(r"tf\._+Mkl(?:Native|Dummy)?(\w+)")

_PLAIN_NAMES = {
    "Conv2DWithBias": "Conv2D",
    "Conv2DBackpropFilterWithBias": "Conv2DBackpropFilter",
    "FusedBatchMatMulV2": "BatchMatMulV2",
    **dict.fromkeys(("FusedInstanceNorm", "FusedMish", "LayerNorm", "Swish"), "Relu"),
}


def _extended(plain_rule: Callable[..., Any], plain: Signature, own: Signature) -> Callable[..., Any]:
    @wraps(plain_rule)
    def extended(*operands: Operand, **attributes: Any) -> list[Any]:
        results = plain_rule(*operands[: len(plain.operands)], **attributes)
        known = results[: len(plain.results)] if isinstance(results, list) else [results]
        return known + [None] * (len(own.results) - len(known))

    return extended


def _padded_convolution(own: Signature) -> Callable[..., Any]:
    position = [port.name for port in own.operands].index("paddings")

    def convolution(*operands: Any, strides: Ints, padding: str, data_format: str, dilations: Ints) -> list[Shape]:
        image = padded(operands[0].dims(4), operands[position])
        shape = convolve(image, operands[1].dims(4), strides, padding, data_format, dilations)
        return [shape, *[None] * (len(own.results) - 1)]

    return convolution


def rewritten_ops() -> Iterator[tuple[str, str, Signature]]:
    """Each op, with the rest of its name and its signature."""
    for op in SIGNATURES.ops():
        if (match := _REWRITTEN.fullmatch(op)) and (signature := find_signature(op)):
            yield op, match[1], signature


def like_plain_op(registry: Registry, name: str, own: Signature) -> Callable[..., Any] | None:
    """What `registry` has for the plain op, made to serve the rewritten one."""
    name = _PLAIN_NAMES.get(name, name)
    for plain_op in (f"tf.{name}", f"tf._{name}"):
        if (plain := find_signature(plain_op)) and (plain_rule := registry.find(plain_op)):
            return _extended(plain_rule, plain, own)
    return None


def _with_scalar_placeholders(gradient: Callable[..., Any]) -> Callable[..., Any]:
    """Two results of a batch norm's gradient are unused. They are declared empty vectors, but come out as scalars."""

    @wraps(gradient)
    def without_claim(*operands: Operand, **attributes: Any) -> list[Any]:
        results = gradient(*operands, **attributes)
        return [*results[:3], None, None, *results[5:]]

    return without_claim


for _op, _name, _own in rewritten_ops():
    if _name.startswith("PadWith"):
        rule(_op)(_padded_convolution(_own))
    elif _rule := like_plain_op(rule, _name, _own):
        rule(_op)(_with_scalar_placeholders(_rule) if _name.startswith("FusedBatchNormGrad") else _rule)


# These compute what their plain ops do. The others take layouts or workspaces, whose contents are oneDNN's own.
_LIKE_PLAIN = re.compile(
    r"tf\._Mkl(BatchMatMul\w*|\w*Transpose|Einsum|MatMul|Softmax|Native(AvgPool|Conv|Depthwise|Fused(?!Batch))\w*)"
)
for _op, _name, _own in rewritten_ops():
    if _LIKE_PLAIN.fullmatch(_op) and (_function := values.find(f"tf.{_name}") or values.find(f"tf._{_name}")):
        values(_op)(_function)

values("_MklFusedMish")(lambda x: x * np.tanh(softplus(x)))
values("_MklSwish")(lambda x: x * sigmoid(x))


def _standardized(x: Array, axes: Ints, epsilon: float) -> Array:
    centred = x - x.mean(axes, keepdims=True)
    return centred / np.sqrt(np.square(centred).mean(axes, keepdims=True) + epsilon)


@values("_MklLayerNorm")
def layer_norm(x: Array, scale: Array, offset: Array, *, epsilon: float) -> Array:
    fail_unless(x.ndim in (2, 3) and scale.shape == offset.shape == x.shape[-1:], "The operands do not fit")
    return _standardized(x, (-1,), epsilon) * scale + offset


@values("_MklFusedInstanceNorm")
def instance_norm(
    x: Array,
    scale: Array,
    offset: Array,
    *,
    epsilon: float,
    reduction_axes: Ints,
    fused_ops: Sequence[str],
    leakyrelu_alpha: float,
) -> Array:
    fail_unless(x.ndim in (4, 5) and len(reduction_axes) == x.ndim - 2, "All the spatial axes must be reduced")
    channels = [1 if axis in (0, *reduction_axes) else size for axis, size in enumerate(x.shape)]
    y = _standardized(x, reduction_axes, epsilon) * scale.reshape(channels) + offset.reshape(channels)
    return with_fused_ops(y, fused_ops, [], leakyrelu_alpha) if fused_ops else y


@values("_MklFusedBatchMatMulV2")
def scaled_product(
    x: Array, y: Array, arguments: list[Array], *, adj_x: bool, adj_y: bool, fused_ops: Sequence[str]
) -> Array:
    if not {"Add", "Mul"}.issuperset(fused_ops):
        raise NoValues(f"fused with {', '.join(fused_ops)}")
    product = matrix_product(adjoint(x) if adj_x else x, adjoint(y) if adj_y else y)
    for name, argument in zip(fused_ops, arguments, strict=True):
        product = product * argument if name == "Mul" else product + argument
    return product
