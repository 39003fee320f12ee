"""Reductions over segments of rows, and counts into bins."""

from irtool.dialects.tf.ops.checks import (
    check_among,
    check_weights,
    cpu_kernel_only,
    require_indices,
    unless_empty,
)
from irtool.dialects.tf.ops.gathering import after_prefix, rows_for
from irtool.dialects.tf.ops.operands import checked_size
from irtool.opdefs.common_rules import scalars
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Dim, Shape, Tensor, below, concat, element_count, require, same, subshape

SORTED_OPS = "SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum"


@rule(SORTED_OPS)
def sorted_segments(data: Tensor, segment_ids: Tensor) -> Shape:
    ids = Tensor(segment_ids.dims(1))
    return concat((rows_for([segment_ids]),), after_prefix(data, ids))


@rule("""
    SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2
    UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum
""")
def counted_segments(data: Tensor, segment_ids: Tensor, num_segments: Tensor) -> Shape:
    count = _count(num_segments, "num_segments")
    _require_segment_ids(data, segment_ids, count)
    return concat((count,), after_prefix(data, segment_ids))


@cpu_kernel_only
def _require_segment_ids(data: Tensor, segment_ids: Tensor, count: Dim) -> None:
    """A negative id drops its row."""
    _, greatest = segment_ids.extremes()
    with unless_empty(data.shape):
        require(below(greatest, count), "Segment id {} is not in [0, {})", greatest, count)


@rule("SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum")
def sparse_segments(data: Tensor, indices: Tensor, segment_ids: Tensor) -> Shape:
    result = selected_rows(data, indices, segment_ids, rows_for([segment_ids]))
    require_indices(indices, data.dim(0), indices.shape, result)
    return result


@rule("SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments SparseSegmentSumWithNumSegments")
def counted_sparse_segments(data: Tensor, indices: Tensor, segment_ids: Tensor, rows: Tensor) -> Shape:
    count = _count(rows, "The number of rows")
    result = selected_rows(data, indices, segment_ids, count)
    require_indices(indices, data.dim(0), indices.shape, result)
    _require_segment_ids(Tensor(concat(indices.shape, result)), segment_ids, count)
    return result


@rule("SparseSegmentMeanGrad SparseSegmentSqrtNGrad SparseSegmentSumGrad")
def sparse_segments_grad(grad: Tensor, indices: Tensor, segment_ids: Tensor, rows: Tensor) -> Shape:
    count = _count(rows, "The number of rows")
    result = selected_rows(grad, indices, segment_ids, count)
    _require_gradient_rows(grad, indices, segment_ids, count)
    return result


def _require_gradient_rows(grad: Tensor, indices: Tensor, segment_ids: Tensor, rows: Dim) -> None:
    require_indices(indices, rows, indices.shape, (rows,))
    require_indices(segment_ids, grad.dim(0), indices.shape, (rows,), what="Segment id")


@rule("SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2 SparseSegmentSumGradV2")
def sparse_segments_sparse_grad(grad: Tensor, indices: Tensor, segment_ids: Tensor, rows: Tensor) -> list[Shape]:
    scalars(rows)
    result = selected_rows(grad, indices, segment_ids, UNKNOWN)
    _require_gradient_rows(grad, indices, segment_ids, rows.scalar())
    return [result, (UNKNOWN,)]


def selected_rows(data: Tensor, indices: Tensor, segment_ids: Tensor, rows: Dim) -> Shape:
    same(*indices.dims(1), *segment_ids.dims(1))
    return concat((rows,), subshape(data.at_least(1), 1))


def _count(count: Tensor, what: str) -> Dim:
    scalars(count)
    return checked_size(count.scalar(), what)


@rule("Bincount")
def bincount(values: Tensor, size: Tensor, weights: Tensor) -> Shape:
    check_among(element_count(weights.shape), (0, element_count(values.shape)), "The number of weights")
    return (_count(size, "size"),)


@rule("DenseBincount")
def dense_bincount(values: Tensor, size: Tensor, weights: Tensor) -> Shape:
    check_weights(weights, values)
    return concat(subshape(values.at_most(2), 0, -1), (_count(size, "size"),))


@rule("HistogramFixedWidth")
def histogram(values: Tensor, value_range: Tensor, nbins: Tensor) -> Shape:
    same(value_range.dims(1)[0], 2)
    bins = _count(nbins, "nbins")
    require(below(0, bins), "Requires nbins > 0")
    return (bins,)
