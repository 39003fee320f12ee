"""Ops that slice, gather, scatter and search."""

from functools import wraps

from irtool.dialects.tf.ops import diagonals, scattering, searching, slicing
from irtool.dialects.tf.ops.operands import dims_for, known_axis, rank_only
from irtool.dialects.tf.ops.partitions import after_prefix
from irtool.opdefs.common_rules import fixed, unchanged, unknown
from irtool.shapes import UNKNOWN, Dim, Shape, Tensor, concat, element_count, less, merge, require, same, subshape

from . import quirk
from .common import is_constant, is_static, needing_constants, needing_ranks

_MAIN_DIAGONAL = Tensor((), "i32", (0,))

# TensorFlow infers nothing for these deprecated ops.
quirk("BatchMatrixBandPart BatchMatrixDiag BatchMatrixDiagPart BatchMatrixSetDiag")(unknown)
# TensorFlow does not look at the indices or the updates.
quirk("InplaceAdd InplaceSub InplaceUpdate")(unchanged)
# TensorFlow never knows the length.
quirk("ListDiff")(fixed("[?] [?] -> [?]"))
# TensorFlow takes the shape of the values alone, if they are ranked.
quirk("LowerBound UpperBound")(needing_ranks(fixed("[?,?] [b,n] -> [b,n]"), 1))
# TensorFlow needs both dense shapes as constants, even for the rank.
quirk("EditDistance")(needing_constants(searching.edit_distance, 2, 5))


@quirk("Slice RiscSlice")
def slice_(tensor: Tensor, begin: Tensor, size: Tensor) -> Shape:
    """The slice need not fit, and -1 takes the rest only when every size is known."""
    shape = dims_for(tensor, same(*begin.dims(1), *size.dims(1)))
    starts, sizes = begin.as_shape(), size.as_shape()
    if shape is None or sizes is None or not is_constant(size):
        return rank_only(shape) if sizes is None else sizes
    return tuple(
        whole - start if length is UNKNOWN else length
        for whole, start, length in zip(shape, starts or (UNKNOWN,) * len(shape), sizes, strict=True)
    )


@quirk("StridedSlice")
@wraps(slicing.strided_slice)
def strided_slice(tensor: Tensor, begin: Tensor, end: Tensor, strides: Tensor, **masks: int) -> Tensor | None:
    """It takes constant strides, and uses neither of `begin` and `end` without the other."""
    if not is_constant(strides):
        return None
    if not (is_constant(begin) and is_constant(end)):
        begin, end = Tensor(begin.shape), Tensor(end.shape)
    return slicing.strided_slice(tensor, begin, end, strides, **masks)


@quirk("GatherV2")
def gather_along(params: Tensor, indices: Tensor, axis: Tensor, *, batch_dims: int) -> Shape:
    """The batch sizes are not compared."""
    shape, picked = params.at_least(1), indices.shape
    axis.dims(0)
    if shape is None or picked is None:
        return None
    if not is_constant(axis):
        return rank_only(shape, len(picked) - 1 - batch_dims) if batch_dims >= 0 else None
    along = known_axis(axis, len(shape)) or 0
    indices.at_least(abs(batch_dims))
    return shape[:along] + picked[batch_dims:] + shape[along + 1 :]


@quirk("ScatterNd")
def scatter_nd(indices: Tensor, updates: Tensor, shape: Tensor) -> Shape:
    """The updates must have an axis, and add nothing to the shape."""
    updates.at_least(1)
    return _scattered(shape.as_shape(), indices, updates)


@quirk(scattering.TENSOR_SCATTER_OPS, "ScatterNdNonAliasingAdd")
def scatter_into(tensor: Tensor, indices: Tensor, updates: Tensor) -> Shape:
    """The tensor must have an axis, and the updates add nothing to its shape."""
    return _scattered(tensor.at_least(1), indices, updates)


def _scattered(shape: Shape, indices: Tensor, updates: Tensor) -> Shape:
    """Scalar updates are not checked, and the indices may be deeper than the tensor."""
    indices.at_least(1)
    given = any(less(0, element_count(operand.shape)) for operand in (indices, updates))
    require(not given or element_count(shape) != 0, "Updates specified for an empty tensor")
    if indices.shape and updates.shape and isinstance(depth := indices.dim(-1), int):
        outer = len(indices.shape) - 1
        merge(indices.shape[:outer], updates.shape[:outer])
        merge(subshape(shape, depth), updates.shape[outer:])
    return shape


@quirk("DynamicPartition")
def dynamic_partition(data: Tensor, partitions: Tensor) -> Shape:
    """The number of rows is never known."""
    return concat((UNKNOWN,), after_prefix(data, partitions))


@quirk("Where")
def where(condition: Tensor) -> Shape:
    """The number of rows is never known, even for an empty condition."""
    return UNKNOWN, UNKNOWN if condition.rank is None else condition.rank


@quirk("Unique")
def unique(x: Tensor) -> list[Shape]:
    """The number of distinct elements is never known."""
    x.dims(1)
    return [(UNKNOWN,), x.shape]


@quirk("UniqueWithCounts")
def unique_with_counts(x: Tensor) -> list[Shape]:
    """The input need not be a vector, and the number of distinct elements is never known."""
    return [(UNKNOWN,), x.shape, (UNKNOWN,)]


@quirk("UniqueV2 UniqueWithCountsV2")
def unique_along(x: Tensor, axis: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    """The values keep only their rank, and the indices have a length only for a constant axis."""
    count: Dim = UNKNOWN
    if x.shape is not None and is_constant(axis):
        count = x.dims(1)[0] if axis.dims(1) == (0,) else x.shape[known_axis(axis, len(x.shape)) or 0]
    shapes: list[Shape] = [rank_only(x.shape), (count,), (UNKNOWN,)]
    return shapes[: len(result_dtypes)]


@quirk("UnravelIndex")
def unravel_index(indices: Tensor, dims: Tensor) -> Shape:
    """Unranked indices give an unranked result."""
    if indices.shape is None:
        return None
    return concat(dims.dims(1), (element_count(indices.shape),) if indices.shape else ())


@quirk("MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3")
def set_diagonals(matrices: Tensor, diagonal: Tensor, k: Tensor = _MAIN_DIAGONAL) -> Shape:
    """Only the batch sizes of the diagonals are looked at, and only when the matrices have an unknown size."""
    shape, band = matrices.at_least(2), diagonals.band_of(k)
    if diagonal.at_least(1) is None or (shape is None and band is None):
        return shape
    stacked = band is not None and band[0] < band[1]
    if shape is not None and band is not None:
        diagonal.dims(len(shape) - 1 + stacked)
    batch = subshape(diagonal.shape, 0, -1 - stacked)
    return shape if is_static(matrices) else merge(shape, concat(batch, (UNKNOWN, UNKNOWN)))
