"""Matrix products."""

from irtool.opdefs.parts import rule, values
from irtool.shapes import Dims, Shape, Tensor, broadcast, concat, merge, same, subshape
from irtool.values import Array


def matrix_product(a: Dims, b: Dims, transpose_a: bool, transpose_b: bool) -> Dims:
    rows, inner = a[::-1] if transpose_a else a
    depth, columns = b[::-1] if transpose_b else b
    same(inner, depth)
    return rows, columns


@rule("MatMul SparseMatMul")
def matmul(a: Tensor, b: Tensor, *, transpose_a: bool, transpose_b: bool) -> Shape:
    return matrix_product(a.dims(2), b.dims(2), transpose_a, transpose_b)


@values("MatMul")
def multiplied(a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    return (a.T if transpose_a else a) @ (b.T if transpose_b else b)


@rule("BatchMatMul")
def batch_matmul(x: Tensor, y: Tensor, *, adj_x: bool, adj_y: bool) -> Shape:
    return concat(merge(subshape(x.shape, 0, -2), subshape(y.shape, 0, -2)), matrices_product(x, y, adj_x, adj_y))


@rule("BatchMatMulV2 BatchMatMulV3")
def broadcasting_matmul(x: Tensor, y: Tensor, *, adj_x: bool, adj_y: bool) -> Shape:
    return concat(broadcast(subshape(x.shape, 0, -2), subshape(y.shape, 0, -2)), matrices_product(x, y, adj_x, adj_y))


def matrices_product(x: Tensor, y: Tensor, adj_x: bool, adj_y: bool) -> Dims:
    """The last two sizes of a batched product."""
    return matrix_product(_matrix(x), _matrix(y), adj_x, adj_y)


def _matrix(batch: Tensor) -> Dims:
    batch.at_least(2)
    return batch.dim(-2), batch.dim(-1)
