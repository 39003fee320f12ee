"""Ragged tensors while a model runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from irtool.values.lazy import Array, np
from irtool.values.outcomes import NoValues, fail_unless
from irtool.values.rows import places_in_rows, row_ids, row_lengths, splits_of
from irtool.values.state import Contents, added, zeros_like


class Ragged(Contents):
    """Raises `OpFails` unless each vector of splits divides the rows of the next, and the last the items."""

    def __init__(self, splits: Sequence[Array], items: Array) -> None:
        fail_unless(items.ndim or not splits, "The values must have rank 1 or more")
        self.splits = splits
        self.items = items
        counts = [*[vector.size - 1 for vector in splits[1:]], *items.shape[:1]]
        self._lengths = [*map(row_lengths, splits, counts)]

    @property
    def row_count(self) -> int:
        fail_unless(self.items.ndim, "A scalar has no rows")
        return len(self.splits[0]) - 1 if self.splits else len(self.items)

    def rows(self, indices: Array, reserve: Callable[[int], None]) -> Ragged:
        picked = []
        for splits, all_lengths in zip(self.splits, self._lengths, strict=True):
            lengths = all_lengths[indices]
            reserve(int(lengths.sum()) * (16 + self.items[:1].nbytes))
            indices = splits[indices].repeat(lengths) + places_in_rows(lengths)
            picked.append(splits_of(lengths))
        return Ragged(picked, self.items[indices])

    def row(self, index: int) -> Ragged:
        if not self.splits:
            return Ragged([], self.items[index, ...])
        start, stop, inner = self.splits[0][index], self.splits[0][index + 1], []
        for splits in self.splits[1:]:
            inner.append(splits[start : stop + 1] - splits[start])
            start, stop = splits[start], splits[stop]
        return Ragged(inner, self.items[start:stop])

    def arrays(self) -> list[Array]:
        return [*self.splits, self.items]

    def zeros_like(self) -> Ragged:
        return Ragged(self.splits, zeros_like(self.items))

    def __add__(self, other: Any) -> Ragged:
        is_alike = isinstance(other, Ragged) and len(other.splits) == len(self.splits)
        fail_unless(is_alike and all(map(np.array_equal, self.splits, other.splits)), "The row splits differ")
        return Ragged(self.splits, added(self.items, other.items))


def stacked_ragged(parts: Sequence[Ragged], levels: int, dtype: Any) -> Ragged:
    """Each part, which has this many vectors of splits, becomes a row."""
    fail_unless(len({part.items.shape[1:] for part in parts}) <= 1, "The values differ after their first size")
    lengths = [[part.row_count for part in parts]]
    lengths += [[n for part in parts for n in np.diff(part.splits[level]).tolist()] for level in range(levels)]
    items = np.concatenate([part.items for part in parts]) if parts else np.empty(0, dtype)
    return Ragged([*map(splits_of, lengths)], items)


def dense_places(partitions: Sequence[Array], kinds: Sequence[str], count: int) -> tuple[Array, tuple[int, ...]]:
    """The index of each of the `count` values on the ragged axes, and the sizes that hold them all."""
    counts_rows = kinds[0] == "FIRST_DIM_SIZE"
    fail_unless(
        len(kinds) == len(partitions) > counts_rows and kinds[0] != "VALUE_ROWIDS", "The partitions are invalid"
    )
    sizes = [partitions[0].item() if counts_rows else partitions[0].size - 1]
    fail_unless(sizes[0] >= 0, "The number of rows is negative")
    places = None
    for kind, partition in [*zip(kinds, partitions, strict=True)][counts_rows:]:
        fail_unless(kind in ("ROW_SPLITS", "VALUE_ROWIDS") and partition.ndim == 1, "The partitions are invalid")
        ids = row_ids(row_lengths(partition, partition.max(initial=0))) if kind == "ROW_SPLITS" else partition
        parents = sizes[0] if places is None else len(places)
        if ids.size and not (ids[0] >= 0 and ids[-1] < parents and (np.diff(ids) >= 0).all()):
            raise NoValues("with row ids that are unsorted or out of range")
        columns = np.arange(len(ids)) - np.searchsorted(ids, ids)
        places = np.column_stack([ids if places is None else places[ids], columns])
        sizes.append(int(columns.max(initial=-1)) + 1)
    if places is None or len(places) != count:
        raise NoValues("with partitions that do not cover the values")
    return places, tuple(sizes)
