"""Computations over the primitives that several families and dialects share."""

from collections.abc import Sequence
from functools import partial, reduce
from math import prod

from irtool.shapes import Dims, Tensor, as_size
from irtool.values import Array, Elementwise, Form
from irtool.values.elementwise import AND, GREATER_EQUAL, LESS, MAXIMUM, MINIMUM
from irtool.values.form import Sizes
from irtool.values.indexing import NotTrackedError
from irtool.values.lazy import np


def shape_vector(x: Array, dtype: str, xp: Form) -> Array:
    """The sizes of a tensor of any size, whose elements need not be known."""
    sizes = sizes_in(x)
    return xp.constant(sizes, (len(sizes),), dtype)


def sizes_in(x: Array) -> Dims:
    """The shape, in which the small form may have sizes that are symbolic or unknown."""
    if x.shape is None:
        raise NotTrackedError
    return tuple(map(as_size, x.shape))


def size_along(x: Array, axis: Array, *, xp: Form) -> Array:
    return xp.take(shape_vector(x, "index", xp), axis, 0)


def same_elements(x: Array, *others: object, xp: Form) -> Array:
    """The values of an op that passes its first operand on."""
    return x


def reshaped(x: Array, *others: object, results: list[Tensor], xp: Form) -> Array:
    """The values of an op that gives its first operand another shape."""
    return xp.reshape(x, xp.sizes(results[0]))


def flat(x: Array, xp: Form) -> Array:
    return xp.reshape(x, (prod(xp.sizes(x)),))


def rows_of(x: Array, leading: int, xp: Form) -> Array:
    """`x` with so many leading axes merged into one."""
    sizes = xp.sizes(x)
    return xp.reshape(x, (prod(sizes[:leading]), *sizes[leading:]))


def places_where(flags: Array, xp: Form) -> Array:
    """The flat index of each flag that is set."""
    return flat(xp.nonzero(flat(flags, xp)), xp)


def places_along(sizes: Sizes, axis: int, xp: Form) -> Array:
    """The indices of one axis, shaped to broadcast against a tensor of this rank."""
    return xp.reshape(xp.iota(sizes[axis], "i64"), (sizes[axis], *[1] * (len(sizes) - axis - 1)))


def with_number(function: Elementwise, integers: Array, number: int, xp: Form) -> Array:
    """It computes in 64 bits, since the number may not fit the type of the integers."""
    return xp.map(function, xp.convert(integers, "i64"), xp.constant([number], (), "i64"))


def are_inside(coordinates: Sequence[Array], sizes: Sizes, xp: Form) -> Array:
    """Whether each place lies in a tensor of these sizes."""
    tests = [
        with_number(compare, indices, bound, xp)
        for indices, size in zip(coordinates, sizes, strict=False)
        for compare, bound in ((GREATER_EQUAL, 0), (LESS, size))
    ]
    return reduce(partial(xp.map, AND), tests)


def clamped(indices: Array, size: int, xp: Form) -> Array:
    return with_number(MAXIMUM, with_number(MINIMUM, indices, size - 1, xp), 0, xp)


def turns(places: Array) -> list[Array]:
    """The positions of the first update of each place, then those of the second, and so on."""
    order = places.argsort(kind="stable")
    earlier = np.arange(len(places)) - np.searchsorted(places[order], places[order])
    return np.split(order[earlier.argsort(kind="stable")], np.bincount(earlier).cumsum()[:-1])
