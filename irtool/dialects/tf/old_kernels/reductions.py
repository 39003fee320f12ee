"""Reductions and scans. Floats are summed in double precision, since kernels differ in their order."""

from collections.abc import Callable
from typing import Any

import numpy as np

from irtool.dialects.tf.old_kernels.registry import Array, kernel, sizes_of, widened
from irtool.shapes import Tensor


def _mean(x: Array, axis: tuple[int, ...]) -> Any:
    return np.mean(x, axis) if x.dtype.kind in "fc" else None


def _register(op: str, function: Callable[..., Any]) -> None:
    @kernel(op)
    def reduce(x: Array, axes: Array, *, results: list[Tensor]) -> Any:
        outcome = function(widened(x), tuple(axes.ravel().tolist()))
        return None if outcome is None else np.reshape(outcome, sizes_of(results[0]))


_register("All", np.all)
_register("Any", np.any)
_register("Max", np.max)
_register("Min", np.min)
_register("Prod", np.prod)
_register("Sum", np.sum)
_register("Mean", _mean)


@kernel("ArgMax")
def arg_max(x: Array, dimension: Array) -> Any:
    return None if (x != x).any() else np.argmax(x, dimension.item())


@kernel("ArgMin")
def arg_min(x: Array, dimension: Array) -> Any:
    return None if (x != x).any() else np.argmin(x, dimension.item())


def _scan(operation: np.ufunc, x: Array, axis: int, exclusive: bool, reverse: bool) -> Array:
    step = -1 if reverse else 1
    lanes = np.moveaxis(widened(x), axis, 0)[::step]
    if exclusive:
        lanes = np.concatenate([np.full_like(lanes[:1], operation.identity), lanes[:-1]])
    return np.moveaxis(operation.accumulate(lanes)[::step], 0, axis)


@kernel("Cumsum")
def cumulative_sum(x: Array, axis: Array, *, exclusive: bool, reverse: bool) -> Array:
    return _scan(np.add, x, axis.item(), exclusive, reverse)


@kernel("Cumprod")
def cumulative_product(x: Array, axis: Array, *, exclusive: bool, reverse: bool) -> Array:
    return _scan(np.multiply, x, axis.item(), exclusive, reverse)


@kernel("Softmax")
def softmax(logits: Array) -> Any:
    return np.exp(log_softmax(logits))


@kernel("LogSoftmax")
def log_softmax(logits: Array) -> Any:
    shifted = widened(logits) - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


@kernel("L2Loss")
def l2_loss(x: Array) -> Any:
    return np.square(widened(x)).sum() / 2
