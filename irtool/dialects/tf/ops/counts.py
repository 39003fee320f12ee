"""Counting the values in each row of a ragged or a sparse tensor."""

from math import prod

from irtool.dialects.tf.ops.checks import check_weights
from irtool.dialects.tf.ops.operands import checked_size, spelled_sizes
from irtool.dialects.tf.ops.ragged import check_row_splits
from irtool.dialects.tf.ops.sparse import sparse_tensors
from irtool.dialects.tf.ops.sparse_checks import check_sparse
from irtool.opdefs.common_rules import scalars
from irtool.opdefs.parts import rule, values
from irtool.shapes import UNKNOWN, Shape, Tensor, at_most, element_count, minimum, require, same
from irtool.values import Array, fail_unless, np
from irtool.values.dense import DENSE, check_indices
from irtool.values.rows import distinct_rows, require_inside, row_ids, row_lengths


def _weights_for(x: Array, weights: Array, is_binary: bool) -> Array:
    fail_unless((x >= 0).all(), "The input must be non-negative")
    if is_binary or not weights.size:
        return np.ones(x.size, weights.dtype)
    fail_unless(weights.size >= x.size, "The weights must be empty, or one for each value")
    return weights.ravel()[: x.size]


def _dense_counts(rows: Array, x: Array, weights: Array, is_binary: bool, result: Tensor) -> Array:
    """What is past the last bin is not counted."""
    *outer, bins = DENSE.sizes(result)
    counts, is_counted = np.zeros((prod(outer), bins), weights.dtype), x.ravel() < bins
    check_indices(rows, len(counts))
    np.add.at(counts, (rows[is_counted], x.ravel()[is_counted]), _weights_for(x, weights, is_binary)[is_counted])
    return (counts > 0 if is_binary else counts).reshape(*outer, bins)


@rule("RaggedBincount")
def ragged_bincount(splits: Tensor, values: Tensor, size: Tensor, weights: Tensor) -> Shape:
    size.dims(0)
    check_row_splits([splits], element_count(values.shape))
    return element_count(splits.shape) - 1, checked_size(size.scalar(), "size")


@values("RaggedBincount")
def ragged_bincount_values(
    splits: Array, x: Array, size: Array, weights: Array, *, binary_output: bool, results: list[Tensor]
) -> Array:
    return _dense_counts(row_ids(row_lengths(splits.ravel(), x.size)), x, weights, binary_output, results[0])


@rule("SparseBincount")
def sparse_bincount(indices: Tensor, values: Tensor, dense_shape: Tensor, size: Tensor, weights: Tensor) -> Shape:
    """A vector gives one row of counts. Anything else gives one for each index on its first axis."""
    scalars(size)
    check_sparse(indices, values, dense_shape)
    sizes = spelled_sizes(dense_shape)
    if sizes is None:
        return None
    bins = checked_size(size.scalar(), "size")
    return (sizes[0], bins) if len(sizes) > 1 else (bins,)


@values("SparseBincount")
def sparse_bincount_values(
    indices: Array, x: Array, shape: Array, size: Array, weights: Array, *, binary_output: bool, results: list[Tensor]
) -> Array:
    require_inside(indices, shape)
    return _dense_counts(indices[:, 0] * (len(shape) > 1), x, weights, binary_output, results[0])


def _sparse_counts(
    rows: Array, row_count: int | None, x: Array, weights: Array, least: int, most: int, is_binary: bool
) -> list[Array]:
    """With no `row_count`, the result is a vector."""
    is_counted = x.ravel() < most if most >= 0 else np.ones(x.size, bool)
    indices, places = distinct_rows(np.column_stack([rows, x.ravel()])[is_counted])
    counts = np.zeros(len(indices), weights.dtype)
    np.add.at(counts, places, _weights_for(x, weights, is_binary)[is_counted])
    bins = most if most >= 0 else max(indices[:, 1].max(initial=0) + 1, least)
    counts = counts > 0 if is_binary else counts
    return (
        [indices[:, 1:], counts, np.array([bins])]
        if row_count is None
        else [indices, counts, np.array([row_count, bins])]
    )


@rule("DenseCountSparseOutput")
def count_dense(values: Tensor, weights: Tensor) -> list[Shape]:
    check_weights(weights, values)
    return sparse_tensors(1, UNKNOWN if values.rank is None else values.rank)


@values("DenseCountSparseOutput")
def count_dense_values(x: Array, weights: Array, *, minlength: int, maxlength: int, binary_output: bool) -> list[Array]:
    fail_unless(x.ndim in (1, 2) and (x.ndim == 1 or len(x)), "The input must be a vector, or a matrix with rows")
    rows = np.indices(np.atleast_2d(x).shape)[0].ravel()
    return _sparse_counts(rows, len(x) if x.ndim == 2 else None, x, weights, minlength, maxlength, binary_output)


@rule("SparseCountSparseOutput")
def count_sparse(indices: Tensor, values: Tensor, dense_shape: Tensor, weights: Tensor) -> list[Shape]:
    check_sparse(indices, values, dense_shape)
    check_weights(weights, values)
    return sparse_tensors(1, minimum(indices.dims(2)[1], 2))


@values("SparseCountSparseOutput")
def count_sparse_values(
    indices: Array, x: Array, shape: Array, weights: Array, *, minlength: int, maxlength: int, binary_output: bool
) -> list[Array]:
    fail_unless(len(shape), "The shape must have a size")
    rows, row_count = (indices[:, 0], shape[0]) if len(shape) > 1 else (np.zeros(len(x), int), None)
    check_indices(rows, 1 if row_count is None else row_count)
    return _sparse_counts(rows, row_count, x, weights, minlength, maxlength, binary_output)


@rule("RaggedCountSparseOutput")
def count_ragged(splits: Tensor, values: Tensor, weights: Tensor) -> list[Shape]:
    require(at_most(2, element_count(splits.shape)), "Splits must have at least 2 elements")
    check_weights(weights, values)
    if bounds := splits.ints():
        same(bounds[0], 0)
        same(bounds[-1], element_count(values.shape))
    return sparse_tensors(1, 2)


@values("RaggedCountSparseOutput")
def count_ragged_values(
    splits: Array, x: Array, weights: Array, *, minlength: int, maxlength: int, binary_output: bool
) -> list[Array]:
    rows = row_ids(row_lengths(splits.ravel(), x.size))
    return _sparse_counts(rows, splits.size - 1, x, weights, minlength, maxlength, binary_output)
