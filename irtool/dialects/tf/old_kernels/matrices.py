"""Diagonals, bands and products of matrices."""

from typing import Any

import numpy as np

from irtool.dialects.tf.old_kernels.registry import Array, kernel, sizes_of, widened
from irtool.shapes import Tensor


def _offsets(rows: int, columns: int) -> Array:
    """For each place in a matrix, the number of its diagonal: positive above the main one."""
    return np.arange(columns) - np.arange(rows)[:, None]


@kernel("MatrixBandPart")
def band_part(x: Array, num_lower: Array, num_upper: Array) -> Array | None:
    rows, columns = x.shape[-2:]
    if num_lower > rows or num_upper > columns:
        return None
    offsets = _offsets(rows, columns)
    is_kept = ((num_lower < 0) | (-offsets <= num_lower)) & ((num_upper < 0) | (offsets <= num_upper))
    return np.where(is_kept, x, np.zeros((), x.dtype))


@kernel("MatrixSetDiagV3")
def set_diagonal(x: Array, diagonal: Array, k: Array) -> Array | None:
    """Of one diagonal, not of a band."""
    if k.size != 1:
        return None
    matrices = x.copy()
    matrices[..., _offsets(*x.shape[-2:]) == k.item()] = diagonal
    return matrices


@kernel("MatrixDiagV3")
def from_diagonal(
    diagonal: Array, k: Array, rows: Array, columns: Array, padding: Array, *, results: list[Tensor]
) -> Any:
    return set_diagonal(np.broadcast_to(padding, sizes_of(results[0])), diagonal, k)


@kernel("MatrixDiagPartV3")
def diagonal_of(x: Array, k: Array, padding: Array) -> Array | None:
    return np.diagonal(x, k.item(), -2, -1) if k.size == 1 else None


@kernel("Diag")
def diag(diagonal: Array) -> Array:
    return np.diag(diagonal.ravel()).reshape(diagonal.shape * 2)


@kernel("DiagPart")
def diag_part(x: Array, *, results: list[Tensor]) -> Array:
    sizes = sizes_of(results[0])
    return np.diag(x.reshape(np.prod(sizes), -1)).reshape(sizes)


@kernel("MatMul")
def matmul(a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Any:
    return widened(a.T if transpose_a else a) @ widened(b.T if transpose_b else b)


@kernel("BatchMatMul BatchMatMulV2")
def batch_matmul(x: Array, y: Array, *, adj_x: bool, adj_y: bool) -> Any:
    return widened(x.conj().swapaxes(-1, -2) if adj_x else x) @ widened(y.conj().swapaxes(-1, -2) if adj_y else y)


@kernel("Einsum")
def einsum(inputs: list[Array], *, equation: str) -> Any:
    return np.einsum(equation, *map(widened, inputs), optimize=True)
