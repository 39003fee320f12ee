"""Sparse and ragged tensors, sets and strings."""

from functools import wraps
from typing import Any

from irtool.dialects.tf.ops import counts, decoding, ragged, sets, sparse, sparse_matrices, sparse_packing
from irtool.dialects.tf.ops.operands import rank_only
from irtool.dialects.tf.ops.reductions import without_axes
from irtool.opdefs.common_rules import fixed, unknown
from irtool.opdefs.inferrer import Rule
from irtool.shapes import UNKNOWN, Shape, Tensor, all_known, merge

from . import math, quirk
from .common import (
    ignoring_operands,
    ignoring_values,
    is_constant,
    is_ranked,
    needing_constants,
)

# TensorFlow infers nothing for these.
quirk("RaggedBincount SetSize SparseReduceMaxSparse SparseReduceSumSparse")(unknown)
# TensorFlow does not carry the dense rank over.
quirk("SparseSparseMaximum SparseSparseMinimum")(fixed("[?,?] [?] [?] [?,?] [?] [?] -> [?,?] [?]"))
# TensorFlow does not read the number of rows from a constant dense shape.
quirk("AddManySparseToTensorsMap")(ignoring_values(sparse_packing.store_rows))
quirk("SerializeManySparse")(ignoring_values(sparse_packing.serialize_rows))
# TensorFlow needs the dense shape and the size as constants, even for the rank.
quirk("SparseBincount")(needing_constants(counts.sparse_bincount, 2, 3))
# TensorFlow learns nothing from the indices of a sparse operand.
quirk("DenseToSparseSetOperation")(ignoring_operands(sets.dense_with_sparse, 1))
quirk("SparseToSparseSetOperation")(ignoring_operands(sets.sparse_with_sparse, 0, 3))
# TensorFlow learns nothing from the row partitions.
quirk("RaggedTensorToTensor")(ignoring_operands(ragged.to_dense, 3))
# TensorFlow treats it as any other reduction.
quirk("ReduceJoin")(math.reduction)


def _needing_dense_ranks(rule: Rule) -> Rule:
    """`rule`, giving up unless the rank of each sparse matrix that it takes or gives is known."""

    @wraps(rule)
    def checked(*operands: Tensor, **attributes: Any) -> Any:
        results = rule(*operands, **attributes)
        matrices = [operand for operand in operands if operand.dtype == "variant"]
        matrices += [results] if isinstance(results, Tensor) else []
        return results if all(matrix.subtypes and is_ranked(matrix.subtypes[0]) for matrix in matrices) else None

    return checked


# TensorFlow gives up on a sparse matrix whose dense rank it does not know.
quirk("SparseMatrixZeros")(_needing_dense_ranks(sparse_matrices.zeros))
quirk("SparseTensorToCSRSparseMatrix")(_needing_dense_ranks(sparse_matrices.from_sparse))
quirk("DenseToCSRSparseMatrix")(_needing_dense_ranks(sparse_matrices.from_dense))
quirk("CSRSparseMatrixComponents")(_needing_dense_ranks(sparse_matrices.components))
quirk("SparseMatrixMul SparseMatrixSoftmax SparseMatrixSparseCholesky")(
    _needing_dense_ranks(sparse_matrices.same_matrix)
)
quirk("SparseMatrixAdd SparseMatrixSoftmaxGrad")(_needing_dense_ranks(sparse_matrices.matching_matrices))
quirk("SparseMatrixTranspose")(_needing_dense_ranks(sparse_matrices.transpose))
quirk("SparseMatrixSparseMatMul")(_needing_dense_ranks(sparse_matrices.times_sparse))


@quirk("CSRSparseMatrixToSparseTensor")
@_needing_dense_ranks
def to_sparse(matrix: Tensor) -> list[Shape]:
    """Any rank will do."""
    return sparse.sparse_tensors(1, len(matrix.subtypes[0].shape or ()) if matrix.subtypes else UNKNOWN)


@quirk("RaggedCountSparseOutput")
def count_ragged(splits: Tensor, values: Tensor, weights: Tensor) -> list[Shape]:
    """The dense rank is taken to be one above that of the values."""
    return sparse.sparse_tensors(1, UNKNOWN if values.shape is None else len(values.shape) + 1)


@quirk("SparseFillEmptyRows")
def fill_empty_rows(indices: Tensor, values: Tensor, dense_shape: Tensor, default: Tensor) -> list[Shape]:
    """The width of the indices comes from the dense shape alone."""
    _, *others = sparse.fill_empty_rows(indices, values, dense_shape, default)
    return [(UNKNOWN, *dense_shape.dims(1)), *others]


@quirk("SparseReduceMax SparseReduceSum")
def reduce_to_dense(indices: Tensor, values: Tensor, dense_shape: Tensor, axes: Tensor, *, keep_dims: bool) -> Shape:
    """Both constants are flattened, and the axes wrap around."""
    sizes, listed = all_known(dense_shape.ints()), all_known(axes.ints())
    if not sizes or listed is None:
        return None
    return without_axes(sizes, {axis % len(sizes) for axis in listed}, keep_dims)


@quirk("RaggedGather")
def ragged_gather(*operands: Any, result_dtypes: list[str]) -> list[Shape]:
    """The lengths of the splits are never known."""
    *splits, values = ragged.ragged_gather(*operands, result_dtypes=result_dtypes)
    return [*map(rank_only, splits), values]


@quirk("Substr")
def substring(input: Tensor, pos: Tensor, length: Tensor) -> Shape:
    """The positions are broadcast with the input, and the lengths add nothing."""
    merge(pos.shape, length.shape)
    return math.broadcasting(input, pos)


@quirk("DecodePaddedRaw")
def decode_padded(input_bytes: Tensor, fixed_length: Tensor, *, out_type: str) -> Shape:
    """Without a constant length, the last size is unknown."""
    if is_constant(fixed_length):
        return decoding.decode_padded(input_bytes, fixed_length, out_type=out_type)
    return decoding.decode_raw(input_bytes)
