"""What TF1's TensorArrays and stacks hold. Unlike lists, they change in place."""

from __future__ import annotations

from irtool.values.dtypes import numpy_dtype
from irtool.values.lazy import Array, np
from irtool.values.lists import PartialShape, full_shape, merged_shapes
from irtool.values.outcomes import fail_unless
from irtool.values.state import Contents, added, zeros


class TensorArray(Contents):
    """Each item is written once, except in a gradient array, which `adds` what is written."""

    def __init__(
        self,
        length: int,
        element_shape: PartialShape,
        *,
        grows: bool = False,
        clears: bool = True,
        has_one_shape: bool = False,
        adds: bool = False,
    ) -> None:
        self.length = length
        self.element_shape = element_shape
        self.grows = grows
        self.clears = clears
        self.has_one_shape = has_one_shape
        self.adds = adds
        self._items: dict[int, Array] = {}
        self._shapes: dict[int, tuple[int, ...]] = {}
        """The shapes of the items ever written, even if cleared since. A gradient array starts with its source's."""
        self._read: set[int] = set()
        self._gradients: dict[str, TensorArray] = {}

    def write(self, index: int, item: Array) -> None:
        fits = index >= 0 and (self.grows or index < self.length)
        fail_unless(fits, f"Tried to write to index {index} of an array of {self.length} that cannot grow")
        shape = merged_shapes(self.element_shape, item.shape)
        fail_unless(index not in self._read, f"Could not write to index {index}, which has already been read")
        if index in self._items:
            fail_unless(self.adds, f"Could not write to index {index}, which has already been written to")
            item = added(self._items[index], item)
        self.element_shape = shape if self.has_one_shape else self.element_shape
        self.length = max(self.length, index + 1)
        self._items[index], self._shapes[index] = item, item.shape

    def read(self, index: int, dtype: str) -> Array:
        fail_unless(0 <= index < self.length, f"Tried to read from index {index} but array size is: {self.length}")
        fail_unless(not self.clears or index not in self._read, f"Index {index} was cleared by an earlier read")
        self._read.add(index)
        if index not in self._items:
            self._items[index] = zeros(full_shape(self._shapes.get(index, self.element_shape)), numpy_dtype(dtype))
        return self._items.pop(index) if self.clears else self._items[index]

    def gradient(self, source: str, prefix: tuple[int, ...]) -> TensorArray:
        self.grows = False
        if source not in self._gradients:
            shape = None if self.element_shape is None else prefix + self.element_shape
            made = TensorArray(self.length, shape, has_one_shape=self.has_one_shape, adds=True)
            made._shapes = {index: prefix + shape for index, shape in self._shapes.items()}
            self._gradients[source] = made
        return self._gradients[source]

    def arrays(self) -> list[Array]:
        indices = sorted(self._items)
        return [np.array([self.length, *indices]), *[self._items[index] for index in indices]]


class Stack(Contents):
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.items: list[Array] = []

    def arrays(self) -> list[Array]:
        return self.items
