"""Reductions over segments of rows."""

from typing import Any

from irtool import ir
from irtool.dialects.tf.ops.checks import cpu_kernel_only, require_indices, unless_empty
from irtool.dialects.tf.ops.operands import scalar_size
from irtool.dialects.tf.ops.partitions import after_prefix, rows_for
from irtool.dialects.tf.ops.scattering import scattered_where
from irtool.opdefs.common_rules import scalars
from irtool.opdefs.parts import rule, values, verifier
from irtool.shapes import UNKNOWN, Dim, Element, Shape, Tensor, below, concat, require, same, subshape
from irtool.values import Array, Elementwise, Form, fail_unless, np, numpy_dtype
from irtool.values.dense import DENSE, Dense, check_indices, ordered
from irtool.values.dtypes import is_float, widened
from irtool.values.elementwise import ADD, GREATER_EQUAL, MAXIMUM, MINIMUM, MULTIPLY
from irtool.values.lazy import ml_dtypes
from irtool.values.moving import are_inside, flat, rows_of, with_number
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.types import differ, expect_rank, integers, shape

SORTED_OPS = "SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum"


@rule(SORTED_OPS)
def sorted_segments(data: Tensor, segment_ids: Tensor) -> Shape:
    ids = Tensor(segment_ids.dims(1))
    return concat((rows_for([segment_ids]),), after_prefix(data, ids))


@values("SegmentSum")
def segment_sum(data: Array, segment_ids: Array, *, result_dtypes: list[str], xp: Form) -> Array:
    zeros = xp.zeros((_sorted_count(segment_ids, xp), *xp.sizes(data)[1:]), result_dtypes[0])
    return xp.scatter(ADD, zeros, [segment_ids], data)


def _sorted_count(segment_ids: Array, xp: Form) -> int:
    """The number of segments, for an op that needs its ids in order."""
    ids = [*xp.ints(segment_ids)]
    fail_unless(ids == sorted(ids), "segment ids are not increasing")
    fail_unless(not ids or ids[0] >= 0, "segment ids must be >= 0")
    return ids[-1] + 1 if ids else 0


def _reduced(ufunc: str, data: Array, segment_ids: Array, count: int | None = None) -> Array:
    """The ids are in order. A segment with no rows gives 0."""
    needed = _sorted_count(segment_ids, DENSE)
    fail_unless(count is None or needed <= count, f"Segment id {needed - 1} is not in [0, {count})")
    segments = np.zeros((needed if count is None else count, *data.shape[1:]), data.dtype)
    starts = np.flatnonzero(np.diff(segment_ids, prepend=-1))
    segments[segment_ids[starts]] = getattr(np, ufunc).reduceat(data, starts, dtype=data.dtype)
    return segments


@values("SegmentMax")
def segment_max(data: Array, segment_ids: Array) -> Array:
    return _reduced("maximum", ordered(data), segment_ids)


@values("SegmentMin")
def segment_min(data: Array, segment_ids: Array) -> Array:
    return _reduced("minimum", ordered(data), segment_ids)


@values("SegmentProd")
def segment_product(data: Array, segment_ids: Array, *, result_dtypes: list[str]) -> Array:
    ones = DENSE.constant([1], (_sorted_count(segment_ids, DENSE), *data.shape[1:]), result_dtypes[0])
    return DENSE.scatter(MULTIPLY, widened(ones), [segment_ids], data)


@values("SegmentMean")
def segment_mean(data: Array, segment_ids: Array) -> Array:
    return _averaged(_reduced("add", data, segment_ids), segment_ids, 1)


def _averaged(sums: Array, segment_ids: Array, power: float) -> Array:
    """Each row over this power of the size of its segment. Integers are divided toward zero."""
    if not power:
        return sums
    counts = np.bincount(segment_ids, minlength=len(sums)).clip(1).reshape(-1, *[1] * (sums.ndim - 1))
    divisors = (counts**power).astype(sums.dtype)
    return (sums - np.fmod(sums, divisors)) // divisors if sums.dtype.kind in "iu" else sums / divisors


@rule("""
    SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2
    UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum
""")
def counted_segments(data: Tensor, segment_ids: Tensor, num_segments: Tensor) -> Shape:
    count = scalar_size(num_segments, "num_segments")
    _require_segment_ids(data, segment_ids, count)
    return concat((count,), after_prefix(data, segment_ids))


@cpu_kernel_only
def _require_segment_ids(data: Tensor, segment_ids: Tensor, count: Dim) -> None:
    """A negative id drops its row."""
    _, greatest = segment_ids.extremes()
    with unless_empty(data.shape):
        require(below(greatest, count), "Segment id {} is not in [0, {})", greatest, count)


@values("UnsortedSegmentSum")
def unsorted_sum(data: Array, segment_ids: Array, count: Array, *, results: list[Tensor], xp: Form) -> Array:
    return _into_segments(ADD, 0, data, segment_ids, results[0], xp)


@values("SegmentSumV2")
def counted_sum(data: Array, segment_ids: Array, count: Array, *, results: list[Tensor], is_compiled: bool) -> Array:
    return _into_segments(ADD, 0, data, segment_ids, results[0], Dense(is_compiled))


@values("SegmentProdV2 UnsortedSegmentProd")
def unsorted_product(data: Array, segment_ids: Array, count: Array, *, results: list[Tensor], xp: Form) -> Array:
    return _into_segments(MULTIPLY, 1, data, segment_ids, results[0], xp)


@values("SegmentMaxV2 UnsortedSegmentMax")
def unsorted_max(data: Array, segment_ids: Array, count: Array, *, results: list[Tensor], is_compiled: bool) -> Array:
    data, least = data if is_compiled else ordered(data), _limits(results[0].dtype).min
    return _into_segments(MAXIMUM, least, data, segment_ids, results[0], Dense(is_compiled))


@values("SegmentMinV2 UnsortedSegmentMin")
def unsorted_min(data: Array, segment_ids: Array, count: Array, *, results: list[Tensor], is_compiled: bool) -> Array:
    data, greatest = data if is_compiled else ordered(data), _limits(results[0].dtype).max
    return _into_segments(MINIMUM, greatest, data, segment_ids, results[0], Dense(is_compiled))


def _limits(dtype: str) -> Any:
    return (ml_dtypes.finfo if dtype == "bf16" else np.finfo if is_float(dtype) else np.iinfo)(numpy_dtype(dtype))


def _into_segments(function: Elementwise, initial: Element, data: Array, ids: Array, result: Tensor, xp: Form) -> Array:
    """A negative id drops its row, and under XLA so does one that is too large."""
    sizes = xp.sizes(result)
    start, rows, ids = xp.constant([initial], sizes, result.dtype), rows_of(data, len(xp.sizes(ids)), xp), flat(ids, xp)
    if 0 in sizes[1:]:
        return start
    is_kept = are_inside([ids], sizes, xp) if xp.is_compiled else with_number(GREATER_EQUAL, ids, 0, xp)
    return scattered_where(is_kept, function, start, [ids], rows, xp)


@verifier("UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum")
@once_per_case
def verify_unsorted_segment(op: ir.Operation) -> None:
    data, ids, count = shape(op.operands[0]), shape(op.operands[1]), op.operands[2]
    expect_rank(op, count, 0, "number of segments should be a 0-D tensor")
    if data is not None and ids is not None:
        expect(op, len(ids) <= len(data), "requires segment ids rank to be less than or equal to data's rank")
        for axis, (ours, theirs) in enumerate(zip(ids, data, strict=False)):
            if differ(ours, theirs):
                found = f"but dimension #{axis} differs: {ours} vs. {theirs}"
                raise invalid(op, f"requires segment ids shape to be a prefix of data shape, {found}")
    if stated := integers(count):
        expect(op, stated[0] >= 0, "num of segments cannot be negative")


@rule("SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum")
def sparse_segments(data: Tensor, indices: Tensor, segment_ids: Tensor) -> Shape:
    result = selected_rows(data, indices, segment_ids, rows_for([segment_ids]))
    require_indices(indices, data.dim(0), indices.shape, result)
    return result


@rule("SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments SparseSegmentSumWithNumSegments")
def counted_sparse_segments(data: Tensor, indices: Tensor, segment_ids: Tensor, rows: Tensor) -> Shape:
    count = scalar_size(rows, "The number of rows")
    result = selected_rows(data, indices, segment_ids, count)
    require_indices(indices, data.dim(0), indices.shape, result)
    _require_segment_ids(Tensor(concat(indices.shape, result)), segment_ids, count)
    return result


@rule("SparseSegmentMeanGrad SparseSegmentSqrtNGrad SparseSegmentSumGrad")
def sparse_segments_grad(grad: Tensor, indices: Tensor, segment_ids: Tensor, rows: Tensor) -> Shape:
    count = scalar_size(rows, "The number of rows")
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


def _sparse_values(name: str, power: float) -> None:
    """Register an op's values and its gradient's. It divides by this power of the size of each segment."""

    @values(name, f"{name}WithNumSegments")
    def forward(data: Array, indices: Array, segment_ids: Array, *count: Array) -> Array:
        sums = _reduced("add", DENSE.take(data, indices, 0), segment_ids, *[each.item() for each in count])
        return _averaged(sums, segment_ids, power)

    def gradient(grad: Array, indices: Array, segment_ids: Array, count: int) -> Array:
        zeros = np.broadcast_to(np.zeros((), grad.dtype), (count, *grad.shape[1:]))
        if not count:
            return zeros
        check_indices(segment_ids, len(grad))
        return DENSE.scatter(ADD, zeros, [indices], _averaged(grad, segment_ids, power)[segment_ids])

    @values(f"{name}Grad")
    def dense_gradient(grad: Array, indices: Array, segment_ids: Array, rows: Array) -> Array:
        return gradient(grad, indices, segment_ids, rows.item())

    @values(f"{name}GradV2")
    def sparse_gradient(grad: Array, indices: Array, segment_ids: Array, rows: Array) -> list[Array]:
        indices = indices if rows else indices[:0]  # With no rows, the kernel reads no index.
        check_indices(indices, rows.item())
        distinct, places = np.unique(indices, return_inverse=True)
        return [gradient(grad, places, segment_ids, len(distinct)), distinct]


_sparse_values("SparseSegmentSum", 0)
_sparse_values("SparseSegmentSqrtN", 0.5)
_sparse_values("SparseSegmentMean", 1)
