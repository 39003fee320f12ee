"""The values of the `shape` dialect's results."""

from irtool.dialects.shape.rules import broadcast_extents, extents
from irtool.dialects.stablehlo.definitions import prefixed
from irtool.dialects.tensor.evaluators import dim
from irtool.dialects.tf.evaluators import scalars, sources
from irtool.dialects.tf.evaluators.elementwise import mapping
from irtool.opdefs.parts import evaluator
from irtool.shapes import Requirements, Shape, Tensor, concat, element_count

evaluator("shape.shape_of")(sources.shape)
evaluator("shape.dim")(dim)
evaluator("shape.add")(mapping(scalars.add))
evaluator("shape.mul")(mapping(scalars.multiply))
evaluator("shape.div")(mapping(scalars.floor_divide))
evaluator(prefixed("shape", "from_extent_tensor index_to_size size_to_index to_extent_tensor value_as_shape"))(
    sources.same_elements
)


@evaluator("shape.const_shape")
def const_shape(*, shape: Tensor) -> Shape:
    return shape.ints()


@evaluator("shape.const_size")
def const_size(*, value: int) -> Shape:
    return (value,)


@evaluator("shape.from_extents")
def from_extents(*sizes: Tensor) -> Shape:
    return tuple(size.scalar() for size in sizes)


@evaluator("shape.concat")
def concatenate(lhs: Tensor, rhs: Tensor) -> Shape:
    return concat(extents(lhs), extents(rhs))


@evaluator("shape.broadcast")
def broadcast(*shapes: Tensor) -> Shape:
    with Requirements():  # They are a witness's to state.
        return broadcast_extents(*shapes)


@evaluator("shape.num_elements")
def num_elements(shape: Tensor) -> Shape:
    return (element_count(extents(shape)),)


@evaluator("shape.rank")
def rank(shape: Tensor) -> Shape:
    return (shape.dim(0),)


@evaluator("shape.get_extent")
def get_extent(shape: Tensor, axis: Tensor) -> Shape:
    sizes, index = extents(shape) or (), axis.scalar()
    return (sizes[index],) if isinstance(index, int) and 0 <= index < len(sizes) else None
