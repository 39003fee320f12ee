"""Ragged tensors, which are flat values and the vectors that split them into rows."""

from collections.abc import Sequence

from irtool.dialects.tf.ops.checks import kernel_only, require_indices
from irtool.dialects.tf.ops.operands import checked_size
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Shape,
    Tensor,
    any_of,
    at_most,
    concat,
    element_count,
    equals,
    less,
    merge,
    product,
    require,
    same,
    subshape,
    unknown_dims,
    with_rank,
)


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
    return [(rows + 1,), (UNKNOWN,)]


@rule("RaggedGather")
def ragged_gather(splits: list[Tensor], values: Tensor, indices: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    """Each axis of `indices` becomes a level of rows."""
    require_indices(indices, _vectors(splits)[0] - 1)
    levels = len(result_dtypes) - 1
    picked = indices.dims(levels - len(splits) + 1)
    rows = [product(picked[: level + 1]) if level < len(picked) else UNKNOWN for level in range(levels)]
    return [*[(count + 1,) for count in rows], concat((UNKNOWN,), subshape(values.at_least(1), 1))]


@rule("RaggedTensorToTensor")
def to_dense(
    shape: Tensor, values: Tensor, default: Tensor, partitions: list[Tensor], *, row_partition_types: tuple[str, ...]
) -> Shape:
    """Where `shape` says -1, the result is just large enough for the rows."""
    counts_rows = row_partition_types[0] == "FIRST_DIM_SIZE"
    ragged_rank = len(row_partition_types) - 1 if counts_rows else len(row_partition_types)
    asked, spelled = shape.as_shape(), shape.ints()
    inner = subshape(values.at_least(1), 1)
    sizes = merge(asked, concat(unknown_dims(ragged_rank + 1), inner))
    if sizes is None or not (shape.rank == 0 or (spelled and spelled[0] == -1)):
        return sizes
    rows = checked_size(partitions[0].scalar(), "The row count") if counts_rows else partitions[0].dim(0) - 1
    return (rows, *sizes[1:]) if row_partition_types[0] != "VALUE_ROWIDS" else sizes


@rule("RaggedTensorToSparse")
def to_sparse(splits: list[Tensor], values: Tensor) -> list[Shape]:
    _vectors(splits)
    shape = values.at_least(1)
    check_row_splits(splits, values.dim(0))
    count, rank = (UNKNOWN, UNKNOWN) if shape is None else (product(shape), len(splits) + len(shape))
    return [(count, rank), (count,), (rank,)]


@rule("RaggedTensorToVariant")
def to_variant(splits: list[Tensor], values: Tensor, *, batched_input: bool) -> Shape:
    lengths = _vectors(splits)
    if splits and values.shape:
        check_row_splits(splits, values.dim(0))
    if not batched_input:
        return ()
    return (lengths[0] - 1 if lengths else values.dim(0),)


@rule("RaggedTensorFromVariant")
def from_variant(encoded: Tensor, *, input_ragged_rank: int, result_dtypes: list[str]) -> list[Shape]:
    levels = len(result_dtypes) - 1
    if input_ragged_rank >= 0 and encoded.shape is not None:
        require(
            levels == input_ragged_rank + len(encoded.shape),
            "output_ragged_rank must be equal to input_ragged_rank + encoded_ragged.dims()",
        )
    return [*[(UNKNOWN,)] * levels, None]


@rule("RaggedTensorToVariantGradient")
def variant_gradient(gradient: Tensor, row_splits: Tensor, dense_values_shape: Tensor) -> Shape:
    return dense_values_shape.as_shape()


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


@rule("RaggedBincount")
def ragged_bincount(splits: Tensor, values: Tensor, size: Tensor, weights: Tensor) -> Shape:
    size.dims(0)
    check_row_splits([splits], element_count(values.shape))
    return element_count(splits.shape) - 1, checked_size(size.scalar(), "size")


@rule("RaggedCross")
def ragged_cross(
    ragged_values: list[Tensor],
    splits: list[Tensor],
    indices: list[Tensor],
    values: list[Tensor],
    shapes: list[Tensor],
    dense: list[Tensor],
) -> list[Shape]:
    for flat_values, vector in zip(ragged_values, splits, strict=False):
        check_row_splits([vector], element_count(flat_values.shape))
    lengths = [vector.shape for vector in splits if vector.rank == 1]
    lengths += [(matrix.dim(0) + 1,) for matrix in dense if matrix.rank]
    return [(UNKNOWN,), merge((UNKNOWN,), *lengths)]


@rule("RaggedFillEmptyRowsGrad SparseFillEmptyRowsGrad")
def fill_empty_rows_gradient(reverse_index_map: Tensor, grad_values: Tensor) -> list[Shape]:
    require_indices(reverse_index_map, grad_values.dims(1)[0])
    return [reverse_index_map.dims(1), ()]
