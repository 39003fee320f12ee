"""The ops that TensorFlow's graph rewriter puts in place of others, to run them with oneDNN.

Each has the operands and results of a plain op, and may have more of both, for layouts and workspaces.
"""

import re
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from irtool.dialects.tf.ops.convolution import convolve, padded
from irtool.dialects.tf.ops.windows import Ints
from irtool.dialects.tf.signatures import SIGNATURES, find_signature
from irtool.opdefs.common_rules import Operand
from irtool.opdefs.parts import Registry, rule
from irtool.opdefs.signature import Signature
from irtool.shapes import Shape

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
