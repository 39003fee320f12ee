"""Ragged tensors, which are flat values and the vectors that split them into rows."""

from collections.abc import Sequence
from itertools import pairwise
from math import prod
from typing import cast

from irtool.dialects.tf.ops.checks import kernel_only, require_indices
from irtool.dialects.tf.ops.operands import checked_size
from irtool.dialects.tf.ops.sparse_checks import Known, with_dense_shape
from irtool.opdefs.parts import partial_values, rule, values
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Shape,
    Tensor,
    any_of,
    as_size,
    at_most,
    concat,
    differs,
    element_count,
    equal,
    equals,
    less,
    maximum,
    merge,
    product,
    require,
    require_to_run,
    same,
    select,
    subshape,
    unknown_dims,
    with_rank,
)
from irtool.values import Array, NoValues, Runtime, boxed, fail_unless, np, numpy_dtype
from irtool.values.dense import DENSE, check_indices
from irtool.values.ragged import Ragged, dense_places, stacked_ragged
from irtool.values.rows import places_in_rows, splits_of
from irtool.values.state import held


def _vectors(splits: list[Tensor]) -> list[Dim]:
    return [vector.dims(1)[0] for vector in splits]


@kernel_only
def check_row_splits(splits: Sequence[Tensor], count: Dim) -> None:
    """Each vector of splits runs from 0 to the number of rows of the next, and the last to `count`."""
    totals = [*[vector.dim(0) - 1 for vector in splits[1:]], count]
    for vector, rows in zip(splits, totals, strict=False):
        require(at_most(1, element_count(vector.shape)), "Ragged splits may not be empty")
        first, *_ = bounds = vector.ints() or (UNKNOWN,)
        require(equals(first, 0), "Ragged splits must start with 0, but start with {}", first)
        require(equals(bounds[-1], rows), "Ragged splits must end with {}, but end with {}", rows, bounds[-1])


@rule("RaggedRange")
def ragged_range(*operands: Tensor) -> list[Shape]:
    shapes = [operand.at_most(1) for operand in operands if operand.rank != 0]
    (rows,) = with_rank(merge(*shapes), 1) if shapes else (1,)
    for step in operands[2].value or (UNKNOWN,):
        require_to_run(step != 0 if isinstance(step, float) else differs(cast(Dim, step), 0), "Requires delta != 0")
    return [(rows + 1,), (UNKNOWN,)]


@values("RaggedRange")
def ragged_range_values(*operands: Array, runtime: Runtime) -> list[Array]:
    starts, limits, deltas = np.broadcast_arrays(*map(np.atleast_1d, operands))
    fail_unless(deltas.all(), "Requires delta != 0")
    counts = -((starts.astype(np.int64) - limits) // deltas) if starts.dtype.kind == "i" else (limits - starts) / deltas
    fail_unless(np.isfinite(counts).all(), "The length of a row is not finite")
    runtime.reserve(int(np.maximum(counts, 0).sum(dtype=float)) * 32)
    lengths = np.ceil(np.maximum(counts, 0)).astype(np.int64)
    if starts.dtype.kind == "i":
        return [splits_of(lengths), starts.repeat(lengths) + places_in_rows(lengths) * deltas.repeat(lengths)]
    # The kernel adds each step to the last value, and the rounding errors add up.
    splits, steps = splits_of(lengths), deltas.repeat(lengths)
    steps[splits[:-1][lengths > 0]] = starts[lengths > 0]
    return [splits, np.concatenate([*map(np.cumsum, np.split(steps, splits[1:-1]))])]


@rule("RaggedGather")
def ragged_gather(splits: list[Tensor], values: Tensor, indices: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    """Each axis of `indices` becomes a level of rows."""
    require_indices(indices, _vectors(splits)[0] - 1)
    levels = len(result_dtypes) - 1
    picked = indices.dims(levels - len(splits) + 1)
    rows = [product(picked[: level + 1]) if level < len(picked) else UNKNOWN for level in range(levels)]
    return [*[(count + 1,) for count in rows], concat((UNKNOWN,), subshape(values.at_least(1), 1))]


@values("RaggedGather")
def ragged_gather_values(splits: list[Array], items: Array, indices: Array, *, runtime: Runtime) -> list[Array]:
    source = Ragged(splits, items[: splits[-1].max(initial=0)])  # The kernel allows spare values.
    check_indices(indices, source.row_count)
    outer = _uniform_splits(indices.shape)
    picked = source.rows(indices.ravel(), runtime.reserve)
    return [*outer, *picked.arrays()[1 if indices.ndim == 0 else 0 :]]


def _uniform_splits(shape: tuple[int, ...]) -> list[Array]:
    """The row splits that stand for each axis of a dense shape after the first."""
    return [np.arange(prod(shape[:axis]) + 1) * shape[axis] for axis in range(1, len(shape))]


@rule("RaggedTensorToTensor")
def to_dense(
    shape: Tensor, values: Tensor, default: Tensor, partitions: list[Tensor], *, row_partition_types: tuple[str, ...]
) -> Shape:
    """Where `shape` says -1, the result is just large enough for the rows."""
    counts_rows = row_partition_types[0] == "FIRST_DIM_SIZE"
    ragged_rank = len(row_partition_types) - 1 if counts_rows else len(row_partition_types)
    inner = subshape(values.at_least(1), 1)
    sizes = merge(shape.as_shape(), concat(unknown_dims(ragged_rank + 1), inner))
    spelled = (-1,) * len(sizes or ()) if shape.rank == 0 else shape.ints()
    if sizes is None or not spelled or row_partition_types[0] == "VALUE_ROWIDS":
        return sizes
    needed = [checked_size(partitions[0].scalar(), "The row count") if counts_rows else partitions[0].dim(0) - 1]
    for kind, partition in [*zip(row_partition_types, partitions, strict=False)][counts_rows:]:
        needed.append(_longest_row(partition) if kind == "ROW_SPLITS" else UNKNOWN)
    return tuple(
        new if asked == -1 else old
        for old, new, asked in zip(sizes, (*needed, *sizes[len(needed) :]), spelled, strict=True)
    )


def _longest_row(splits: Tensor) -> Dim:
    if splits.value is not None:
        return as_size(maximum(0, *[stop - start for start, stop in pairwise(splits.ints() or ())]))
    start, end, step, *_ = cast("tuple[Dim, ...]", (*(splits.element_range or ()), UNKNOWN, UNKNOWN, UNKNOWN))
    rows = element_count(splits.shape) - 1
    return select(at_most(1, rows), step, 0) if equal(rows * step, end - start) else UNKNOWN


@values("RaggedTensorToTensor")
def to_dense_values(
    shape: Array,
    items: Array,
    default: Array,
    partitions: list[Array],
    *,
    row_partition_types: tuple[str, ...],
    runtime: Runtime,
) -> Array:
    places, needed = dense_places(partitions, row_partition_types, len(items))
    needed += items.shape[1:]
    asked = shape.tolist() if shape.ndim else [-1] * len(needed)
    sizes = [least if size == -1 else size for size, least in zip(asked, needed, strict=True)]
    fits = all(size in (1, other) for size, other in zip(default.shape[::-1], items.shape[:0:-1], strict=False))
    fail_unless(fits and default.ndim < items.ndim, "The default value does not fit the values")
    runtime.reserve(prod(sizes) * items.itemsize)
    dense = np.broadcast_to(default, sizes).copy()
    is_kept = ((places >= 0) & (places < sizes[: places.shape[1]])).all(1)
    dense[tuple(places[is_kept].T)] = items[: len(places)][is_kept]
    return dense


@rule("RaggedTensorToSparse")
def to_sparse(splits: list[Tensor], values: Tensor) -> list[Shape]:
    _vectors(splits)
    shape = values.at_least(1)
    check_row_splits(splits, values.dim(0))
    count, rank = (UNKNOWN, UNKNOWN) if shape is None else (product(shape), len(splits) + len(shape))
    return [(count, rank), (count,), (rank,)]


@partial_values("RaggedTensorToSparse")
def known_dense_shape(splits: list[Tensor], values: Tensor) -> Known:
    return with_dense_shape(values.shape and (splits[0].dim(0) - 1, *map(_longest_row, splits), *values.shape[1:]))


@values("RaggedTensorToSparse")
def to_sparse_values(splits: list[Array], items: Array) -> list[Array]:
    places, sizes = dense_places(Ragged(splits, items).splits, ["ROW_SPLITS"] * len(splits), len(items))
    within = np.indices(items.shape).reshape(items.ndim, items.size).T
    return [np.hstack([places[within[:, 0]], within[:, 1:]]), items.ravel(), np.array(sizes + items.shape[1:])]


@rule("RaggedTensorToVariant")
def to_variant(splits: list[Tensor], values: Tensor, *, batched_input: bool) -> Shape:
    lengths = _vectors(splits)
    if splits and values.shape:
        check_row_splits(splits, values.dim(0))
    if not batched_input:
        return ()
    return (lengths[0] - 1 if lengths else values.dim(0),)


@values("RaggedTensorToVariant")
def to_variant_values(splits: list[Array], items: Array, *, batched_input: bool) -> Array:
    whole = Ragged(splits, items)
    return np.fromiter(map(whole.row, range(whole.row_count)), object) if batched_input else boxed(whole)


@rule("RaggedTensorFromVariant")
def from_variant(encoded: Tensor, *, input_ragged_rank: int, result_dtypes: list[str]) -> list[Shape]:
    levels = len(result_dtypes) - 1
    if input_ragged_rank >= 0 and encoded.shape is not None:
        require(
            levels == input_ragged_rank + len(encoded.shape),
            "output_ragged_rank must be equal to input_ragged_rank + encoded_ragged.dims()",
        )
    return [*[(UNKNOWN,)] * levels, None]


@values("RaggedTensorFromVariant")
def from_variant_values(encoded: Array, *, result_dtypes: list[str]) -> list[Array]:
    parts, levels = [held(boxed(each), Ragged) for each in encoded.flat], len(result_dtypes) - 1 - encoded.ndim
    fail_unless(levels >= 0 and all(len(part.splits) == levels for part in parts), "The ragged rank is another")
    if encoded.ndim == 0:
        return parts[0].arrays()
    outer = _uniform_splits(encoded.shape)
    return [*outer, *stacked_ragged(parts, levels, numpy_dtype(result_dtypes[-1])).arrays()]


@rule("RaggedTensorToVariantGradient")
def variant_gradient(gradient: Tensor, row_splits: Tensor, dense_values_shape: Tensor) -> Shape:
    return dense_values_shape.as_shape()


@values("RaggedTensorToVariantGradient")
def variant_gradient_values(gradient: Array, splits: Array, shape: Array, *, result_dtypes: list[str]) -> Array:
    if not all(isinstance(each, Ragged) for each in gradient.flat):
        raise NoValues("with a row that has no gradient")
    flat = np.concatenate([np.empty(0), *[each.items.ravel() for each in gradient.flat]])
    fail_unless(flat.size == prod(shape.tolist()), "The gradient has another size than the values")
    return flat.reshape(shape)


@rule("RaggedFillEmptyRows")
def fill_empty_rows(row_ids: Tensor, values: Tensor, row_count: Tensor, default: Tensor) -> list[Shape]:
    row_count.dims(0)
    default.dims(0)
    count = same(row_ids.dims(1)[0], values.dims(1)[0])
    rows = checked_size(row_count.scalar(), "nrows")
    require(any_of(at_most(1, rows), equals(count, 0)), "There are values, but no rows")
    require_indices(row_ids, rows, what="Row id")
    # With no rows, the kernel gives the row ids a second axis.
    filled_ids = (UNKNOWN,) if less(0, rows) or less(0, count) else (0, 1) if rows == 0 else None
    return [filled_ids, (UNKNOWN,), (rows,), (count,)]


@values("RaggedFillEmptyRows")
def fill_empty_rows_values(ids: Array, items: Array, count: Array, default: Array) -> list[Array]:
    indices, *others = with_empty_rows_filled(ids[:, None], items, count.item(), default)
    return [indices[:, 0] if count else indices, *others]


def with_empty_rows_filled(indices: Array, items: Array, count: int, default: Array) -> list[Array]:
    """The new indices and values, which rows were empty, and where each old value went."""
    check_indices(indices[:, 0], count)
    is_empty = np.bincount(indices[:, 0], minlength=count) == 0
    added = np.zeros((is_empty.sum(), indices.shape[1]), np.int64)
    added[:, 0] = np.flatnonzero(is_empty)
    all_indices, all_items = np.vstack([indices, added]), np.concatenate([items, np.broadcast_to(default, len(added))])
    order = np.argsort(all_indices[:, 0], kind="stable")
    return [all_indices[order], all_items[order], is_empty, np.argsort(order)[: len(items)]]


@rule("RaggedFillEmptyRowsGrad SparseFillEmptyRowsGrad")
def fill_empty_rows_gradient(reverse_index_map: Tensor, grad_values: Tensor) -> list[Shape]:
    require_indices(reverse_index_map, grad_values.dims(1)[0])
    return [reverse_index_map.dims(1), ()]


@values("RaggedFillEmptyRowsGrad SparseFillEmptyRowsGrad")
def fill_empty_rows_gradient_values(places: Array, gradient: Array) -> list[Array]:
    return [DENSE.take(gradient, places, 0), np.delete(gradient, places).sum()]
