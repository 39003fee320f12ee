"""Shapes: a tuple of sizes, or None when the rank is unknown."""

from collections.abc import Iterable

from irtool.shapes.dims import brief, product
from irtool.shapes.errors import ShapeError
from irtool.shapes.polynomial import UNKNOWN, Dim
from irtool.shapes.requirements import broadcast_dims, same

Dims = tuple[Dim, ...]
Shape = Dims | None

MAX_RANK = 254
"""TensorFlow's own limit."""


def unknown_dims(rank: int) -> Dims:
    if not 0 <= rank <= MAX_RANK:
        raise ShapeError(f"Rank must be between 0 and {MAX_RANK}, but is {rank}")
    return (UNKNOWN,) * rank


def with_rank(shape: Shape, rank: int) -> Dims:
    if shape is None:
        return unknown_dims(rank)
    if len(shape) != rank:
        raise ShapeError(f"Shape must be rank {rank} but is rank {len(shape)}")
    return shape


def merge(*shapes: Shape) -> Shape:
    """The shape that all of these are, for an op that fails unless they are equal."""
    merged: Shape = None
    for shape in shapes:
        if merged is None:
            merged = shape
        elif shape is not None and shape != merged:
            if len(shape) != len(merged):
                raise ShapeError(f"Shapes must be equal rank, but are {len(merged)} and {len(shape)}")
            merged = tuple(map(same, merged, shape))
    return merged


def relax(a: Shape, b: Shape) -> Shape:
    """What is true of a tensor that has either shape."""
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple([x if x == y else UNKNOWN for x, y in zip(a, b, strict=True)])


def broadcast(a: Shape, b: Shape) -> Shape:
    if a is None or b is None:
        return None
    extra = len(a) - len(b)
    return tuple(map(broadcast_dims, (1,) * -extra + a, (1,) * extra + b))


def concat(*shapes: Shape) -> Shape:
    """The shapes end to end."""
    joined: Dims = ()
    for shape in shapes:
        if shape is None:
            return None
        joined += shape
    return joined


def subshape(shape: Shape, start: int | None, stop: int | None = None) -> Shape:
    return None if shape is None else shape[start:stop]


def normalize_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ShapeError(f"Axis {axis} is out of range [{-rank}, {rank})")
    return axis % rank


def replace_dim(dims: Dims, axis: int, *sizes: Dim) -> Dims:
    """`dims` with these sizes, or none, in place of the one at `axis`."""
    axis = normalize_axis(axis, len(dims))
    return (*dims[:axis], *sizes, *dims[axis + 1 :])


def element_count(shape: Shape) -> Dim:
    return UNKNOWN if shape is None else product(shape)


def all_known(dims: Iterable[Dim] | None) -> tuple[int, ...] | None:
    """The sizes as plain numbers, if they all are."""
    if dims is None:
        return None
    sizes = tuple(dims)
    numbers = tuple([size for size in sizes if isinstance(size, int)])
    return numbers if len(numbers) == len(sizes) else None


def format_shape(shape: Shape) -> str:
    """A shape as messages show it: `[10,?,5]`, or `?`."""
    return "?" if shape is None else f"[{','.join(map(brief, shape))}]"
