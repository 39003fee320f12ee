"""Matrix products."""

from irtool.dialects.registry import rule
from irtool.shapes import Dims, Shape, Tensor, same


def matrix_product(a: Dims, b: Dims, transpose_a: bool, transpose_b: bool) -> Dims:
    rows, inner = a[::-1] if transpose_a else a
    depth, columns = b[::-1] if transpose_b else b
    same(inner, depth)
    return rows, columns


@rule("MatMul SparseMatMul")
def matmul(a: Tensor, b: Tensor, *, transpose_a: bool, transpose_b: bool) -> Shape:
    return matrix_product(a.dims(2), b.dims(2), transpose_a, transpose_b)
