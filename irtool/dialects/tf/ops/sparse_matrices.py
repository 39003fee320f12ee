"""Sparse matrices in CSR form: scalar variants whose subtype is the dense shape, of one matrix or of a batch."""

from irtool.dialects.tf.ops.matmul import matrix_product
from irtool.dialects.tf.ops.operands import spelled_sizes
from irtool.dialects.tf.ops.sparse import sparse_tensors
from irtool.opdefs.common_rules import scalars
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Handle, Shape, Tensor, broadcast, concat, merge, require, same, subshape


def _dense(matrix: Tensor) -> Tensor:
    """The dense tensor that a sparse matrix stands for."""
    return matrix.subtypes[0] if len(matrix.subtypes) == 1 else Tensor()


def _checked(shape: Shape) -> Shape:
    require(shape is None or len(shape) in (2, 3), "A sparse matrix must have rank 2 or 3")
    return shape


def _matrix(shape: Shape, dtype: str) -> Tensor:
    return Tensor((), handle=Handle((Tensor(_checked(shape), dtype),)) if dtype else None)


def _transposed(shape: Shape) -> Shape:
    return shape and (*shape[:-2], shape[-1], shape[-2])


def _product(a: Tensor, b: Tensor, transpose_a: bool, transpose_b: bool) -> Shape:
    matrix = matrix_product((a.dim(-2), a.dim(-1)), (b.dim(-2), b.dim(-1)), transpose_a, transpose_b)
    batches = subshape(a.shape, 0, -2), subshape(b.shape, 0, -2)
    return concat(broadcast(*batches), matrix)


@rule("SparseMatrixZeros")
def zeros(dense_shape: Tensor, *, type: str) -> Tensor:
    dense_shape.dims(1)
    return _matrix(spelled_sizes(dense_shape), type)


@rule("SparseTensorToCSRSparseMatrix")
def from_sparse(indices: Tensor, values: Tensor, dense_shape: Tensor) -> Tensor:
    count, rank = indices.dims(2)
    same(count, *values.dims(1))
    rank = same(rank, *dense_shape.dims(1))
    return _matrix(spelled_sizes(dense_shape._replace(shape=(rank,))), values.dtype)


@rule("DenseToCSRSparseMatrix")
def from_dense(dense: Tensor, indices: Tensor) -> Tensor:
    same(indices.dims(2)[1], UNKNOWN if dense.rank is None else dense.rank)
    return _matrix(dense.shape, dense.dtype)


@rule("CSRSparseMatrixToDense")
def to_dense(matrix: Tensor) -> Shape:
    return _dense(matrix).shape


@rule("CSRSparseMatrixToSparseTensor")
def to_sparse(matrix: Tensor) -> list[Shape]:
    return sparse_tensors(1, _dense(matrix).rank or UNKNOWN)


@rule("CSRSparseMatrixComponents")
def components(matrix: Tensor, index: Tensor) -> list[Shape]:
    scalars(index)
    return [(_dense(matrix).dim(-2) + 1,), (UNKNOWN,), (UNKNOWN,)]


@rule("SparseMatrixNNZ")
def nonzero_count(matrix: Tensor) -> Shape:
    return subshape(_checked(_dense(matrix).shape), 0, -2)


@rule("SparseMatrixOrderingAMD")
def ordering(matrix: Tensor) -> Shape:
    dense = _dense(matrix)
    return concat(subshape(_checked(dense.shape), 0, -2), (same(dense.dim(-2), dense.dim(-1)),))


@rule("SparseMatrixMul SparseMatrixSoftmax SparseMatrixSparseCholesky")
def same_matrix(matrix: Tensor, *others: Tensor) -> Tensor:
    dense = _dense(matrix)
    return _matrix(dense.shape, dense.dtype)


@rule("SparseMatrixAdd SparseMatrixSoftmaxGrad")
def matching_matrices(a: Tensor, b: Tensor, *factors: Tensor) -> Tensor:
    scalars(*factors)
    first, second = _dense(a), _dense(b)
    return _matrix(merge(first.shape, second.shape), first.dtype or second.dtype)


@rule("SparseMatrixTranspose")
def transpose(matrix: Tensor) -> Tensor:
    dense = _dense(matrix)
    return _matrix(_transposed(dense.shape), dense.dtype)


@rule("SparseMatrixMatMul")
def times_dense(
    a: Tensor,
    b: Tensor,
    *,
    transpose_a: bool,
    transpose_b: bool,
    adjoint_a: bool,
    adjoint_b: bool,
    transpose_output: bool,
) -> Shape:
    _checked(b.shape)
    shape = _product(_dense(a), b, transpose_a or adjoint_a, transpose_b or adjoint_b)
    return _transposed(shape) if transpose_output else shape


@rule("SparseMatrixSparseMatMul")
def times_sparse(
    a: Tensor, b: Tensor, *, transpose_a: bool, transpose_b: bool, adjoint_a: bool, adjoint_b: bool
) -> Tensor:
    first, second = _dense(a), _dense(b)
    shape = _product(first, second, transpose_a or adjoint_a, transpose_b or adjoint_b)
    return _matrix(shape, first.dtype or second.dtype)
