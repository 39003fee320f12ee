"""Matrix products."""

from irtool import ir
from irtool.dialects.tf.ops.replacing import derived, element_of, given, static_sizes
from irtool.dialects.tf.ops.verifying import attribute
from irtool.opdefs.conversion import dtype_of
from irtool.opdefs.parts import approximate, rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import Dims, Shape, Tensor, broadcast, concat, merge, same, subshape
from irtool.values import Array, numpy_dtype, products
from irtool.values.dense import require_finite
from irtool.verifier.checks import expect, invalid, once_per_case
from irtool.verifier.types import (
    Sizes,
    at_least,
    broadcast_sizes,
    differ,
    element,
    expect_rank,
    known_shape,
    rank,
    shape,
)


def matrix_product(a: Dims, b: Dims, transpose_a: bool, transpose_b: bool) -> Dims:
    rows, inner = a[::-1] if transpose_a else a
    depth, columns = b[::-1] if transpose_b else b
    same(inner, depth)
    return rows, columns


@rule("MatMul SparseMatMul")
def matmul(a: Tensor, b: Tensor, *, transpose_a: bool, transpose_b: bool) -> Shape:
    return matrix_product(a.dims(2), b.dims(2), transpose_a, transpose_b)


@values("MatMul")
@approximate
def multiplied(a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    return products.matrix_product(a.T if transpose_a else a, b.T if transpose_b else b)


@values("SparseMatMul")
@approximate
def multiplied_sparsely(a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    """The kernel skips some products with 0, which would be NaN for an infinity."""
    require_finite(a, b)
    return multiplied(a, b, transpose_a=transpose_a, transpose_b=transpose_b)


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


@verifier("BatchMatMul BatchMatMulV2")
@once_per_case
def verify_batch_matmul(op: ir.Operation) -> None:
    """TensorFlow does not compare the sizes that are summed over."""
    for name, operand in zip(("lhs", "rhs"), op.operands, strict=True):
        expect_rank(op, operand, at_least(2), f"requires {name} operand to have rank at least two")
    x, y, output = known_shape(op.operands[0]), known_shape(op.operands[1]), shape(op.results[0])
    if x is None or y is None or min(len(x), len(y)) < 2:
        return
    batch = _batch_of(op, x, y)
    if output is None:
        return
    wanted = max(len(x), len(y))
    expect(op, len(output) == wanted, f"found invalid output rank, expected {wanted} but got {len(output)}")
    for ours, theirs in zip(batch, output, strict=False):
        if differ(ours, theirs):
            raise invalid(op, f"has mismatching input batch dimension {ours} and output batch dimension {theirs}")
    rows, columns = x[-1 if attribute(op, "adj_x") else -2], y[-2 if attribute(op, "adj_y") else -1]
    for name, ours, theirs in (("row", rows, output[-2]), ("col", columns, output[-1])):
        if differ(ours, theirs):
            raise invalid(op, f"found invalid output dimension on {name}, expected {ours} but got {theirs}")


def _batch_of(op: ir.Operation, x: Sizes, y: Sizes) -> Sizes:
    """The sizes that the result's batch must have. For the first version of the op, TensorFlow asks for none."""
    batch: Sizes | None
    if op.name == "tf.BatchMatMul":
        batch, problem = None if any(map(differ, x[:-2], y[:-2])) else (), "mismatching"
    else:
        batch, problem = broadcast_sizes(x[:-2], y[:-2]), "incompatible broadcast"
    if batch is None:
        lhs, rhs = (ir.TensorType(known_shape(operand), element(operand.type)) for operand in op.operands)
        raise invalid(op, f"found {problem} batch dimensions for lhs shape '{lhs}' and rhs shape '{rhs}'")
    return batch


@canonicalization("BatchMatMul")
def batch_mat_mul_to_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """Only the newer op broadcasts, so the sizes must be known to be equal."""
    if any(static_sizes(operand.type) is None for operand in op.operands):
        return None
    return derived(rewriter, op, "tf.BatchMatMulV2", op.operands, **given(op, "adj_x adj_y grad_x grad_y"))


@canonicalization("BatchMatMul BatchMatMulV2")
def batch_mat_mul_to_mat_mul(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """`MatMul` transposes without conjugating."""
    is_adjoint = attribute(op, "adj_x") or attribute(op, "adj_y")
    if any(rank(operand) != 2 for operand in op.operands):
        return None
    if is_adjoint and dtype_of(element_of(op.operands[0])).startswith("complex"):
        return None
    names = ("transpose_a", "transpose_b", "grad_a", "grad_b")
    flags = dict(zip(names, given(op, "adj_x adj_y grad_x grad_y").values(), strict=True))
    return derived(rewriter, op, "tf.MatMul", op.operands, **flags)
