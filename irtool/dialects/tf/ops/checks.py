"""Stating what only a kernel checks. None of this changes a result's shape, and the compatible pass skips it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec

from irtool.opdefs.common_rules import Operand, fixed
from irtool.shapes import (
    UNKNOWN,
    Claim,
    Dim,
    Dims,
    Enforcer,
    Requirements,
    Shape,
    ShapeError,
    Tensor,
    any_of,
    at_most,
    below,
    data_decides,
    equals,
    format_shape,
    is_enforced,
    merge,
    require,
)
from irtool.shapes.requirements import require_to_avoid

Parameters = ParamSpec("Parameters")

_MISFIT = "The operands do not fit"


def _enforced(by: Enforcer, check: Callable[Parameters, object]) -> Callable[Parameters, None]:
    @wraps(check)
    def if_enforced(*operands: Parameters.args, **attributes: Parameters.kwargs) -> None:
        if is_enforced(by):
            check(*operands, **attributes)

    return if_enforced


def kernel_only(check: Callable[Parameters, object]) -> Callable[Parameters, None]:
    """Decorates a function of checks that only kernels make, so that it is skipped where they are not wanted."""
    return _enforced(Enforcer.KERNELS, check)


def cpu_kernel_only(check: Callable[Parameters, object]) -> Callable[Parameters, None]:
    """As `kernel_only`, for a check of an operand's elements. XLA makes none: it clamps an index, or ignores it."""
    return _enforced(Enforcer.CPU_KERNEL, check)


def operand_shapes(pattern: str) -> Callable[..., None]:
    """The check that operands fit a pattern such as `[n,4] [n]`. See `fixed`."""
    return kernel_only(fixed(f"{pattern} ->"))


def checked(shapes: Callable[..., Any], check: Callable[..., None]) -> Callable[..., Any]:
    """The rule `shapes`, which takes no attributes, followed by a `check` of the same operands."""

    def with_check(*operands: Operand) -> Any:
        results = shapes(*operands)
        check(*operands)
        return results

    return with_check


def is_empty(*shapes: Shape) -> Claim:
    """The claim that a tensor of one of these shapes has no elements."""
    return any_of(*[equals(size, 0) for shape in shapes for size in ((UNKNOWN,) if shape is None else shape)])


@contextmanager
def unless_empty(*shapes: Shape) -> Iterator[None]:
    """What is required within is waived if one of these shapes is empty, as in a kernel that returns early."""
    try:
        with Requirements() as stated:
            yield
    except ShapeError as error:
        require_to_avoid(is_empty(*shapes), error)
        return
    for condition in stated.necessary():
        require(any_of(is_empty(*shapes), condition), _MISFIT)
    if stated.data_decides:
        data_decides()


@cpu_kernel_only
def require_indices(indices: Tensor, size: Dim, *emptiable: Shape, what: str = "Index") -> None:
    """Require each index to be inside an axis of this size, unless one of the shapes, or else `indices`, is empty."""
    least, greatest = indices.extremes()
    if greatest is UNKNOWN and least is UNKNOWN:
        data_decides()
        return
    with unless_empty(*emptiable or [indices.shape]):
        require(below(greatest, size), what + " {} is not in [0, {})", greatest, size)
        require(at_most(0, least), what + " {} is not in [0, {})", least, size)


@cpu_kernel_only
def require_lengths(lengths: Tensor, steps: Dim) -> None:
    """Require that no sequence is said to be longer than the axis that holds it."""
    _, longest = lengths.extremes()
    with unless_empty(lengths.shape):
        require(at_most(longest, steps), "A sequence length of {} is more than the {} steps", longest, steps)


@kernel_only
def require_positive(sizes: Shape, what: str) -> None:
    for size in sizes or ():
        require(at_most(1, size), what + " must be positive, but one is {}", size)


@kernel_only
def require_axes(axes: Tensor, tensor: Tensor) -> None:
    """Require that `tensor` has each of these axes."""
    for axis in axes.ints() or ():
        if isinstance(axis, int):
            tensor.dim(axis)


@kernel_only
def require_stretchable(shape: Shape, target: Shape) -> None:
    """Require that `shape` broadcasts to `target`, which stays as it is."""
    if shape is None or target is None:
        return
    Tensor(shape).at_most(len(target))
    for size, wanted in zip(reversed(shape), reversed(target), strict=False):
        if size not in (1, wanted):
            fits = any_of(equals(size, 1), equals(size, wanted))
            require(fits, "Unable to broadcast a size of {} to {}", size, wanted)


def match_shape(actual: Shape, expected: Shape, what: str) -> None:
    """`merge`, with a message that says which operand is meant."""
    try:
        merge(expected, actual)
    except ShapeError as error:
        detail = f"{what} must have shape {format_shape(expected)}, but has {format_shape(actual)}"
        raise ShapeError(f"{error} ({detail})") from None


def match_gradient(gradient: Tensor, forward: Callable[..., Shape], *operands: Any, **attributes: Any) -> None:
    """Require that `gradient` has the shape of what the `forward` rule gives."""
    with Requirements() as stated:
        match_shape(gradient.shape, forward(*operands, **attributes), "The gradient")
    # An empty forward result does not make this op's result empty, so claims of that kind are not passed on.
    for condition in stated.necessary():
        require(condition, _MISFIT)


check_shape = kernel_only(match_shape)
check_gradient = kernel_only(match_gradient)


@kernel_only
def check_among(size: Dim, choices: Dims, what: str) -> None:
    fits = any_of(*[equals(size, choice) for choice in choices])
    require(fits, what + " must be " + " or ".join("{}" for _ in choices) + ", but is {}", *choices, size)


@kernel_only
def check_weights(weights: Tensor, values: Tensor) -> None:
    """Empty weights stand for ones."""
    with unless_empty(weights.shape):
        match_shape(weights.shape, values.shape, "The weights")
