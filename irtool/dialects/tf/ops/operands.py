"""Reading the operands that steer an array op: axes, sizes and paddings."""

from collections.abc import Sequence
from functools import reduce

from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Expr,
    Shape,
    Tensor,
    as_size,
    at_most,
    concat,
    normalize_axis,
    relax,
    require,
    require_to_run,
    same,
    subshape,
    unknown_dims,
)


def known_axis(axis: Tensor, rank: int) -> int | None:
    """The axis that a one-element operand names, counted from the front."""
    value = axis.scalar()
    if isinstance(value, int):
        return normalize_axis(value, rank)
    require(rank > 0, "Shape must be at least rank 1 but is rank 0")
    return 0 if rank == 1 else None


def distinct_axes(axes: Tensor, rank: int) -> set[int]:
    """Those of the axes that are known, counted from the front, for an op that fails when one is named twice."""
    named = [normalize_axis(axis, rank) for axis in axes.ints() or () if isinstance(axis, int)]
    require(len({*named}) == len(named), "Axes contains duplicate dimension")
    return {*named}


def checked_size(value: Dim, what: str) -> Dim:
    """`value` as a size, for an op that fails when it is negative."""
    require(at_most(0, value), what + " must be non-negative, but is {}", value)
    return as_size(value)


def spelled_sizes(vector: Tensor) -> Shape:
    """The shape that a vector spells, for an op that gives -1 no meaning, so that any expression in it is a size."""
    if vector.rank == 0:  # Kernels take a scalar for a vector of one.
        return (checked_size(vector.scalar(), "A size"),)
    shape = vector.as_shape()
    if shape is None or UNKNOWN not in shape:
        return shape
    elements = vector.ints() or shape
    for element in elements:
        require_to_run(at_most(0, element), "A size must be non-negative, but is {}", element)
    return tuple(as_size(new) if isinstance(new, Expr) else old for old, new in zip(shape, elements, strict=True))


def dims_for(tensor: Tensor, count: Dim) -> Shape:
    """The shape of `tensor`, whose rank must be `count`."""
    return tensor.dims(count) if isinstance(count, int) else tensor.shape


def pairs(matrix: Tensor, count: int, what: str) -> list[tuple[Dim, Dim]]:
    """The rows of a `count` by 2 matrix of paddings or crops."""
    rows, columns = matrix.dims(2)
    same(rows, count)
    same(columns, 2)
    values = [checked_size(value, what) for value in matrix.ints() or (UNKNOWN,) * (2 * count)]
    return list(zip(values[::2], values[1::2], strict=True))


def rank_only(shape: Shape, added: int = 0) -> Shape:
    return None if shape is None else unknown_dims(len(shape) + added)


def any_rows(tensor: Tensor, *others: object) -> Shape:
    return concat((UNKNOWN,), subshape(tensor.at_least(1), 1))


def either(shapes: Sequence[Dims]) -> Shape:
    """What is true of a tensor that has one of these shapes."""
    first: Shape = shapes[0]
    return reduce(relax, shapes[1:], first)


def insert_dim(dims: Dims, axis: int, size: Dim) -> Dims:
    """`dims` with one more size, which is at `axis` of the result."""
    axis = normalize_axis(axis, len(dims) + 1)
    return (*dims[:axis], size, *dims[axis:])


def scalar_size(count: Tensor, what: str) -> Dim:
    count.dims(0)
    return checked_size(count.scalar(), what)
