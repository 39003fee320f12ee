"""Ragged tensors, which are flat values and the vectors that split them into rows."""

from irtool.dialects.tf.rules.common import fixed
from irtool.dialects.tf.rules.operands import checked_size
from irtool.opdefs.parts import rule
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Shape,
    Tensor,
    concat,
    element_count,
    less,
    merge,
    product,
    require,
    same,
    subshape,
    unknown_dims,
    with_rank,
)

rule("RaggedFillEmptyRowsGrad")(fixed("[n] [?] -> [n] []"))


def _vectors(splits: list[Tensor]) -> list[Dim]:
    return [vector.dims(1)[0] for vector in splits]


@rule("RaggedRange")
def ragged_range(*operands: Tensor) -> list[Shape]:
    shapes = [operand.at_most(1) for operand in operands if operand.rank != 0]
    (rows,) = with_rank(merge(*shapes), 1) if shapes else (1,)
    return [(rows + 1,), (UNKNOWN,)]


@rule("RaggedGather")
def ragged_gather(splits: list[Tensor], values: Tensor, indices: Tensor, *, result_dtypes: list[str]) -> list[Shape]:
    """Each axis of `indices` becomes a level of rows."""
    _vectors(splits)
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
    ragged_rank = len(row_partition_types) - counts_rows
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
    count, rank = (UNKNOWN, UNKNOWN) if shape is None else (product(shape), len(splits) + len(shape))
    return [(count, rank), (count,), (rank,)]


@rule("RaggedTensorToVariant")
def to_variant(splits: list[Tensor], values: Tensor, *, batched_input: bool) -> Shape:
    lengths = _vectors(splits)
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
    require(rows != 0 or not less(0, count), "There are values, but no rows")
    # With no rows, the kernel gives the row ids a second axis.
    filled_ids = (UNKNOWN,) if less(0, rows) or less(0, count) else (0, 1) if rows == 0 else None
    return [filled_ids, (UNKNOWN,), (rows,), (count,)]


@rule("RaggedBincount")
def ragged_bincount(splits: Tensor, values: Tensor, size: Tensor, weights: Tensor) -> Shape:
    size.dims(0)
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
    lengths = [vector.shape for vector in splits if vector.rank == 1]
    lengths += [(matrix.dim(0) + 1,) for matrix in dense if matrix.rank]
    return [(UNKNOWN,), merge((UNKNOWN,), *lengths)]
