"""Decompositions and solvers over batches of matrices."""

import warnings
from functools import partial

from irtool import ir
from irtool.dialects.tf.ops.checks import checked, operand_shapes
from irtool.opdefs.common_rules import fixed, unknown
from irtool.opdefs.parts import approximate, rule, values, verifier
from irtool.shapes import Dim, Shape, Tensor, below, broadcast, concat, minimum, require, same, subshape
from irtool.values import Array, NoValues, OpFails, fail_unless, linear_algebra, np
from irtool.values.dense import require_finite
from irtool.values.dtypes import check_same_precision
from irtool.values.lazy import linalg
from irtool.values.linear_algebra import of_finite, per_matrix
from irtool.values.products import adjoint as adjoint_of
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


_SINGULAR = "Input is not invertible"

values("Cholesky")(approximate(linear_algebra.cholesky))
values("MatrixDeterminant")(approximate(lambda matrices: np.linalg.det(matrices)))


@values("CholeskyGrad")
@approximate
def cholesky_gradient(factor: Array, gradient: Array) -> Array:
    require_finite(np.tril(factor), np.tril(gradient))
    return linear_algebra.cholesky_gradient(factor, gradient)


@values("LogMatrixDeterminant")
@approximate
def log_determinant(matrices: Array) -> list[Array]:
    sign, log = np.linalg.slogdet(matrices)
    return [np.where(np.isnan(log), np.nan, sign), log]


@values("MatrixExponential")
def exponential(matrices: Array) -> Array:
    return of_finite(lambda batch: per_matrix(linalg.expm, batch, batch), matrices)[0]


@values("MatrixLogarithm")
def logarithm(matrices: Array) -> Array:
    if not np.isfinite(matrices).all() or not np.linalg.slogdet(matrices).sign.all():
        raise NoValues("of a matrix that has no logarithm")
    with warnings.catch_warnings(action="ignore"):
        return per_matrix(linalg.logm, matrices, matrices)


@values("MatrixSquareRoot")
def square_root(matrices: Array) -> Array:
    def root(matrix: Array) -> Array:
        found = linalg.sqrtm(matrix)
        if not np.linalg.slogdet(matrix).sign or found.dtype.kind != matrix.dtype.kind:
            raise NoValues("of a matrix that has no principal root of its type")
        return found

    require_finite(matrices)
    with warnings.catch_warnings(action="ignore"):
        return per_matrix(root, matrices, matrices)


@values("Lu")
def lu(matrices: Array) -> list[Array]:
    require_finite(matrices)
    factors, _, order = linear_algebra.lu(matrices)
    fail_unless(np.diagonal(factors, 0, -2, -1).all(), _SINGULAR)
    return [factors, order]


@values("MatrixSolve")
@approximate
def solved(matrices: Array, rhs: Array, *, adjoint: bool) -> Array:
    require_finite(matrices)
    try:
        return np.linalg.solve(adjoint_of(matrices) if adjoint else matrices, rhs) if rhs.size else rhs
    except np.linalg.LinAlgError:
        raise OpFails(_SINGULAR) from None


@values("MatrixInverse")
@approximate
def inverse(matrices: Array, *, adjoint: bool) -> Array:
    identity = np.eye(matrices.shape[-1], dtype=matrices.dtype)
    return solved(matrices, np.broadcast_to(identity, matrices.shape), adjoint=adjoint)


@values("MatrixSolveLs")
@approximate
def least_squares(matrices: Array, rhs: Array, regularizer: Array, *, fast: bool) -> Array:
    """The fast way solves the normal equations. The other gives the least of the best solutions."""
    fail_unless(regularizer >= 0, "l2_regularizer must be >= 0")
    *_, rows, columns = matrices.shape
    if not fast or not matrices.size or not rhs.size:
        return of_finite(partial(np.linalg.pinv, rtol=None), matrices)[0] @ rhs
    transposed = adjoint_of(matrices)
    gramian = transposed @ matrices if rows >= columns else matrices @ transposed
    gramian = gramian + regularizer.item() * np.eye(min(rows, columns), dtype=matrices.dtype)
    is_definite = not np.isnan(linear_algebra.cholesky(gramian)).any() or not np.isfinite(gramian).all()
    fail_unless(is_definite, "Input matrix was rank deficient or ill-conditioned")
    if rows >= columns:
        return solved(gramian, transposed @ rhs, adjoint=False)
    return transposed @ solved(gramian, rhs, adjoint=False)


@values("TridiagonalMatMul")
def tridiagonal_product(above: Array, diagonal: Array, below: Array, rhs: Array) -> Array:
    product = diagonal.swapaxes(-1, -2) * rhs
    product[..., :-1, :] += above.swapaxes(-1, -2)[..., :-1, :] * rhs[..., 1:, :]
    product[..., 1:, :] += below.swapaxes(-1, -2)[..., 1:, :] * rhs[..., :-1, :]
    return product


@values("TridiagonalSolve")
def tridiagonal_solution(bands: Array, rhs: Array, *, partial_pivoting: bool, perturb_singular: bool) -> Array:
    fail_unless(partial_pivoting or not perturb_singular, "perturb_singular requires partial_pivoting")
    if not partial_pivoting and _meets_zero_pivot(bands):
        raise NoValues("without pivoting, on a matrix that needs it")
    solution = per_matrix(lambda matrix, sides: linear_algebra.banded_solve(matrix, 1, sides), rhs, bands, rhs)
    if perturb_singular and not np.isfinite(solution).all():
        raise NoValues("that perturbs a singular matrix")
    return solution


def _meets_zero_pivot(bands: Array) -> bool:
    above, pivots, below = np.moveaxis(bands, (-2, -1), (0, 1)).copy()
    for row in range(1, len(pivots)):
        pivots[row] -= below[row] * above[row - 1] / pivots[row - 1]
    return not pivots.all()


def _matrices(tensor: Tensor) -> tuple[Shape, Dim, Dim]:
    return subshape(tensor.at_least(2), 0, -2), tensor.dim(-2), tensor.dim(-1)


def _square_matrices(tensor: Tensor) -> tuple[Shape, Dim]:
    batch, rows, columns = _matrices(tensor)
    return batch, same(rows, columns)


@rule("Eig SelfAdjointEigV2")
def eigen(input: Tensor, *, compute_v: bool) -> list[Shape]:
    batch, size = _square_matrices(input)
    return [concat(batch, (size,)), concat(batch, (size, size)) if compute_v else NOT_COMPUTED]


@values("Eig")
def eigenvectors(matrices: Array, *, compute_v: bool, result_dtypes: list[str]) -> list[Array]:
    """Each vector has length 1. TensorFlow defines no phase, and no order for a real matrix."""
    check_same_precision(matrices, result_dtypes[0])
    require_finite(matrices)
    roots, vectors = np.linalg.eig(matrices)
    order = (abs(roots) if matrices.dtype.kind == "c" else np.zeros(roots.shape)).argsort(kind="stable")
    return [
        np.take_along_axis(roots, order, -1),
        np.take_along_axis(vectors, order[..., None, :], -1) if compute_v else 0,
    ]


@values("SelfAdjointEigV2")
def orthogonal_eigenvectors(matrices: Array, *, compute_v: bool) -> list[Array]:
    """Only the lower triangle is read. The values increase, and the vectors' signs are not defined."""
    require_finite(np.tril(matrices))
    roots, vectors = np.linalg.eigh(matrices)
    return [roots, vectors if compute_v else 0]


@rule("SelfAdjointEig")
def stacked_eigen(input: Tensor) -> Shape:
    batch, size = _square_matrices(input)
    return concat(batch, (size + 1, size))


@values("SelfAdjointEig")
def stacked_eigenvectors(matrices: Array) -> Array:
    roots, vectors = orthogonal_eigenvectors(matrices, compute_v=True)
    return np.concatenate([roots[..., None, :], vectors], -2)


@rule("Qr")
def qr(input: Tensor, *, full_matrices: bool) -> list[Shape]:
    batch, rows, columns = _matrices(input)
    inner = rows if full_matrices else minimum(rows, columns)
    return [concat(batch, (rows, inner)), concat(batch, (inner, columns))]


@values("Qr")
def qr_factors(matrices: Array, *, full_matrices: bool) -> list[Array]:
    require_finite(matrices)
    q, r = np.linalg.qr(matrices, "complete" if full_matrices else "reduced")
    rows = matrices.shape[-2]
    pivots = abs(r.diagonal(0, -2, -1))[..., : max(rows - 1, 0)]
    noise = abs(matrices).max(-2, initial=0)[..., : pivots.shape[-1]] * (2 * rows * np.finfo(r.dtype).eps)
    if (pivots < noise).any():
        raise NoValues("of a matrix with dependent columns, where rounding decides the directions in Q")
    return [q, r]


@rule("Svd")
def svd(input: Tensor, *, compute_uv: bool, full_matrices: bool) -> list[Shape]:
    batch, rows, columns = _matrices(input)
    least = minimum(rows, columns)
    u, v = (
        concat(batch, (size, size if full_matrices else least)) if compute_uv else NOT_COMPUTED
        for size in (rows, columns)
    )
    return [concat(batch, (least,)), u, v]


@values("Svd")
def singular_vectors(matrices: Array, *, compute_uv: bool, full_matrices: bool) -> list[Array]:
    """The values decrease. The sign of each pair of vectors is not defined."""
    factors = of_finite(partial(np.linalg.svd, full_matrices=full_matrices, compute_uv=compute_uv), matrices)
    return [factors[1], factors[0], adjoint_of(factors[2])] if compute_uv else [*factors, 0, 0]


@rule("MatrixTriangularSolve")
def triangular_solve(matrix: Tensor, rhs: Tensor) -> Shape:
    return _solution(*_square_matrices(matrix), rhs)


@values("MatrixTriangularSolve")
@approximate
def triangular_solution(matrices: Array, rhs: Array, *, lower: bool, adjoint: bool) -> Array:
    return linear_algebra.triangular_solve(
        adjoint_of(matrices) if adjoint else matrices, rhs, is_lower=lower != adjoint
    )


@rule("BandedTriangularSolve")
def banded_solve(matrix: Tensor, rhs: Tensor) -> Shape:
    batch, bands, size = _matrices(matrix)
    require(below(0, bands), "Number of bands must be positive")
    return _solution(batch, size, rhs)


@values("BandedTriangularSolve")
def banded_solution(bands: Array, rhs: Array, *, lower: bool, adjoint: bool) -> Array:
    fail_unless(bands.size and rhs.size, "The operands must not be empty")
    batch, above = np.broadcast_shapes(bands.shape[:-2], rhs.shape[:-2]), 0 if lower else bands.shape[-2] - 1
    bands, rhs = (np.broadcast_to(each, batch + each.shape[-2:]) for each in (bands, rhs))
    return per_matrix(
        lambda x, sides: linear_algebra.banded_solve(x, above, sides, is_adjoint=adjoint), rhs, bands, rhs
    )


def _solution(batch: Shape, size: Dim, rhs: Tensor) -> Shape:
    rhs_batch, rows, columns = _matrices(rhs)
    return concat(broadcast(batch, rhs_batch), (same(size, rows), columns))


@verifier("Qr")
@once_per_case
def verify_qr(op: ir.Operation) -> None:
    expect_rank(op, op.operands[0], at_least(2), "requires ranked input tensor to be of rank 2 or more")
