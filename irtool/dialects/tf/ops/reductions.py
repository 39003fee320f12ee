"""Reductions and scans along axes."""

from collections.abc import Callable, Container
from functools import partial
from math import inf, prod

from irtool.dialects.tf.ops.checks import require_axes
from irtool.dialects.tf.ops.gradient_axes import reduced_for_gradient
from irtool.dialects.tf.ops.operands import distinct_axes, either, known_axis
from irtool.opdefs.parts import rule, values
from irtool.shapes import (
    UNKNOWN,
    Dims,
    Element,
    Shape,
    Tensor,
    at_most,
    replace_dim,
    require,
    require_to_run,
    unknown_dims,
)
from irtool.values import Array, Elementwise, Form, fail_unless, np
from irtool.values.dense import DENSE
from irtool.values.dtypes import NARROW_DTYPES, is_float, is_inexact
from irtool.values.elementwise import ADD, AND, DIVIDE, MAXIMUM, MINIMUM, MULTIPLY, OR, Ufunc
from irtool.values.numbers import bit_width

REDUCTION_OPS = "All Any EuclideanNorm Max Mean Min Prod Sum"


@rule("Cumprod Cumsum CumulativeLogsumexp")
def scan(tensor: Tensor, axis: Tensor) -> Shape:
    require_axes(axis, tensor)
    return tensor.shape


def _scanning(function: Elementwise, initial: float) -> Callable[..., Array]:
    def scanned(x: Array, axis: Array, *, exclusive: bool, reverse: bool, result_dtypes: list[str], xp: Form) -> Array:
        sizes = xp.sizes(x)
        fail_unless(axis.shape == (), "The axis must be a scalar")
        (along,) = _axes_in(axis, len(sizes), xp)
        order = range(sizes[along])[:: -1 if reverse else 1]
        lanes = xp.part(x, along, order)
        if exclusive:
            shift = [int(each == along) for each in range(len(sizes))]
            lanes = xp.pad(lanes, xp.constant([initial], (), result_dtypes[0]), shift, [-each for each in shift])
        return xp.part(xp.scan(function, lanes, along), along, order)

    return scanned if function.on_scalars else _only_on_arrays(scanned)


def _only_on_arrays(scanned: Callable[..., Array]) -> Callable[..., Array]:
    return lambda x, axis, *, exclusive, reverse, result_dtypes: scanned(
        x, axis, exclusive=exclusive, reverse=reverse, result_dtypes=result_dtypes, xp=DENSE
    )


values("Cumprod")(_scanning(MULTIPLY, 1))
values("Cumsum")(_scanning(ADD, 0))
values("CumulativeLogsumexp")(_scanning(Elementwise(None, Ufunc("logaddexp")), -inf))


def _axes_in(axes: Array, rank: int, xp: Form) -> list[int]:
    listed = xp.ints(axes)
    fail_unless(all(-rank <= axis < rank for axis in listed), f"Invalid axes {list(listed)} for a rank of {rank}")
    return [axis % rank for axis in listed]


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


def _limits(dtype: str) -> tuple[float, float]:
    if is_float(dtype):
        return -inf, inf
    count = 2 ** bit_width(dtype.replace("qint", "i").replace("quint", "ui"))
    return (0, count - 1) if "u" in dtype else (-count // 2, count // 2 - 1)


def _reducing(function: Elementwise, initial: Callable[[str], Element]) -> Callable[..., Array]:
    """`initial` gives the result, for a dtype, where there is nothing to reduce."""

    def reduced(x: Array, axes: Array, *, results: list[Tensor], xp: Form) -> Array:
        (result,) = results
        outcome = xp.reduce(function, x, _axes_in(axes, len(xp.sizes(x)), xp), initial(result.dtype))
        return xp.reshape(outcome, xp.sizes(result))

    return reduced


_sum = _reducing(ADD, lambda dtype: 0)

values("All")(_reducing(AND, lambda dtype: True))
values("Any")(_reducing(OR, lambda dtype: False))
values("Max")(_reducing(MAXIMUM, lambda dtype: _limits(dtype)[0]))
values("Min")(_reducing(MINIMUM, lambda dtype: _limits(dtype)[1]))
values("Prod")(_reducing(MULTIPLY, lambda dtype: 1))
values("Sum")(_sum)


@values("Mean")
def mean(x: Array, axes: Array, *, results: list[Tensor], xp: Form) -> Array:
    """Kernels add integers and narrow floats in a wider type, and may multiply floats by a reciprocal."""
    dtype, sizes = results[0].dtype, xp.sizes(x)
    count = prod([sizes[axis] for axis in _axes_in(axes, len(sizes), xp)])
    wide = ("f32" if dtype in NARROW_DTYPES else dtype) if is_inexact(dtype) else "ui64" if "u" in dtype else "i64"
    total = _sum(xp.convert(x, wide), axes, results=results, xp=xp)
    divisor = count if is_inexact(dtype) else max(count, 1)
    quotient = xp.convert(xp.map(DIVIDE, total, xp.constant([divisor], (), wide)), dtype)
    return xp.unspecified(quotient) if not count or (is_inexact(dtype) and count.bit_count() > 1) else quotient


@values("EuclideanNorm")
def euclidean_norm(x: Array, axes: Array, *, results: list[Tensor]) -> Array:
    return np.sqrt(_sum(np.asarray(x * x.conj()), axes, results=results, xp=DENSE))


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


def _place_of_extreme(*, is_least: bool) -> Callable[..., Array]:
    def place(x: Array, dimension: Array, *, operand_dtypes: list[str], results: list[Tensor], xp: Form) -> Array:
        rank = len(xp.sizes(x))
        (axis,) = _axes_in(dimension, rank, xp)
        lanes = xp.transpose(x, [*range(axis), *range(axis + 1, rank), axis])
        if is_float(operand_dtypes[0]) and not xp.is_compiled:
            lanes = xp.map(Elementwise(lambda element: element, partial(_without_nans, is_least=is_least)), lanes)
        return xp.reshape(xp.top(lanes, 1, is_least=is_least), xp.sizes(results[0]))

    return place


def _without_nans(x: Array, *, is_least: bool) -> Array:
    """The kernel passes over NaN, which NumPy would choose."""
    return np.where(np.isnan(x), inf if is_least else -inf, x) if np.isnan(x.max(initial=0)) else x


values("ArgMax")(_place_of_extreme(is_least=False))
values("ArgMin")(_place_of_extreme(is_least=True))
