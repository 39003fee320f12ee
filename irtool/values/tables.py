"""What a lookup table holds."""

from collections.abc import Hashable, Sequence
from itertools import repeat
from typing import Any

from irtool.values.dtypes import numpy_dtype
from irtool.values.lazy import Array, np
from irtool.values.outcomes import OpFails, fail_unless
from irtool.values.state import Contents, require_dtype


class Table(Contents):
    """A constant table is filled once. A dense one has `reserved` keys, which mark its empty and deleted buckets."""

    def __init__(
        self,
        dtypes: tuple[str, str],
        value_shape: tuple[int, ...] = (),
        reserved: Sequence[Array] = (),
        *,
        is_constant: bool = False,
    ) -> None:
        self.key_dtype, self.value_dtype = dtypes
        self.key_shape: tuple[int, ...] = reserved[0].shape if reserved else ()
        self.value_shape = value_shape
        self.reserved = {key for each in reserved for key in self._hashable(each)}
        self.is_constant = is_constant
        self.is_ready = not is_constant
        self.entries: dict[Hashable, Any] = {}

    def require_dtypes(self, key_dtype: str, value_dtype: str) -> None:
        require_dtype(self.key_dtype, key_dtype, "the table, for keys,")
        require_dtype(self.value_dtype, value_dtype, "the table, for values,")

    def find(self, keys: Array, default: Array) -> Array:
        fail_unless(self.is_ready, "Table not initialized")
        wanted, shape = self._usable(keys), self._batch_shape(keys) + self.value_shape
        has_own_defaults = default.shape == shape and not self.reserved
        fail_unless(has_own_defaults or default.shape == self.value_shape, "The default value has the wrong shape")
        is_shared = self.is_constant or not has_own_defaults  # A constant table takes the first for all.
        rows = default.reshape(-1, *self.value_shape).tolist() if default.size else [[]] * (len(wanted) or 1)
        found = map(self.entries.get, wanted, repeat(rows[0]) if is_shared else rows)
        return np.array([*found], default.dtype).reshape(shape)

    def insert(self, keys: Array, values: Array) -> None:
        fail_unless(not self.is_constant, "A constant table cannot be changed")
        self.entries.update(zip(self._usable(keys), self._rows(keys, values), strict=True))

    def remove(self, keys: Array) -> None:
        fail_unless(not self.is_constant, "A constant table cannot be changed")
        for key in self._usable(keys):
            self.entries.pop(key, None)

    def replace(self, keys: Array, values: Array) -> None:
        """A dense table takes its buckets, a row each."""
        if self.reserved:
            fail_unless(keys.ndim and values.ndim, "The buckets must have a row each")
            keys, values = keys.reshape(len(keys), *self.key_shape), values.reshape(len(values), *self.value_shape)
        pairs = [*zip(self._hashable(keys), self._rows(keys, values), strict=True)]
        entries = {key: value for key, value in pairs if key not in self.reserved}
        if self.is_constant:
            for key, value in pairs if len(entries) < len(pairs) else ():
                if entries[key] != value:
                    raise OpFails(f"The key {key!r} is given both {value!r} and {entries[key]!r}")
            if self.is_ready:
                fail_unless(entries == self.entries, "The table was already initialized with different data")
        self.entries, self.is_ready = entries, True

    def arrays(self) -> list[Array]:
        """The keys in sorted order, and their values."""
        keys: list[Any] = [*self.entries]
        keys.sort()
        return [
            np.array(keys, numpy_dtype(self.key_dtype)).reshape(len(keys), *self.key_shape),
            np.array([*map(self.entries.get, keys)], numpy_dtype(self.value_dtype)).reshape(
                len(keys), *self.value_shape
            ),
        ]

    def _batch_shape(self, keys: Array) -> tuple[int, ...]:
        rank = keys.ndim - len(self.key_shape)
        fail_unless(rank >= 0 and keys.shape[rank:] == self.key_shape, f"Keys must end in {list(self.key_shape)}")
        return tuple(keys.shape[:rank])

    def _hashable(self, keys: Array) -> list[Hashable]:
        listed = keys.reshape(np.prod(self._batch_shape(keys), dtype=int), *self.key_shape).tolist()
        return [*map(tuple, listed)] if self.key_shape else [*listed]

    def _usable(self, keys: Array) -> list[Hashable]:
        listed = self._hashable(keys)
        if self.reserved:
            fail_unless(self.reserved.isdisjoint(listed), "The empty key and the deleted key cannot be table keys")
        return listed

    def _rows(self, keys: Array, values: Array) -> list[Any]:
        batch = self._batch_shape(keys)
        wanted = batch + self.value_shape
        fail_unless(values.shape == wanted, f"Expected shape {list(wanted)} for value, got {list(values.shape)}")
        return [*values.reshape(np.prod(batch, dtype=int), *self.value_shape).tolist()]
