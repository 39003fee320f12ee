"""Diagonals and bands of matrices."""

from collections.abc import Sequence
from math import prod

from irtool import ir
from irtool.dialects.tf.ops.replacing import derived, element_of
from irtool.ir.types import scalar_of
from irtool.opdefs.common_rules import fixed, scalars
from irtool.opdefs.parts import rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import (
    UNKNOWN,
    Dim,
    Dims,
    Shape,
    Tensor,
    all_known,
    any_of,
    at_most,
    below,
    concat,
    equals,
    less_equal,
    maximum,
    merge,
    minimum,
    require,
    require_to_run,
    subshape,
)
from irtool.values import Array, fail_unless, np
from irtool.values.dense import DENSE
from irtool.values.dtypes import widened
from irtool.values.form import Sizes
from irtool.verifier.checks import once_per_case
from irtool.verifier.types import at_least, expect_rank

Band = tuple[int, int]
"""The lowest and the highest diagonal, counted upward from the main one."""

_MAIN = (0, 0)
_OLD_ALIGNMENT = "LEFT_LEFT"

rule("MatrixDiag BatchMatrixDiag")(fixed("[...,n] -> [...,n,n]"))


@rule("MatrixBandPart BatchMatrixBandPart")
def band_part(matrices: Tensor, num_lower: Tensor, num_upper: Tensor) -> Shape:
    shape = matrices.at_least(2)
    scalars(num_lower, num_upper)
    for count, size in ((num_lower.scalar(), matrices.dim(-2)), (num_upper.scalar(), matrices.dim(-1))):
        require_to_run(at_most(count, size), "A band of {} diagonals does not fit in size {}", count, size)
    return shape


@values("MatrixBandPart BatchMatrixBandPart")
def band_part_values(matrices: Array, num_lower: Array, num_upper: Array, *, result_dtypes: list[str]) -> Array:
    rows, columns = matrices.shape[-2:]
    offsets = np.arange(columns) - np.arange(rows)[:, None]
    is_kept = ((num_lower < 0) | (-offsets <= num_lower)) & ((num_upper < 0) | (offsets <= num_upper))
    return np.where(is_kept, matrices, widened(DENSE.zeros((), result_dtypes[0])))


@rule("Diag")
def diag(diagonal: Tensor) -> Shape:
    return concat(diagonal.at_least(1), diagonal.shape)


@values("Diag")
def diag_values(diagonal: Array) -> Array:
    return np.diag(diagonal.ravel()).reshape(diagonal.shape * 2)


@rule("DiagPart")
def diag_part(tensor: Tensor) -> Shape:
    if tensor.shape is None:
        return None
    half, odd = divmod(len(tensor.shape), 2)
    require(not odd, f"Input must have even rank, input rank is {len(tensor.shape)}")
    return merge(tensor.shape[:half], tensor.shape[half:])


@values("DiagPart")
def diag_part_values(x: Array, *, results: list[Tensor]) -> Array:
    sizes = DENSE.sizes(results[0])
    fail_unless(sizes, "The rank must be even and positive")
    return x.reshape(prod(sizes), prod(sizes)).diagonal().reshape(sizes)


@rule("MatrixDiagPart BatchMatrixDiagPart")
def main_diagonal(matrices: Tensor) -> Shape:
    return _band_shape(matrices, _MAIN)


@values("MatrixDiagPart BatchMatrixDiagPart")
def main_diagonal_values(matrices: Array) -> Array:
    return matrices.diagonal(0, -2, -1)


@rule("MatrixDiagPartV2 MatrixDiagPartV3")
def diagonals(matrices: Tensor, k: Tensor, padding_value: Tensor) -> Shape:
    return _band_shape(matrices, band_of(k))


@values("MatrixDiagPartV2 MatrixDiagPartV3")
def diagonals_values(
    matrices: Array, k: Array, padding_value: Array, *, align: str = _OLD_ALIGNMENT, results: list[Tensor]
) -> Array:
    fail_unless(padding_value.ndim == 0, "padding_value must be a scalar")
    packed = np.full(DENSE.sizes(results[0]), padding_value, matrices.dtype)
    is_held, rows, columns = _places(matrices.shape, packed.shape[-1], [k], align)
    packed[..., is_held] = matrices[..., rows, columns]
    return packed


def _places(sizes: Sizes, length: int, k: Sequence[Array], align: str) -> tuple[Array, Array, Array]:
    """Which places of the packed diagonals hold an element, and the row and the column of each that does.

    Diagonals are packed from the highest down. Those shorter than `length` are aligned to the left or the right:
    `align` says how for those above the main one, and then for those below.
    """
    lower, upper = (k[0].flat[0], k[0].flat[-1]) if k else _MAIN
    offsets = np.arange(upper, lower - 1, -1)[:, None] if lower < upper else np.asarray(upper)
    first_rows, first_columns = np.maximum(-offsets, 0), np.maximum(offsets, 0)
    lengths = np.minimum(sizes[-2] - first_rows, sizes[-1] - first_columns)
    is_left = np.where(offsets > 0, align.startswith("LEFT"), align.endswith("LEFT"))
    steps = np.arange(length) - np.where(is_left, 0, length - lengths)
    is_held = (steps >= 0) & (steps < lengths)
    return is_held, (first_rows + steps)[is_held], (first_columns + steps)[is_held]


@rule("MatrixSetDiag BatchMatrixSetDiag")
def set_main_diagonal(matrices: Tensor, diagonal: Tensor) -> Shape:
    return _with_band(matrices, diagonal, _MAIN)


@rule("MatrixSetDiagV2 MatrixSetDiagV3")
def set_diagonals(matrices: Tensor, diagonal: Tensor, k: Tensor) -> Shape:
    return _with_band(matrices, diagonal, band_of(k))


@values("BatchMatrixSetDiag MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3")
def set_diagonals_values(matrices: Array, packed: Array, *k: Array, align: str = _OLD_ALIGNMENT) -> Array:
    is_held, rows, columns = _places(matrices.shape, packed.shape[-1], k, align)
    updated = matrices.copy()
    updated[..., rows, columns] = packed[..., is_held]
    return updated


@rule("MatrixDiagV2 MatrixDiagV3")
def from_diagonals(diagonal: Tensor, k: Tensor, num_rows: Tensor, num_cols: Tensor, padding_value: Tensor) -> Shape:
    scalars(num_rows, num_cols, padding_value)
    band, shape = band_of(k), diagonal.at_least(1)
    if band is None or shape is None:
        return None
    stacked = _stacked(band)
    batch = subshape(diagonal.at_least(len(stacked) + 1), 0, -len(stacked) - 1)
    merge(shape[-len(stacked) - 1 : -1], stacked)
    least_rows, least_columns = shape[-1] - min(band[1], 0), shape[-1] + max(band[0], 0)
    rows, columns = num_rows.scalar(), num_cols.scalar()
    if rows == columns == -1:
        return concat(batch, (maximum(least_rows, least_columns),) * 2)
    rows, columns = _side(rows, least_rows, columns), _side(columns, least_columns, rows)
    tight = any_of(equals(rows, least_rows), equals(columns, least_columns))
    require(tight, "num_rows and num_cols are not consistent with k and the length of the diagonals")
    return concat(batch, (rows, columns))


@values("BatchMatrixDiag MatrixDiag MatrixDiagV2 MatrixDiagV3")
def from_diagonals_values(packed: Array, *settings: Array, align: str = _OLD_ALIGNMENT, results: list[Tensor]) -> Array:
    """The `settings` of the later versions begin with `k` and end with the padding."""
    padding = settings[-1] if settings else widened(DENSE.zeros((), results[0].dtype))
    return set_diagonals_values(np.broadcast_to(padding, DENSE.sizes(results[0])), packed, *settings[:1], align=align)


def _side(given: Dim, least: Dim, other_side: Dim) -> Dim:
    if given == -1:
        return least if less_equal(0, other_side) else UNKNOWN
    if not less_equal(0, given):  # It may be -1.
        return UNKNOWN
    require(at_most(least, given), "num_rows or num_cols is too small")
    return given


def band_of(k: Tensor) -> Band | None:
    k.at_most(1)
    ends = all_known(k.ints())
    if ends is None:
        return None
    require(len(ends) in (1, 2), f"k must have one or two elements, but has {len(ends)}")
    require(ends[0] <= ends[-1], "lower_diag_index is greater than upper_diag_index")
    return ends[0], ends[-1]


def _stacked(band: Band) -> Dims:
    """The axis that counts the diagonals, which a single one does without."""
    lower, upper = band
    return (upper - lower + 1,) if lower < upper else ()


def _band_shape(matrices: Tensor, band: Band | None) -> Shape:
    shape = matrices.at_least(2)
    if band is None or shape is None:
        return None
    rows, columns = shape[-2:]
    for index in band:
        if index != 0:
            require(below(abs(index), columns if index > 0 else rows), "Diagonal {} is out of bounds", index)
    return (*shape[:-2], *_stacked(band), minimum(rows + min(band[1], 0), columns - max(band[0], 0)))


def _with_band(matrices: Tensor, diagonal: Tensor, band: Band | None) -> Shape:
    shape = merge(_band_shape(matrices, band), diagonal.at_least(1))
    if band is None or shape is None:
        return matrices.shape
    batch = subshape(Tensor(shape).at_least(len(_stacked(band)) + 1), 0, -len(_stacked(band)) - 1)
    return concat(batch, (matrices.dim(-2), matrices.dim(-1)))


@verifier("MatrixBandPart")
@once_per_case
def verify_band_part(op: ir.Operation) -> None:
    input, lower, upper = op.operands
    expect_rank(op, input, at_least(2), f"requires `input` to have rank of at least 2, but found '{input.type}'")
    for name, count in (("num_lower", lower), ("num_upper", upper)):
        expect_rank(op, count, 0, f"requires `{name}` to have 0 dimensions, but found '{count.type}'")


@canonicalization("MatrixDiag")
def matrix_diag_to_v3(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    element = element_of(op.operands[0])
    if not scalar_of(element):
        return None
    constants = [rewriter.constant(0), rewriter.constant(-1), rewriter.constant(-1), rewriter.constant(0, element)]
    return derived(rewriter, op, "tf.MatrixDiagV3", [*op.operands, *constants], align="RIGHT_LEFT")


@canonicalization("MatrixSetDiag")
def matrix_set_diag_to_v3(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    return derived(rewriter, op, "tf.MatrixSetDiagV3", [*op.operands, rewriter.constant(0)], align="RIGHT_LEFT")


@canonicalization("MatrixSetDiagV2")
def matrix_set_diag_v2_to_v3(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    return derived(rewriter, op, "tf.MatrixSetDiagV3", op.operands, align="LEFT_LEFT")
