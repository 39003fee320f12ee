"""What TensorLists, optionals and TensorMaps hold. They are values: a change gives a new one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any

from irtool.values.lazy import Array, np
from irtool.values.outcomes import NoValues, fail_unless
from irtool.values.state import Contents, added, zeros_like

PartialShape = tuple[int, ...] | None
"""An open size is -1, and an open rank is None."""

_Node = dict[int, Any]
_BITS_PER_LEVEL = 8
_TOP_SHIFT = 24
_MOST_VISITED_ITEMS = 1 << 22
_KEY_MASK = (1 << _BITS_PER_LEVEL) - 1


def merged_shapes(a: PartialShape, b: PartialShape) -> PartialShape:
    if a is None or b is None or a == b:
        return b if a is None else a
    fit = len(a) == len(b) and all(x == y or -1 in (x, y) for x, y in zip(a, b, strict=True))
    fail_unless(fit, f"the element shapes {list(a)} and {list(b)} are incompatible")
    return tuple(map(max, a, b))


def full_shape(shape: PartialShape) -> tuple[int, ...]:
    """The element shape, which must be fully known in order to read an item that was never set."""
    fail_unless(shape is not None and -1 not in shape, "no element is set, and the element shape is not fully defined")
    return shape or ()


def checked_length(length: int) -> int:
    """For an op that visits every item. One number can ask for billions of unset ones."""
    if length > _MOST_VISITED_ITEMS:
        raise NoValues(f"with more than {_MOST_VISITED_ITEMS:,} items")
    return length


def pieces_of(tensor: Array, lengths: Array) -> list[Array]:
    fail_unless((lengths >= 0).all() and lengths.sum() == len(tensor), f"The lengths must add up to {len(tensor)}")
    return np.split(tensor, np.cumsum(lengths))[:-1]


class TensorList(Contents):
    """The items are the `rows` of one tensor, and over them those that were `written` one by one.

    These are kept in a tree, of which a write copies one path. So a loop of writes takes linear time, and earlier
    versions of the list stay as they were.
    """

    def __init__(self, dtype: str, element_shape: PartialShape, rows: Array = (), capacity: int = -1) -> None:
        self.dtype = dtype
        self.element_shape = element_shape
        self.capacity = capacity
        self.length = len(rows)
        self._rows = rows
        self._written: _Node = {}

    def item(self, index: int) -> Array | None:
        """The item at this index, or None if it was never set."""
        fail_unless(0 <= index < self.length, f"Trying to access element {index} in a list with {self.length} elements")
        node: Any = self._written
        for shift in range(_TOP_SHIFT, -1, -_BITS_PER_LEVEL):
            if (node := node.get(index >> shift & _KEY_MASK)) is None:
                return self._rows[index, ...] if index < len(self._rows) else None
        return node

    def items(self) -> list[Array | None]:
        return [*map(self.item, range(checked_length(self.length)))]

    def clamped(self, index: int) -> int:
        """The place that XLA takes for an index."""
        return min(max(index, 0), self.length - 1)

    def as_tensor(self) -> Array | None:
        """The tensor that the list was made from, if it has not changed."""
        return self._rows if not self._written and 0 < self.length == len(self._rows) else None

    def with_item(self, index: int, item: Array | None) -> TensorList:
        """The list grows to hold it."""
        fail_unless(0 <= index < 2**31 - 1, f"Trying to modify element {index} of a list")
        changed = copy(self)
        changed.length = max(self.length, index + 1)
        changed._written = _with_leaf(self._written, index, _TOP_SHIFT, item)
        return changed

    def with_items(self, items: Iterable[tuple[int, Array | None]]) -> TensorList:
        changed = self
        for index, item in items:
            changed = changed.with_item(index, item)
        return changed

    def resized(self, length: int) -> TensorList:
        changed = copy(self)
        changed.length, changed._rows = length, self._rows[:length]
        if length < self.length:
            changed._written = _truncated(self._written, length, _TOP_SHIFT)
        return changed

    def arrays(self) -> list[Array]:
        items = [(index, self.item(index)) for index in sorted({*range(len(self._rows)), *_indices(self._written)})]
        present = {index: item for index, item in items if item is not None}
        return [np.array([self.length, *present]), *present.values()]

    def zeros_like(self) -> TensorList:
        return self._holding([None if item is None else zeros_like(item) for item in self.items()], self.element_shape)

    def __add__(self, other: Any) -> TensorList:
        fail_unless(isinstance(other, TensorList) and other.length == self.length, "the lists differ in length")
        pairs = zip(self.items(), other.items(), strict=True)
        sums = [b if a is None else a if b is None else added(a, b) for a, b in pairs]
        return self._holding(sums, merged_shapes(self.element_shape, other.element_shape))

    def _holding(self, items: Sequence[Array | None], element_shape: PartialShape) -> TensorList:
        return TensorList(self.dtype, element_shape).with_items(enumerate(items))


def _with_leaf(node: _Node, index: int, shift: int, item: Array | None) -> _Node:
    key = index >> shift & _KEY_MASK
    return {**node, key: _with_leaf(node.get(key, {}), index, shift - _BITS_PER_LEVEL, item) if shift else item}


def _truncated(node: _Node, length: int, shift: int) -> _Node:
    last = length >> shift & _KEY_MASK
    kept = {key: child for key, child in node.items() if key < last}
    if shift and last in node:
        kept[last] = _truncated(node[last], length, shift - _BITS_PER_LEVEL)
    return kept


def _indices(node: _Node, shift: int = _TOP_SHIFT) -> list[int]:
    if not shift:
        return [*node]
    return [key << shift | low for key, child in node.items() for low in _indices(child, shift - _BITS_PER_LEVEL)]


class Optional(Contents):
    def __init__(self, components: Sequence[Array] | None) -> None:
        self.components = components

    def arrays(self) -> list[Array]:
        return [*(self.components or ())]

    def zeros_like(self) -> Optional:
        return Optional(self.components and [*map(zeros_like, self.components)])

    def __add__(self, other: Any) -> Optional:
        fail_unless(isinstance(other, Optional) and len(other.arrays()) == len(self.arrays()), "the optionals differ")
        return Optional(self.components and [*map(added, self.components, other.components)])


class TensorMap(Contents):
    """`entries` has a key and a value under the `identity` of each key."""

    def __init__(self, entries: dict[str, tuple[Array, Array]]) -> None:
        self.entries = entries

    @staticmethod
    def identity(key: Array) -> str:
        if key.dtype.hasobject and not all(isinstance(each, bytes) for each in key.flat):
            raise NoValues("with keys that are handles")
        return repr((key.shape, key.dtype.kind, key.tolist()))

    def arrays(self) -> list[Array]:
        return [array for identity in sorted(self.entries) for array in self.entries[identity]]

    def zeros_like(self) -> TensorMap:
        return TensorMap({})

    def __add__(self, other: Any) -> TensorMap:
        fail_unless(isinstance(other, TensorMap), "only a map can be added to a map")
        sums = {
            identity: (key, added(value, other.entries[identity][1]))
            for identity, (key, value) in self.entries.items()
            if identity in other.entries
        }
        return TensorMap({**self.entries, **other.entries, **sums})
