"""Computing with shapes and sizes. A shape is a vector of its extents, and a size is a scalar."""

from collections.abc import Callable
from functools import reduce

from irtool.opdefs.common_rules import scalar
from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Dim, Dims, Requirements, Shape, Tensor, broadcast, element_count
from irtool.values import Array, Elementwise, Form, fail_unless, scalars
from irtool.values.elementwise import ADD, MULTIPLY
from irtool.values.moving import same_elements, shape_vector, size_along, sizes_in
from irtool.verifier.types import broadcast_sizes


def extents(shape: Tensor) -> Shape:
    return shape.ints() if shape.rank == 1 else None


def broadcast_extents(*shapes: Tensor) -> Shape:
    return reduce(broadcast, map(extents, shapes))


def _vector_of(sizes: Shape) -> Dims:
    return (UNKNOWN if sizes is None else len(sizes),)


def _vector(sizes: Shape, xp: Form) -> Array:
    return None if sizes is None else xp.constant(sizes, (len(sizes),), "index")


def _size(size: Dim, xp: Form) -> Array:
    return xp.constant([size], (), "index")


rule("""
    shape.add shape.const_size shape.dim shape.div shape.get_extent shape.index_to_size shape.mul shape.num_elements
    shape.rank shape.size_to_index
""")(scalar)
values("shape.index_to_size shape.size_to_index")(same_elements)
values("shape.dim")(size_along)


@values("shape.const_size")
def const_size(*, value: int, xp: Form) -> Array:
    return _size(value, xp)


def _arithmetic(function: Elementwise) -> Callable[..., Array]:
    return lambda lhs, rhs, *, xp: xp.map(function, lhs, rhs)


def _quotient(lhs: Array, rhs: Array) -> Array:
    fail_unless(rhs.all(), "Division by zero")
    return lhs // rhs


values("shape.add")(_arithmetic(ADD))
values("shape.mul")(_arithmetic(MULTIPLY))
values("shape.div")(_arithmetic(Elementwise(scalars.floor_divide, _quotient)))


@values("shape.num_elements")
def num_elements(shape: Array, *, xp: Form) -> Array:
    return _size(element_count(xp.dims(shape)), xp)


@values("shape.rank")
def rank(shape: Array, *, xp: Form) -> Array:
    return _size(sizes_in(shape)[0], xp)


@values("shape.get_extent")
def get_extent(shape: Array, axis: Array, *, xp: Form) -> Array:
    return xp.take(shape, axis, 0)


@rule("shape.shape_of")
def shape_of(operand: Tensor) -> Dims:
    return _vector_of(operand.shape)


@values("shape.shape_of")
def shape_values(x: Array, *, xp: Form) -> Array:
    return shape_vector(x, "index", xp)


@rule("shape.const_shape")
def const_shape(*, shape: Tensor) -> Shape:
    return shape.shape


@values("shape.const_shape")
def const_shape_values(*, shape: Tensor, xp: Form) -> Array:
    return _vector(shape.ints(), xp)


@rule("shape.from_extents")
def from_extents(*sizes: Tensor) -> Dims:
    return (len(sizes),)


@values("shape.from_extents")
def from_extents_values(*sizes: Array, xp: Form) -> Array:
    return _vector(tuple([xp.dims(xp.reshape(size, ()))[0] for size in sizes]), xp)


@rule("shape.any shape.from_extent_tensor shape.to_extent_tensor shape.value_as_shape")
def unchanged(first: Tensor, *others: Tensor) -> Dims:
    return _vector_of(extents(first))


values("shape.from_extent_tensor shape.to_extent_tensor shape.value_as_shape")(same_elements)


@values("shape.any")
def any_shape(first: Array, *others: Array) -> Array:
    return first


@rule("shape.concat")
def concatenate(lhs: Tensor, rhs: Tensor) -> Dims:
    return (lhs.dim(0) + rhs.dim(0),)


@values("shape.concat")
def concatenate_values(lhs: Array, rhs: Array, *, xp: Form) -> Array:
    return xp.concatenate([lhs, rhs], 0)


@rule("shape.broadcast")
def broadcast_(*shapes: Tensor) -> Dims:
    """It does not fail on shapes that conflict: that is for a witness to say."""
    known = [extents(shape) for shape in shapes]
    return (UNKNOWN if None in known else max(len(sizes or ()) for sizes in known),)


@values("shape.broadcast")
def broadcast_values(*shapes: Array, xp: Form) -> Array:
    with Requirements():  # Only a witness op states these requirements.
        return _vector(reduce(broadcast, list[Shape](map(xp.dims, shapes))), xp)


rule("shape.is_broadcastable shape.shape_eq")(scalar)


@values("shape.is_broadcastable")
def is_broadcastable(*shapes: Array) -> bool:
    return broadcast_sizes(*[tuple(shape.tolist()) for shape in shapes]) is not None


@values("shape.shape_eq")
def are_equal(*shapes: Array) -> bool:
    return len({tuple(shape.tolist()) for shape in shapes}) <= 1
