"""Reshape, whose `-1` is solved as the kernel solves it, empty tensors included."""

from collections.abc import Sequence

from irtool.dialects.tf.ops.checks import is_empty, kernel_only
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Expr,
    Shape,
    ShapeError,
    Tensor,
    any_of,
    as_size,
    divide_evenly,
    divisible,
    element_count,
    equals,
    format_shape,
    less_equal,
    maximum,
    plain,
    product,
    replace_dim,
    require,
    require_to_run,
    same,
)


@rule("Reshape")
def reshape(tensor: Tensor, shape: Tensor, *, declared: Sequence[Tensor] = ()) -> Shape:
    result = _reshaped(tensor, shape)
    if declared and declared[0].shape is not None and (result is None or UNKNOWN in result):
        _require_declared(element_count(tensor.shape), declared[0].shape)
    return result


@kernel_only
def _require_declared(count: Dim, declared: Dims) -> None:
    """The result's type may say what the shape operand leaves open."""
    stated = product(size for size in declared if size is not UNKNOWN)
    fits = divisible(count, stated) if UNKNOWN in declared else equals(count, stated)
    require(fits, "Cannot reshape {} elements to the declared " + format_shape(declared), count)


def _reshaped(tensor: Tensor, shape: Tensor) -> Shape:
    target = shape.as_shape() if shape.rank != 0 else (UNKNOWN,)
    spelled = shape.ints()
    if target is None or spelled is None:
        return None
    require(spelled.count(-1) <= 1, "Only one size of a reshape may be -1")
    if -1 in spelled:  # Only one size may be -1, so an expression beside it is a true size.
        target = tuple(UNKNOWN if size == -1 else as_size(size) for size in spelled)
    if tensor.shape is None or target.count(UNKNOWN) > 1:
        return target
    if UNKNOWN not in target:
        have, want = element_count(tensor.shape), element_count(target)
        if isinstance(have, int) and isinstance(want, int) and have != want:
            raise ShapeError(f"Cannot reshape a tensor with {have} elements to a shape with {want} elements")
        if isinstance(want, int) and have != 0:
            divide_evenly(want, product(size for size in tensor.shape if isinstance(size, int)))
        same(have, want)
        return target
    axis = target.index(UNKNOWN)
    others = replace_dim(target, axis)
    if spelled[axis] != -1 and not less_equal(1, product(others)):
        return target  # If another size may be 0, the count says nothing of this one.
    return replace_dim(target, axis, _missing_size(tensor.shape, others))


def _missing_size(sizes: Dims, others: Dims) -> Dim:
    """When one of the `others` is zero, the kernel divides the products of the sizes that are not."""
    if less_equal(1, product(others)):
        return divide_evenly(product(sizes), plain(product(others)))
    kept, divisors = _cancel(sizes, others)
    if (divides := divisible(product(kept), product(divisors))) is not True:
        message = "Cannot reshape {} elements to a multiple of {}"
        require_to_run(any_of(is_empty(others), divides), message, product(sizes), product(others))
    # A size of 0 must count as 1 only when one of the others is 0. This is 1 then, and at most 0 otherwise.
    one_if_empty = 1 - product([other for other in others if not less_equal(1, other)])
    dividend = product([size if less_equal(1, size) else maximum(as_size(size), one_if_empty) for size in kept])
    return dividend // product([maximum(divisor, 1) for divisor in divisors])


def _cancel(sizes: Dims, others: Dims) -> tuple[list[Dim], list[Dim]]:
    """Both lists without the symbolic sizes that they share."""
    kept, divisors = list(sizes), []
    for other in map(plain, others):
        if isinstance(other, Expr) and other in kept:
            kept.remove(other)
        else:
            divisors.append(other)
    return kept, divisors
