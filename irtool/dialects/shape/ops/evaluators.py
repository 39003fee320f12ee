"""The values of the `shape` dialect's results."""

from irtool.dialects.shape.ops.rules import broadcast_extents, extents
from irtool.dialects.stablehlo.definitions import prefixed
from irtool.dialects.tensor.ops.evaluators import dim
from irtool.dialects.tf.ops import old_evaluators_sources as sources
from irtool.dialects.tf.ops.old_evaluators_elementwise import mapping
from irtool.opdefs.parts import partial_values
from irtool.shapes import Requirements, Shape, Tensor, concat, element_count
from irtool.values import scalars

partial_values("shape.shape_of")(sources.shape)
partial_values("shape.dim")(dim)
partial_values("shape.add")(mapping(scalars.add))
partial_values("shape.mul")(mapping(scalars.multiply))
partial_values("shape.div")(mapping(scalars.floor_divide))
partial_values(prefixed("shape", "from_extent_tensor index_to_size size_to_index to_extent_tensor value_as_shape"))(
    sources.same_elements
)


@partial_values("shape.const_shape")
def const_shape(*, shape: Tensor) -> Shape:
    return shape.ints()


@partial_values("shape.const_size")
def const_size(*, value: int) -> Shape:
    return (value,)


@partial_values("shape.from_extents")
def from_extents(*sizes: Tensor) -> Shape:
    return tuple(size.scalar() for size in sizes)


@partial_values("shape.concat")
def concatenate(lhs: Tensor, rhs: Tensor) -> Shape:
    return concat(extents(lhs), extents(rhs))


@partial_values("shape.broadcast")
def broadcast(*shapes: Tensor) -> Shape:
    with Requirements():  # They are a witness's to state.
        return broadcast_extents(*shapes)


@partial_values("shape.num_elements")
def num_elements(shape: Tensor) -> Shape:
    return (element_count(extents(shape)),)


@partial_values("shape.rank")
def rank(shape: Tensor) -> Shape:
    return (shape.dim(0),)


@partial_values("shape.get_extent")
def get_extent(shape: Tensor, axis: Tensor) -> Shape:
    sizes, index = extents(shape) or (), axis.scalar()
    return (sizes[index],) if isinstance(index, int) and 0 <= index < len(sizes) else None
