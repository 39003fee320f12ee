"""Decompositions and solvers over batches of matrices."""

from collections.abc import Callable
from typing import Any

from irtool.values.lazy import Array, linalg, np
from irtool.values.products import adjoint, matrix_product


def per_matrix(function: Callable[..., Array], like: Array, *batches: Array) -> Array:
    """An array of the shape and dtype of `like`, in which each matrix comes from those in its place in the batches."""
    result = np.empty(like.shape, like.dtype)
    for place in np.ndindex(*like.shape[:-2]) if like.size else ():
        result[place] = function(*[batch[place] for batch in batches])
    return result


def cholesky(matrices: Array) -> Array:
    """Only the lower triangle is read. A matrix that is not positive definite gives NaN there."""
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        return per_matrix(cholesky, matrices, matrices) if matrices.ndim > 2 else np.tril(matrices * np.nan)


def triangular_solve(matrices: Array, rhs: Array, *, is_lower: bool) -> Array:
    """The other triangle is not read, and the batches broadcast. A zero on the diagonal gives infinities."""
    size = matrices.shape[-1]
    if not is_lower:
        return triangular_solve(matrices[..., ::-1, ::-1].copy(), rhs[..., ::-1, :], is_lower=True)[..., ::-1, :]
    if size <= 1:
        return rhs / matrices if size else matrices @ rhs
    half = size // 2
    first = triangular_solve(matrices[..., :half, :half], rhs[..., :half, :], is_lower=True)
    rest = rhs[..., half:, :] - matrix_product(matrices[..., half:, :half], first)
    return np.concatenate([first, triangular_solve(matrices[..., half:, half:], rest, is_lower=True)], -2)


def lu(matrices: Array) -> tuple[Array, Array, Array]:
    """Both factors in one matrix, the row that each step swapped with its own, and the resulting order of the rows."""
    *batch, rows, columns = matrices.shape
    factors, swaps = matrices.copy(), np.zeros((*batch, min(rows, columns)), np.int32)
    order = np.broadcast_to(np.arange(rows, dtype=np.int32), (*batch, rows)).copy()
    factorize = linalg.get_lapack_funcs("getrf", (matrices,))
    for place in np.ndindex(*batch) if matrices.size else ():
        factors[place], swaps[place], _ = factorize(matrices[place])
        for row, other in enumerate(swaps[place]):
            order[place][[row, other]] = order[place][[other, row]]
    return factors, swaps, order


def banded_solve(bands: Array, above: int, rhs: Array, *, is_adjoint: bool = False) -> Array:
    """Each band has an element for each row. The highest comes first, and `above` of them lie over the diagonal.

    A singular matrix gives NaN.
    """
    below = len(bands) - 1 - above
    by_column = bands[::-1].conj() if is_adjoint else [np.roll(band, above - row) for row, band in enumerate(bands)]
    try:
        counts = (above, below) if is_adjoint else (below, above)
        return linalg.solve_banded(counts, np.array(by_column), rhs, check_finite=False)
    except np.linalg.LinAlgError:
        return rhs * np.nan


def of_finite(decompose: Callable[[Array], Any], matrices: Array) -> list[Array]:
    """The factors, which are NaN for a matrix with NaN or an infinity. LAPACK may refuse those, or never end."""
    is_finite = np.isfinite(matrices).all((-2, -1))
    factors = decompose(np.where(is_finite[..., None, None], matrices, 0))
    return [
        np.where(np.expand_dims(is_finite, tuple(range(is_finite.ndim, factor.ndim))), factor, np.nan)
        for factor in (factors if isinstance(factors, tuple) else [factors])
    ]


def cholesky_gradient(factor: Array, gradient: Array) -> Array:
    """The gradient by the symmetric matrix, from that by its lower factor."""
    factor, identity = np.tril(factor), np.eye(factor.shape[-1], dtype=factor.dtype)
    inverse = triangular_solve(factor, identity, is_lower=True)
    middle = np.tril(adjoint(factor) @ np.tril(gradient)) * (1 - identity / 2)
    one_sided = adjoint(inverse) @ middle @ inverse
    return (one_sided + adjoint(one_sided)) / 2
