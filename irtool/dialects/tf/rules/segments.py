"""Reductions over segments of rows, and counts into bins."""

from irtool.dialects.tf.rules.common import scalars
from irtool.dialects.tf.rules.gathering import after_prefix, rows_for
from irtool.dialects.tf.rules.operands import checked_size
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Shape,
    Tensor,
    any_of,
    below,
    brief,
    concat,
    element_count,
    equals,
    require,
    require_to_run,
    same,
    subshape,
)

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
    """A negative id drops its row."""
    count, (_, greatest) = _count(num_segments, "num_segments"), segment_ids.extremes()
    fits = any_of(equals(element_count(data.shape), 0), equals(count, 0), below(greatest, count))
    require_to_run(fits, f"Segment id {brief(greatest)} is not in [0, {brief(count)})")
    return concat((count,), after_prefix(data, segment_ids))


@rule("SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum")
def sparse_segments(data: Tensor, indices: Tensor, segment_ids: Tensor) -> Shape:
    return selected_rows(data, indices, segment_ids, rows_for([segment_ids]))


@rule("""
    SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments SparseSegmentSumWithNumSegments
    SparseSegmentMeanGrad SparseSegmentSqrtNGrad SparseSegmentSumGrad
""")
def counted_sparse_segments(data: Tensor, indices: Tensor, segment_ids: Tensor, rows: Tensor) -> Shape:
    return selected_rows(data, indices, segment_ids, _count(rows, "The number of rows"))


@rule("SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2 SparseSegmentSumGradV2")
def sparse_segments_sparse_grad(grad: Tensor, indices: Tensor, segment_ids: Tensor, rows: Tensor) -> list[Shape]:
    scalars(rows)
    return [selected_rows(grad, indices, segment_ids, UNKNOWN), (UNKNOWN,)]


def selected_rows(data: Tensor, indices: Tensor, segment_ids: Tensor, rows: Dim) -> Shape:
    same(*indices.dims(1), *segment_ids.dims(1))
    return concat((rows,), subshape(data.at_least(1), 1))


def _count(count: Tensor, what: str) -> Dim:
    scalars(count)
    return checked_size(count.scalar(), what)


@rule("Bincount")
def bincount(values: Tensor, size: Tensor, weights: Tensor) -> Shape:
    return (_count(size, "size"),)


@rule("DenseBincount")
def dense_bincount(values: Tensor, size: Tensor, weights: Tensor) -> Shape:
    return concat(subshape(values.at_most(2), 0, -1), (_count(size, "size"),))


@rule("HistogramFixedWidth")
def histogram(values: Tensor, value_range: Tensor, nbins: Tensor) -> Shape:
    same(value_range.dims(1)[0], 2)
    bins = _count(nbins, "nbins")
    require(below(0, bins), "Requires nbins > 0")
    return (bins,)
