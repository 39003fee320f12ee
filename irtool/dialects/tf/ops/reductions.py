"""Reductions and scans along axes."""

from collections.abc import Container

from irtool.dialects.tf.ops.checks import require_axes
from irtool.dialects.tf.ops.gradient_axes import reduced_for_gradient
from irtool.dialects.tf.ops.operands import distinct_axes, either, known_axis
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Dims, Shape, Tensor, at_most, replace_dim, require, require_to_run, unknown_dims

REDUCTION_OPS = "All Any EuclideanNorm Max Mean Min Prod Sum"


@rule("Cumprod Cumsum CumulativeLogsumexp")
def scan(tensor: Tensor, axis: Tensor) -> Shape:
    require_axes(axis, tensor)
    return tensor.shape


@rule(REDUCTION_OPS)
def reduction(tensor: Tensor, axes: Tensor, *, keep_dims: bool) -> Shape:
    shape, listed = tensor.shape, axes.ints()
    if shape is None:
        return None
    if keep_dims and (known := reduced_for_gradient(shape, axes)) is not None:
        return known
    if listed is None:
        return _ones_only(shape) if keep_dims or not shape else None
    named = distinct_axes(axes, len(shape))
    require(len(listed) <= len(shape), "Cannot reduce {} axes of a tensor of rank {}", len(listed), len(shape))
    reduced = range(len(shape)) if len(listed) == len(shape) else named
    kept = without_axes(shape, reduced, keep_dims)
    if len(reduced) == len(listed):
        return kept
    return _ones_only(kept) if keep_dims else unknown_dims(len(shape) - len(listed))


def without_axes(shape: Dims, axes: Container[int], keep_dims: bool) -> Dims:
    return tuple([1 if axis in axes else size for axis, size in enumerate(shape) if keep_dims or axis not in axes])


def _ones_only(shape: Dims) -> Dims:
    return tuple(1 if size == 1 else UNKNOWN for size in shape)


@rule("ArgMax ArgMin")
def arg_extreme(tensor: Tensor, dimension: Tensor) -> Shape:
    shape = tensor.at_least(1)
    if shape is None:
        return None
    axis = known_axis(dimension, len(shape))
    if axis is not None:
        require_to_run(at_most(1, shape[axis]), "Reduction axis {} is empty", axis)
    return either([replace_dim(shape, each) for each in (range(len(shape)) if axis is None else [axis])])
