"""Padding with a constant or by mirroring."""

from irtool.dialects.tf.ops.checks import kernel_only
from irtool.dialects.tf.ops.operands import dims_for, pairs
from irtool.opdefs.common_rules import scalars
from irtool.opdefs.parts import rule, values
from irtool.shapes import Shape, Tensor, at_most, below, require
from irtool.values import Array, Form, np
from irtool.values.dense import DENSE
from irtool.values.elementwise import ADD


@rule("Pad PadV2")
def pad(tensor: Tensor, paddings: Tensor, *constant_value: Tensor) -> Shape:
    scalars(*constant_value)
    return grown(tensor, paddings)


@values("Pad PadV2")
def pad_values(x: Array, paddings: Array, *constant_value: Array, operand_dtypes: list[str], xp: Form) -> Array:
    (filler,), margins = constant_value or [xp.zeros((), operand_dtypes[0])], xp.ints(paddings)
    return xp.pad(x, filler, margins[::2], margins[1::2]) if any(margins) else x


@rule("MirrorPad")
def mirror_pad(tensor: Tensor, paddings: Tensor, *, mode: str = "SYMMETRIC") -> Shape:
    padded = grown(tensor, paddings)
    require_mirrorable(tensor.shape, paddings, mode)
    return padded


@kernel_only
def require_mirrorable(shape: Shape, paddings: Tensor, mode: str) -> None:
    """A reflection leaves out the element at the edge, so it has one fewer to copy."""
    if not shape:
        return
    fits, limit = (below, "less than") if mode == "REFLECT" else (at_most, "no greater than")
    for size, margins in zip(shape, pairs(paddings, len(shape), "Paddings"), strict=True):
        for margin in margins:
            require(fits(margin, size), "Paddings must be " + limit + " the size {}, but one is {}", size, margin)


def grown(tensor: Tensor, paddings: Tensor, *others: Tensor) -> Shape:
    return _padded(tensor, paddings, 1)


@values("MirrorPad")
def mirror_pad_values(x: Array, paddings: Array, *, mode: str) -> Array:
    for axis, margins in enumerate(paddings.tolist()):
        if any(margins):
            x = x.take(_mirrored(x.shape[axis], margins, mode), axis)
    return x


def _mirrored(size: int, margins: list[int], mode: str) -> Array:
    """For each place along a padded axis, the place that it copies."""
    return np.pad(np.arange(size), margins, "reflect" if mode == "REFLECT" else "symmetric")


@rule("MirrorPadGrad")
def mirror_pad_grad(tensor: Tensor, paddings: Tensor, *, mode: str = "SYMMETRIC") -> Shape:
    unpadded = _padded(tensor, paddings, -1)
    require_mirrorable(unpadded, paddings, mode)
    return unpadded


@values("MirrorPadGrad")
def mirror_pad_grad_values(x: Array, paddings: Array, *, mode: str) -> Array:
    for axis, (before, after) in enumerate(paddings.tolist()):
        if before or after:
            padded, size = np.moveaxis(x, axis, 0), x.shape[axis] - before - after
            edges = np.r_[:before, before + size : len(padded)]
            sources = _mirrored(size, [before, after], mode)[edges]
            x = np.moveaxis(DENSE.scatter(ADD, padded[before : before + size], [sources], padded[edges]), 0, axis)
    return x


def _padded(tensor: Tensor, paddings: Tensor, sign: int) -> Shape:
    shape = dims_for(tensor, paddings.dims(2)[0])
    if shape is None:
        return None
    margins = pairs(paddings, len(shape), "Paddings")
    return tuple([size + sign * (before + after) for size, (before, after) in zip(shape, margins, strict=True)])
