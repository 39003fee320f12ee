"""Feature crosses: for each row, every way to take one value from each column."""

from collections.abc import Sequence
from functools import reduce
from struct import pack
from typing import NamedTuple

from irtool.dialects.tf.ops.checks import kernel_only
from irtool.dialects.tf.ops.ragged import check_row_splits
from irtool.dialects.tf.ops.sparse import sparse_tensors
from irtool.dialects.tf.ops.sparse_checks import Known, check_sparse, with_dense_shape
from irtool.opdefs.parts import partial_values, rule, values
from irtool.shapes import UNKNOWN, Dim, Shape, Tensor, element_count, merge, minimum, product, with_rank
from irtool.values import Array, NoValues, Runtime, fail_unless, np
from irtool.values.farmhash import fingerprint
from irtool.values.hashes import combined_fingerprints, hashed, keyed_hash
from irtool.values.numerals import numerals
from irtool.values.rows import places_in_rows, row_ids, row_lengths, sparse_layout, splits_of
from irtool.values.texts import mapped

_SEPARATOR = b"_X_"
_SPARSE_CROSSES = "SparseCross SparseCrossHashed SparseCrossV2"


class _Column(NamedTuple):
    lengths: Array
    items: Array


def _sparse_columns(indices: list[Array], items: list[Array], shapes: list[Array]) -> list[_Column]:
    columns = []
    for places, each, shape in zip(indices, items, shapes, strict=True):
        fail_unless(places.ndim == 2 and shape.shape == (2,) and each.shape == (len(places),), "A column is no matrix")
        rows = places[:, 0]
        if rows.size and not (rows[0] >= 0 and rows[-1] < shape[0] and (np.diff(rows) >= 0).all()):
            raise NoValues("with rows that are unsorted or out of range")
        columns.append(_Column(np.bincount(rows, minlength=shape[0]), each))
    return columns


def _dense_columns(matrices: list[Array]) -> list[_Column]:
    fail_unless(all(matrix.ndim == 2 for matrix in matrices), "A dense column must be a matrix")
    return [_Column(np.full(len(matrix), matrix.shape[1]), matrix.ravel()) for matrix in matrices]


def _combinations(columns: Sequence[_Column], runtime: Runtime) -> tuple[Array, list[Array]]:
    """The length of each row of the cross, and each column's part in it. The last column varies fastest."""
    fail_unless(len({len(column.lengths) for column in columns}) == 1, "The columns must have the same rows")
    all_lengths = np.stack([column.lengths for column in columns])
    runtime.reserve(int(all_lengths.prod(0, dtype=float).clip(max=2.0**64).sum()) * 16 * (len(columns) + 2))
    lengths = all_lengths.prod(0)
    rows, rest, parts = row_ids(lengths), places_in_rows(lengths), []
    for column in reversed(columns):
        rest, places = np.divmod(rest, column.lengths[rows])
        parts.append(column.items[splits_of(column.lengths)[rows] + places])
    return lengths, parts[::-1]


def _joined(parts: list[Array], separator: bytes) -> Array:
    return reduce(lambda a, b: mapped(lambda *pair: separator.join(pair), a, b), map(numerals, parts))


def _fingerprints(part: Array) -> Array:
    return hashed(fingerprint, part) if part.dtype.hasobject else part.astype(np.uint64)


def _buckets(hashes: list[Array], count: int) -> Array:
    return reduce(combined_fingerprints, hashes) % np.uint64(count if count > 0 else 2**63 - 1)


def _crossed(parts: list[Array], is_hashed: bool, bucket_count: int, key: int) -> Array:
    if is_hashed:
        return _buckets([np.array([key]).astype(np.uint64), *map(_fingerprints, parts)], bucket_count)
    return _joined(parts, _SEPARATOR)


def _as_sparse(lengths: Array, items: Array) -> list[Array]:
    indices, dense_shape = sparse_layout(lengths)
    return [indices, items, dense_shape]


@rule(_SPARSE_CROSSES)
def sparse_cross(
    indices: list[Tensor], values: list[Tensor], shapes: list[Tensor], dense: list[Tensor], *others: Tensor
) -> list[Shape]:
    _check_columns(indices, values, shapes, dense)
    return sparse_tensors(1, 2)


@kernel_only
def _check_columns(indices: list[Tensor], values: list[Tensor], shapes: list[Tensor], dense: list[Tensor]) -> None:
    for column in zip(indices, values, shapes, strict=True):
        check_sparse(*column)
    _row_count(shapes, dense)


def _row_count(shapes: list[Tensor], dense: list[Tensor]) -> Dim:
    rows = [*[matrix.dims(2) for matrix in dense], *[with_rank(shape.ints(), 2) for shape in shapes]]
    return with_rank(merge((UNKNOWN,), *[sizes[:1] for sizes in rows]), 1)[0]


@partial_values(_SPARSE_CROSSES)
def known_dense_shape(
    indices: list[Tensor], values: list[Tensor], shapes: list[Tensor], dense: list[Tensor], *others: Tensor
) -> Known:
    """With no rows, the longest has a length of 0."""
    rows = _row_count(shapes, dense)
    return with_dense_shape((rows, UNKNOWN if shapes else minimum(rows, 1) * product(each.dim(1) for each in dense)))


@values("SparseCross")
def sparse_cross_values(
    indices: list[Array],
    items: list[Array],
    shapes: list[Array],
    dense: list[Array],
    *,
    out_type: str,
    num_buckets: int,
    hash_key: int,
    internal_type: str,
    runtime: Runtime,
) -> list[Array]:
    fail_unless(
        internal_type != "string" or all(x.dtype.hasobject for x in items + dense), "A column is not of strings"
    )
    lengths, parts = _combinations(_sparse_columns(indices, items, shapes) + _dense_columns(dense), runtime)
    return _as_sparse(lengths, _crossed(parts, out_type != "string", num_buckets, hash_key))


@values("SparseCrossV2")
def joined_cross_values(
    indices: list[Array],
    items: list[Array],
    shapes: list[Array],
    dense: list[Array],
    separator: Array,
    *,
    runtime: Runtime,
) -> list[Array]:
    fail_unless(separator.ndim == 0, "The separator must be a scalar")
    lengths, parts = _combinations(_sparse_columns(indices, items, shapes) + _dense_columns(dense), runtime)
    return _as_sparse(lengths, _joined(parts, separator.item()))


@values("SparseCrossHashed")
def hashed_cross_values(
    indices: list[Array],
    items: list[Array],
    shapes: list[Array],
    dense: list[Array],
    *settings: Array,
    runtime: Runtime,
) -> list[Array]:
    """The kernel hashes four bytes of an integer in a sparse column, and none of one in a dense column."""
    bucket_count, is_strong, salt = settings
    fail_unless(bucket_count.ndim == is_strong.ndim == 0 and salt.shape == (2,), "The salt must have 2 elements")
    if is_strong and not all(matrix.dtype.hasobject for matrix in dense):
        raise NoValues("with a strong hash of dense integers")
    function = keyed_hash(salt.tolist()) if is_strong else fingerprint
    texts = [each if each.dtype.hasobject else mapped(lambda number: pack("<q", number)[:4], each) for each in items]
    lengths, parts = _combinations(_sparse_columns(indices, texts, shapes) + _dense_columns(dense), runtime)
    hashes = [hashed(function, part) if part.dtype.hasobject else part.astype(np.uint64) for part in parts]
    return _as_sparse(lengths, _buckets(hashes, bucket_count.item()))


@rule("RaggedCross")
def ragged_cross(
    ragged_values: list[Tensor],
    splits: list[Tensor],
    indices: list[Tensor],
    values: list[Tensor],
    shapes: list[Tensor],
    dense: list[Tensor],
) -> list[Shape]:
    for flat_values, vector in zip(ragged_values, splits, strict=False):
        check_row_splits([vector], element_count(flat_values.shape))
    lengths = [vector.shape for vector in splits if vector.rank == 1]
    lengths += [(matrix.dim(0) + 1,) for matrix in dense if matrix.rank]
    return [(UNKNOWN,), merge((UNKNOWN,), *lengths)]


@values("RaggedCross")
def ragged_cross_values(
    ragged: list[Array],
    splits: list[Array],
    indices: list[Array],
    items: list[Array],
    shapes: list[Array],
    dense: list[Array],
    *,
    input_order: str,
    out_values_type: str,
    num_buckets: int,
    hash_key: int,
    runtime: Runtime,
) -> list[Array]:
    fail_unless(all(each.ndim == 1 for each in ragged), "Ragged values must be vectors")
    kinds = {
        "R": [_Column(row_lengths(vector, len(each)), each) for vector, each in zip(splits, ragged, strict=True)],
        "S": _sparse_columns(indices, items, shapes),
        "D": _dense_columns(dense),
    }
    letters = [kind for kind, columns in kinds.items() for _ in columns]
    fail_unless(sorted(input_order) == sorted(letters), "input_order does not name each column")
    lengths, parts = _combinations([kinds[kind].pop(0) for kind in input_order], runtime)
    return [_crossed(parts, out_values_type != "string", num_buckets, hash_key), splits_of(lengths)]
