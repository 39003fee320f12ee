"""Stating the constraints of the specification. A message ends with the label of the one that failed."""

from collections.abc import Callable, Sequence
from functools import reduce

from irtool.dialects.stablehlo.attributes import Axes
from irtool.dialects.stablehlo.definitions import prefixed
from irtool.opdefs.parts import Function, rule, values
from irtool.shapes import (
    Claim,
    Dim,
    Dims,
    ShapeError,
    Tensor,
    at_most,
    brief,
    equal,
    format_shape,
    require,
    same,
    unknown_dims,
)


def hlo_rule(names: str) -> Callable[[Function], Function]:
    return rule(prefixed("stablehlo", names))


def hlo_values(names: str) -> Callable[[Function], Function]:
    return values(prefixed("stablehlo", names))


def violation(label: str, message: str) -> ShapeError:
    """An op that the specification leaves out has no labels."""
    return ShapeError(f"{message} (constraint {label})" if label else message)


def check(label: str, claim: Claim, message: str, *sizes: Dim) -> None:
    """Require `claim`. The sizes go in the place of each `{}` in the message."""
    if claim is False:
        raise violation(label, message.format(*map(brief, sizes)))
    require(claim, message)


def ranked(tensor: Tensor) -> Dims:
    if tensor.shape is None:
        raise ShapeError("Expected a ranked tensor")
    return tensor.shape


def of_rank(label: str, name: str, tensor: Tensor, rank: int) -> Dims:
    dims = ranked(tensor)
    if len(dims) != rank:
        raise violation(label, f"{name} must have rank {rank}, but has rank {len(dims)}")
    return dims


def same_size(label: str, what: str, a: Dim, b: Dim) -> Dim:
    if equal(a, b) is False:
        raise violation(label, f"{what} must be equal, but are {brief(a)} and {brief(b)}")
    return same(a, b)


def same_dims(label: str, what: str, a: Dims, b: Dims) -> Dims:
    if a == b:
        return a
    if len(a) != len(b) or any(equal(x, y) is False for x, y in zip(a, b, strict=True)):
        raise violation(label, f"{what} must have one shape, but have {format_shape(a)} and {format_shape(b)}")
    return tuple(map(same, a, b))


def one_shape(label: str, what: str, tensors: Sequence[Tensor]) -> Dims:
    return reduce(lambda a, b: same_dims(label, what, a, b), map(ranked, tensors))


def counted(label: str, name: str, items: Sequence[object], count: int) -> None:
    if len(items) != count:
        raise violation(label, f"{name} must have length {count}, but has length {len(items)}")


def in_range(label: str, name: str, axes: Axes, rank: int) -> None:
    for axis in axes:
        if not 0 <= axis < rank:
            raise violation(label, f"{name} names axis {axis}, which is out of range [0, {rank})")


def unique(label: str, name: str, axes: Axes) -> None:
    if len(set(axes)) < len(axes):
        raise violation(label, f"{name} must have no repeats, but got {list(axes)}")


def ascending(label: str, name: str, axes: Axes) -> None:
    if list(axes) != sorted(axes):
        raise violation(label, f"{name} must be sorted, but got {list(axes)}")


def at_least(label: str, name: str, numbers: Dims, least: int) -> None:
    for number in numbers:
        check(label, at_most(least, number), f"{name} must be at least {least}, but got {{}}", number)


def without(dims: Dims, axes: Sequence[int]) -> Dims:
    return tuple([size for axis, size in enumerate(dims) if axis not in axes])


def vector(label: str, name: str, operand: Tensor, length: int) -> Dims:
    """The elements of an operand that stands where the op's static twin has an attribute."""
    (size,) = of_rank(label, name, operand, 1)
    if equal(size, length) is False:
        raise violation(label, f"{name} must have length {length}, but has length {brief(size)}")
    same(size, length)
    return operand.ints() or unknown_dims(length)


def spelled_shape(label: str, name: str, operand: Tensor, result: Tensor) -> Dims:
    """The shape that an operand gives to a result. Unlike in TensorFlow, -1 is no size."""
    declared = ranked(result)
    sizes = vector(label, name, operand, len(declared))
    for size in sizes:
        if isinstance(size, int) and size < 0:
            raise ShapeError(f"{name} must hold no negative size, but holds {size}")
    return same_dims("", f"{name} and the result", sizes, declared)
