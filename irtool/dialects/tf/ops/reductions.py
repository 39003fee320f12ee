"""Reductions and scans along axes."""

from collections.abc import Callable, Container
from functools import partial
from math import inf, prod

from irtool import ir
from irtool.dialects.tf.ops.checks import operand_shapes, require_axes
from irtool.dialects.tf.ops.gradient_axes import reduced_for_gradient
from irtool.dialects.tf.ops.operands import distinct_axes, either, known_axis
from irtool.dialects.tf.ops.replacing import if_same_type
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.parts import extremes, rule, values, verifier
from irtool.rewrite.patterns import Folded, folder
from irtool.shapes import (
    UNKNOWN,
    Dims,
    Element,
    Shape,
    Tensor,
    all_known,
    as_size,
    at_most,
    product,
    replace_dim,
    require,
    require_to_run,
    unknown_dims,
)
from irtool.shapes.tensor import ElementRange
from irtool.values import Array, Elementwise, Form, fail_unless, np, scalars
from irtool.values.dense import DENSE, require_finite
from irtool.values.dtypes import NARROW_DTYPES, is_float, is_inexact
from irtool.values.elementwise import ADD, AND, DIVIDE, MAXIMUM, MINIMUM, MULTIPLY, OR, Ufunc
from irtool.values.extremes import only_value, uniform, unless_wrapped
from irtool.values.numbers import FLOAT_DTYPES, integer_width, stored
from irtool.verifier.checks import InvalidOpError, once_per_case
from irtool.verifier.types import expect_rank, integers, rank, shape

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
_running_log_sums = _scanning(Elementwise(None, Ufunc("logaddexp")), -inf)


@values("CumulativeLogsumexp")
def log_sums(x: Array, axis: Array, *, exclusive: bool, reverse: bool, result_dtypes: list[str]) -> Array:
    require_finite(x.max(initial=0))  # Minus infinity is the logarithm of 0, and does no harm.
    return _running_log_sums(x, axis, exclusive=exclusive, reverse=reverse, result_dtypes=result_dtypes)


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
    count = 2 ** integer_width(dtype.replace("qint", "i").replace("quint", "ui"))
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


_check_scalar_axis = operand_shapes("[]")


@rule("ArgMax ArgMin")
def arg_extreme(tensor: Tensor, dimension: Tensor) -> Shape:
    _check_scalar_axis(dimension)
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


@extremes("Sum")
def sum_extremes(tensor: Tensor, axes: Tensor) -> ElementRange | None:
    element = only_value(tensor)
    summed = None if element is UNKNOWN else all_known(axes.ints())
    if summed is None or tensor.shape is None:
        return None
    count = product([as_size(tensor.dim(axis)) for axis in {axis % len(tensor.shape) for axis in summed}])
    if tensor.dtype in FLOAT_DTYPES:
        from irtool.values.ratios import repeated_sum

        return uniform(repeated_sum(element, count, tensor.dtype))
    return uniform(stored(scalars.multiply(element, count), tensor.dtype))


@extremes("Cumsum")
def running_sum_extremes(tensor: Tensor, axis: Tensor, *, exclusive: bool) -> ElementRange | None:
    step = only_value(tensor)
    if not isinstance(step, int) or step < 0 or not isinstance(along := axis.scalar(), int):
        return None
    skipped = step if exclusive else 0
    return unless_wrapped(step - skipped, step * tensor.dim(along) - skipped, tensor.dtype)


@folder("Sum")
def fold_sum(op: ir.Operation) -> Folded:
    """Without `keep_dims`, a sum that keeps the rank is over no axis."""
    is_over_nothing = rank(op.operands[0]) is not None and not attribute(op, "keep_dims")
    return if_same_type(op, op.operands[0]) if is_over_nothing else None


@verifier("All Any")
@once_per_case
def verify_reduction(op: ir.Operation) -> None:
    count, axes = rank(op.operands[0]), op.operands[1]
    if (rank(axes) or 0) > 1:
        raise InvalidOpError(op, "dimensions can only be 0D or 1D tensor")
    if count is not None and shape(axes) is not None:
        for position, axis in enumerate(integers(axes) or ()):
            if not -count <= axis < count:
                raise InvalidOpError(op, f"{position}-th dimension should be in the range of [-{count}, {count})")


@verifier("Cumprod Cumsum CumulativeLogsumexp")
@once_per_case
def verify_scan(op: ir.Operation) -> None:
    expect_rank(op, op.operands[1], 0, "requires scalar axis operand")
    count, axes = rank(op.operands[0]), integers(op.operands[1])
    if count is not None and axes and not -count <= axes[0] < count:
        raise InvalidOpError(op, f"axis operand should be within range [{-count}, {count}); actual value: {axes[0]}")
