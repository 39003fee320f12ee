"""Elementwise ops, products, reductions and segments."""

from irtool.dialects.tf.ops import bins, comparisons, ranges, reductions, segments
from irtool.dialects.tf.ops.matmul import matrices_product
from irtool.dialects.tf.ops.operands import rank_only
from irtool.dialects.tf.ops.strict_operands import BROADCASTING_OPS
from irtool.opdefs.common_rules import merged, scalars, unchanged
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Handle,
    Shape,
    Tensor,
    all_known,
    broadcast_dims,
    concat,
    normalize_axis,
    subshape,
)
from irtool.shapes.lattice import join_all

from . import quirk
from .common import is_constant

# TensorFlow does not look at the second operand.
quirk("InvGrad")(unchanged)


def vague_broadcast(a: Shape, b: Shape) -> Shape:
    """TensorFlow does not see that an unknown size broadcast with 0 is 0."""
    if a is None or b is None:
        return None
    extra = len(a) - len(b)
    return tuple(map(_broadcast_size, (1,) * -extra + a, (1,) * extra + b))


def _broadcast_size(a: Dim, b: Dim) -> Dim:
    return UNKNOWN if {a, b} == {0, UNKNOWN} else broadcast_dims(a, b)


@quirk(BROADCASTING_OPS)
def broadcasting(x: Tensor, y: Tensor) -> Shape:
    """An unknown size broadcast with 0 stays unknown."""
    return vague_broadcast(x.shape, y.shape)


@quirk("Equal NotEqual")
def equality(x: Tensor, y: Tensor, *, incompatible_shape_error: bool) -> Shape:
    """It broadcasts like the others, unless shapes that do not fit give a scalar."""
    if incompatible_shape_error:
        return broadcasting(x, y)
    return comparisons.equality(x, y, incompatible_shape_error=False)


@quirk("BatchMatMulV2 BatchMatMulV3")
def broadcasting_matmul(x: Tensor, y: Tensor, *, adj_x: bool, adj_y: bool) -> Shape:
    """The batch sizes are broadcast like those of an elementwise op."""
    batch = vague_broadcast(subshape(x.shape, 0, -2), subshape(y.shape, 0, -2))
    return concat(batch, matrices_product(x, y, adj_x, adj_y))


@quirk("Select")
def select(condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    """A condition that is a vector adds nothing to the shape, nor does any to unranked choices."""
    result = comparisons.select(condition, then, otherwise)
    shape = merged(then, otherwise)
    return result._replace(shape=shape) if shape is None or condition.rank == 1 else result


@quirk("SelectV2")
def select_v2(condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    """The three operands are broadcast like those of an elementwise op."""
    shape = vague_broadcast(condition.shape, broadcasting(then, otherwise))
    return Tensor(shape, handle=join_all([then, otherwise]).handle)


@quirk("AddN")
def add_n(inputs: list[Tensor]) -> Tensor:
    """The subtypes of variants are merged into those of the last, if it has any."""
    held = zip(*[tensor.subtypes for tensor in inputs if tensor.subtypes and inputs[-1].subtypes], strict=True)
    subtypes = tuple(Tensor(merged(*parts), parts[0].dtype) for parts in held)
    return Tensor(merged(inputs), handle=Handle(subtypes) if subtypes else None)


@quirk("AccumulateNV2")
def accumulate_n(inputs: list[Tensor], *, shape: Shape) -> Shape:
    """The attribute decides, and the operands are not looked at."""
    return shape


@quirk(reductions.REDUCTION_OPS)
def reduction(tensor: Tensor, axes: Tensor, *, keep_dims: bool) -> Shape:
    """An axis may be named twice."""
    axes.at_most(1)
    listed = all_known(axes.ints()) if is_constant(axes) else None
    if tensor.shape is None or listed is None:
        return rank_only(tensor.shape) if keep_dims else None
    return reductions.without_axes(tensor.shape, {normalize_axis(a, len(tensor.shape)) for a in listed}, keep_dims)


@quirk("ArgMax ArgMin")
def arg_extreme(tensor: Tensor, dimension: Tensor) -> Shape:
    """A scalar or a vector gives a scalar, and an axis that is not constant gives only a rank."""
    dimension.dims(0)
    if tensor.rank in (0, 1):
        return ()
    return reductions.arg_extreme(tensor, dimension) if is_constant(dimension) else rank_only(tensor.shape, -1)


@quirk(segments.SORTED_OPS)
def sorted_segments(data: Tensor, segment_ids: Tensor) -> Shape:
    """The number of segments is never known, even for constant ids."""
    segment_ids.dims(1)
    return concat((UNKNOWN,), subshape(data.at_least(1), 1))


@quirk("SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum")
def sparse_segments(data: Tensor, indices: Tensor, segment_ids: Tensor) -> Shape:
    """The number of segments is never known, even for constant ids."""
    return segments.selected_rows(data, indices, segment_ids, UNKNOWN)


@quirk("DenseBincount")
def dense_bincount(values: Tensor, size: Tensor, weights: Tensor) -> Shape:
    """Without a constant size, only the rank is known."""
    shape = bins.dense_bincount(values, size, weights)
    return shape if is_constant(size) else rank_only(shape)


@quirk("ApproximateEqual")
def approximately_equal(x: Tensor, y: Tensor) -> Shape:
    """The operands are compared, but the shape is the first one's."""
    merged(x, y)
    return x.shape


@quirk("Range")
def range_(start: Tensor, limit: Tensor, delta: Tensor) -> Shape:
    """The length is known only if all three operands are constants."""
    scalars(start, limit, delta)
    return ranges.range_(start, limit, delta) if all(map(is_constant, (start, limit, delta))) else (UNKNOWN,)
