"""Rows of different lengths, as ragged and sparse tensors hold them."""

from collections.abc import Sequence

from irtool.values.lazy import Array, np
from irtool.values.outcomes import OpFails, fail_unless


def splits_of(lengths: Array | Sequence[int]) -> Array:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def row_lengths(splits: Array, count: int) -> Array:
    """Raises `OpFails` unless `splits` divides `count` values into rows."""
    fail_unless(
        splits.ndim == 1 and splits.size and splits[0] == 0, "Ragged splits must be a vector that starts with 0"
    )
    lengths = np.diff(splits).astype(np.int64)
    fail_unless((lengths >= 0).all(), "Ragged splits must be sorted")
    fail_unless(splits[-1] == count, f"Ragged splits must end with {count}, but end with {splits[-1]}")
    return lengths


def row_ids(lengths: Array) -> Array:
    """The row of each value."""
    return np.repeat(np.arange(len(lengths)), lengths)


def places_in_rows(lengths: Array) -> Array:
    """The place of each value in its row."""
    return np.arange(lengths.sum()) - np.repeat(splits_of(lengths)[:-1], lengths)


def sparse_layout(lengths: Array | Sequence[int]) -> tuple[Array, Array]:
    """The indices and the dense shape of a matrix with rows of these lengths."""
    lengths = np.asarray(lengths, np.int64)
    return np.stack([row_ids(lengths), places_in_rows(lengths)], 1), np.array([len(lengths), lengths.max(initial=0)])


def row_major_order(indices: Array) -> Array:
    """The stable order that sorts the rows of a matrix."""
    return np.lexsort(indices.T[::-1]) if indices.shape[1] else np.arange(len(indices))


def distinct_rows(indices: Array) -> tuple[Array, Array]:
    """The distinct rows of a matrix in sorted order, and the place of each row among them."""
    order = row_major_order(indices)
    ordered = indices[order]
    is_first = np.ones(len(order), bool)
    is_first[1:] = (ordered[1:] != ordered[:-1]).any(1)
    places = np.empty(len(order), np.int64)
    places[order] = np.cumsum(is_first) - 1
    return ordered[is_first], places


def is_strictly_ordered(indices: Array) -> bool:
    return bool((distinct_rows(indices)[1] == np.arange(len(indices))).all())


def require_inside(indices: Array, dense_shape: Array) -> None:
    is_outside = ((indices < 0) | (indices >= dense_shape)).any(1)
    if is_outside.any():
        raise OpFails(f"The index {indices[is_outside][0].tolist()} is outside the shape {dense_shape.tolist()}")


def require_canonical(indices: Array, dense_shape: Array) -> None:
    require_inside(indices, dense_shape)
    fail_unless(is_strictly_ordered(indices), "The indices are out of order, or one is repeated")
