"""Decompositions and solvers over batches of matrices."""

from irtool import ir
from irtool.dialects.tf.ops.checks import checked, operand_shapes
from irtool.opdefs.common_rules import fixed, unknown
from irtool.opdefs.parts import rule, verifier
from irtool.shapes import Dim, Shape, Tensor, below, broadcast, concat, minimum, require, same, subshape
from irtool.verifier.checks import once_per_case
from irtool.verifier.types import at_least, expect_rank

rule("Cholesky MatrixExponential MatrixInverse MatrixLogarithm MatrixSquareRoot")(fixed("[...,n,n] -> [...,n,n]"))
rule("CholeskyGrad")(checked(fixed("[...,n,n] -> [...,n,n]"), operand_shapes("[...,n,n] [...,n,n]")))
rule("MatrixDeterminant LogMatrixDeterminant")(fixed("[...,n,n] -> [...]"))
rule("Lu")(fixed("[...,n,n] -> [...,n,n] [...,n]"))
rule("MatrixSolve")(fixed("[...,n,n] [...,n,k] -> [...,n,k]"))
rule("MatrixSolveLs")(fixed("[...,m,n] [...,m,k] [] -> [...,n,k]"))
rule("TridiagonalMatMul")(fixed("[...,1,m] [...,1,m] [...,1,m] [...,m,k] -> [...,m,k]"))
rule("TridiagonalSolve")(fixed("[...,3,m] [...,m,k] -> [...,m,k]"))

# TensorFlow still lists these, but refuses to run them.
rule("""
    BatchCholesky BatchCholeskyGrad BatchMatrixDeterminant BatchMatrixInverse BatchMatrixSolve BatchMatrixSolveLs
    BatchMatrixTriangularSolve BatchSelfAdjointEig BatchSelfAdjointEigV2 BatchSvd
""")(unknown)

NOT_COMPUTED = None
"""A factor that the attributes did not ask for. Kernels give a scalar, but TensorFlow declares an empty vector."""


def _matrices(tensor: Tensor) -> tuple[Shape, Dim, Dim]:
    return subshape(tensor.at_least(2), 0, -2), tensor.dim(-2), tensor.dim(-1)


def _square_matrices(tensor: Tensor) -> tuple[Shape, Dim]:
    batch, rows, columns = _matrices(tensor)
    return batch, same(rows, columns)


@rule("Eig SelfAdjointEigV2")
def eigen(input: Tensor, *, compute_v: bool) -> list[Shape]:
    batch, size = _square_matrices(input)
    return [concat(batch, (size,)), concat(batch, (size, size)) if compute_v else NOT_COMPUTED]


@rule("SelfAdjointEig")
def stacked_eigen(input: Tensor) -> Shape:
    batch, size = _square_matrices(input)
    return concat(batch, (size + 1, size))


@rule("Qr")
def qr(input: Tensor, *, full_matrices: bool) -> list[Shape]:
    batch, rows, columns = _matrices(input)
    inner = rows if full_matrices else minimum(rows, columns)
    return [concat(batch, (rows, inner)), concat(batch, (inner, columns))]


@rule("Svd")
def svd(input: Tensor, *, compute_uv: bool, full_matrices: bool) -> list[Shape]:
    batch, rows, columns = _matrices(input)
    least = minimum(rows, columns)
    u, v = (
        concat(batch, (size, size if full_matrices else least)) if compute_uv else NOT_COMPUTED
        for size in (rows, columns)
    )
    return [concat(batch, (least,)), u, v]


@rule("MatrixTriangularSolve")
def triangular_solve(matrix: Tensor, rhs: Tensor) -> Shape:
    return _solution(*_square_matrices(matrix), rhs)


@rule("BandedTriangularSolve")
def banded_solve(matrix: Tensor, rhs: Tensor) -> Shape:
    batch, bands, size = _matrices(matrix)
    require(below(0, bands), "Number of bands must be positive")
    return _solution(batch, size, rhs)


def _solution(batch: Shape, size: Dim, rhs: Tensor) -> Shape:
    rhs_batch, rows, columns = _matrices(rhs)
    return concat(broadcast(batch, rhs_batch), (same(size, rows), columns))


@verifier("Qr")
@once_per_case
def verify_qr(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], at_least(2), "requires ranked input tensor to be of rank 2 or more")
