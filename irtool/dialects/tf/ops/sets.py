"""Set operations. The last axis of a dense or sparse tensor holds a set."""

from irtool.dialects.tf.ops.checks import check_shape
from irtool.dialects.tf.ops.operands import spelled_sizes
from irtool.dialects.tf.ops.sparse import sparse_tensors
from irtool.dialects.tf.ops.sparse_checks import check_sparse
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Dim, Shape, Tensor, at_most, merge, require, same, subshape


def _dense_rank(sets: Tensor) -> Dim:
    return UNKNOWN if sets.shape is None else len(sets.shape)


def _sparse_rank(indices: Tensor, values: Tensor, dense_shape: Tensor) -> Dim:
    count, rank = indices.dims(2)
    same(count, *values.dims(1))
    return same(rank, *dense_shape.dims(1))


def _combined(first_rank: Dim, second_rank: Dim) -> list[Shape]:
    rank = same(first_rank, second_rank)
    require(at_most(2, rank), "Sets must have rank 2 or more")
    return sparse_tensors(1, rank)


def _check_groups(first: Shape, second: Shape) -> None:
    check_shape(subshape(second, 0, -1), subshape(first, 0, -1), "The second batch of sets")


@rule("DenseToDenseSetOperation")
def dense_with_dense(first: Tensor, second: Tensor) -> list[Shape]:
    merge(subshape(first.shape, 0, -1), subshape(second.shape, 0, -1))
    return _combined(_dense_rank(first), _dense_rank(second))


@rule("DenseToSparseSetOperation")
def dense_with_sparse(first: Tensor, *second: Tensor) -> list[Shape]:
    _check_groups(first.shape, second[-1].ints())
    return _combined(_dense_rank(first), _sparse_rank(*second))


@rule("SparseToSparseSetOperation")
def sparse_with_sparse(*parts: Tensor) -> list[Shape]:
    _check_groups(parts[2].ints(), parts[5].ints())
    return _combined(_sparse_rank(*parts[:3]), _sparse_rank(*parts[3:]))


@rule("SetSize")
def set_size(indices: Tensor, values: Tensor, dense_shape: Tensor) -> Shape:
    check_sparse(indices, values, dense_shape)
    return subshape(spelled_sizes(dense_shape), 0, -1) if dense_shape.rank == 1 else None
