"""Matrix products."""

from irtool.opdefs.parts import approximate, rule, values
from irtool.shapes import Dims, Shape, Tensor, broadcast, concat, merge, same, subshape
from irtool.values import Array, numpy_dtype, products


def matrix_product(a: Dims, b: Dims, transpose_a: bool, transpose_b: bool) -> Dims:
    rows, inner = a[::-1] if transpose_a else a
    depth, columns = b[::-1] if transpose_b else b
    same(inner, depth)
    return rows, columns


@rule("MatMul SparseMatMul")
def matmul(a: Tensor, b: Tensor, *, transpose_a: bool, transpose_b: bool) -> Shape:
    return matrix_product(a.dims(2), b.dims(2), transpose_a, transpose_b)


@values("MatMul SparseMatMul")
@approximate
def multiplied(a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    return products.matrix_product(a.T if transpose_a else a, b.T if transpose_b else b)


@rule("_FusedMatMul")
def fused_matmul(a: Tensor, b: Tensor, arguments: list[Tensor], *, transpose_a: bool, transpose_b: bool) -> Shape:
    return matmul(a, b, transpose_a=transpose_a, transpose_b=transpose_b)


@values("_FusedMatMul")
def multiplied_and_more(
    a: Array,
    b: Array,
    arguments: list[Array],
    *,
    transpose_a: bool,
    transpose_b: bool,
    fused_ops: tuple[str, ...],
    leakyrelu_alpha: float,
) -> Array:
    from irtool.dialects.tf.ops.activations import with_fused_ops  # Late, since shapes alone do not need it.

    product = multiplied(a, b, transpose_a=transpose_a, transpose_b=transpose_b)
    return with_fused_ops(product, fused_ops, arguments, leakyrelu_alpha)


@rule("BatchMatMul")
def batch_matmul(x: Tensor, y: Tensor, *, adj_x: bool, adj_y: bool) -> Shape:
    return concat(merge(subshape(x.shape, 0, -2), subshape(y.shape, 0, -2)), matrices_product(x, y, adj_x, adj_y))


@rule("BatchMatMulV2 BatchMatMulV3")
def broadcasting_matmul(x: Tensor, y: Tensor, *, adj_x: bool, adj_y: bool) -> Shape:
    return concat(broadcast(subshape(x.shape, 0, -2), subshape(y.shape, 0, -2)), matrices_product(x, y, adj_x, adj_y))


@values("BatchMatMul BatchMatMulV2 BatchMatMulV3")
@approximate
def multiplied_batches(x: Array, y: Array, *, adj_x: bool, adj_y: bool, result_dtypes: list[str]) -> Array:
    """Integers are multiplied in the type of the result, which may be wider."""
    if x.dtype.kind in "iu":
        x, y = x.astype(numpy_dtype(result_dtypes[0])), y.astype(numpy_dtype(result_dtypes[0]))
    return products.matrix_product(products.adjoint(x) if adj_x else x, products.adjoint(y) if adj_y else y)


def matrices_product(x: Tensor, y: Tensor, adj_x: bool, adj_y: bool) -> Dims:
    """The last two sizes of a batched product."""
    return matrix_product(_matrix(x), _matrix(y), adj_x, adj_y)


def _matrix(batch: Tensor) -> Dims:
    batch.at_least(2)
    return batch.dim(-2), batch.dim(-1)
