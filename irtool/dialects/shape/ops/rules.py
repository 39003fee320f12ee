"""The shapes of the `shape` dialect's results. A shape is a vector of its extents, and a size is a scalar."""

from functools import reduce

from irtool.dialects.stablehlo.definitions import prefixed
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Dims, Shape, Tensor, broadcast, is_true, merge, require


def extents(shape: Tensor) -> Shape:
    return shape.ints() if shape.rank == 1 else None


def broadcast_extents(*shapes: Tensor) -> Shape:
    return reduce(broadcast, map(extents, shapes))


def _vector_of(sizes: Shape) -> Dims:
    return (UNKNOWN if sizes is None else len(sizes),)


@rule(prefixed("shape", "add const_size dim div get_extent index_to_size mul num_elements rank size_to_index"))
def size(*operands: Tensor) -> Dims:
    return ()


@rule("shape.is_broadcastable shape.shape_eq")
def predicate(*shapes: Tensor) -> Dims:
    return ()


@rule("shape.shape_of")
def shape_of(operand: Tensor) -> Dims:
    return _vector_of(operand.shape)


@rule("shape.const_shape")
def const_shape(*, shape: Tensor) -> Shape:
    return shape.shape


@rule("shape.from_extents")
def from_extents(*sizes: Tensor) -> Dims:
    return (len(sizes),)


@rule(prefixed("shape", "any from_extent_tensor to_extent_tensor value_as_shape"))
def unchanged(first: Tensor, *others: Tensor) -> Dims:
    return _vector_of(extents(first))


@rule("shape.concat")
def concatenate(lhs: Tensor, rhs: Tensor) -> Dims:
    return (lhs.dim(0) + rhs.dim(0),)


@rule("shape.broadcast")
def broadcast_(*shapes: Tensor) -> Dims:
    """It does not fail on shapes that conflict: that is for a witness to say."""
    known = [extents(shape) for shape in shapes]
    return (UNKNOWN if None in known else max(len(sizes or ()) for sizes in known),)


@rule("shape.cstr_broadcastable")
def require_broadcastable(*shapes: Tensor) -> None:
    broadcast_extents(*shapes)


@rule("shape.cstr_eq")
def require_equal(*shapes: Tensor) -> None:
    merge(*map(extents, shapes))


@rule("shape.cstr_require")
def require_true(pred: Tensor, *, msg: str) -> None:
    require(is_true(pred.value[0] if pred.value else UNKNOWN), msg)


@rule("shape.assuming_all shape.const_witness")
def witness(*witnesses: Tensor) -> None:
    pass
