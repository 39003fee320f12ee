"""Constant tensors."""

from math import prod
from typing import Any

from irtool.interning import computed
from irtool.ir import numbers
from irtool.ir.arguments import (
    instance_of,
    instances_of,
    spelling_from,
    text_from,
)
from irtool.ir.attributes import Attribute, constant_layout
from irtool.ir.types import DIALECT_SPELLING, TensorType, Type, scalar_of


class ElementsAttr(Attribute):
    """A constant tensor, in any of its forms."""

    type: Type

    def elements(self) -> tuple[numbers.Number | str, ...] | None:
        """Every element in row-major order, or None when they cannot be decoded. Check the size first."""
        return None


class DenseAttr(ElementsAttr):
    """`data` is little-endian bytes, or strings. It holds one element when all are equal.

    It can also be built from one number or string for all elements, or from a flat list of them.
    """

    data: bytes | tuple[str, ...]

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        type, data = values
        shape, element = constant_layout(type)
        scalar = scalar_of(element)
        if not isinstance(data, bytes) or scalar is None:
            items = [data] if isinstance(data, str) or not hasattr(data, "__iter__") else list(data)
            data = numbers.encode(items, element) if scalar else tuple([text_from(each, "a string") for each in items])
        size = scalar.size * scalar.parts if scalar else 1
        if len(data) not in (size, size * prod(shape)):
            raise ValueError(f"a constant of type '{type}' cannot have {len(data) / size:g} elements")
        return type, compacted(data, size)

    @staticmethod
    def view(type: Type, memory: memoryview) -> "DenseAttr":
        """A constant that is not a splat, whose data stays in `memory` until asked for. It is not interned."""
        attribute = object.__new__(_ViewedDenseAttr)
        vars(attribute).update(type=type, memory=memory.cast("B"))
        return attribute

    @property
    def stored(self) -> bytes | memoryview | tuple[str, ...]:
        """`data`, without the copy that a view would make."""
        memory: memoryview | None = vars(self).get("memory")
        return self.data if memory is None else memory

    @computed
    def stored_count(self) -> int:
        """1 when all elements are equal."""
        scalar = scalar_of(constant_layout(self.type)[1])
        return len(self.stored) // (scalar.size * scalar.parts if scalar else 1)

    def elements(self) -> tuple[numbers.Number | str, ...] | None:
        if not isinstance(self.type, TensorType) or self.type.shape is None:
            return None
        stored = self.data if isinstance(self.data, tuple) else numbers.decode(self.data, self.type.element)
        if stored is None or len(stored) != 1:
            return stored
        return stored * prod(size or 0 for size in self.type.shape)


class _ViewedDenseAttr(DenseAttr):
    @computed  # type: ignore[misc]
    def data(self) -> bytes:
        return bytes(vars(self)["memory"])

    def __reduce__(self) -> tuple[Any, ...]:
        return DenseAttr, (self.type, self.data)


class SparseAttr(ElementsAttr):
    indices: DenseAttr
    values: DenseAttr

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        constant_layout(values[0])
        return values[0], *instances_of(DenseAttr, values[1:], "the indices and values")


class ResourceAttr(ElementsAttr):
    """`dense_resource<key>`. The data, if the file has it, is in the module's `resources`."""

    key: str

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        return instance_of(Type, values[0], "the type of a constant"), text_from(values[1], "the key of a resource")


class DialectElementsAttr(ElementsAttr):
    """A constant in a dialect's own encoding. `text` is all before the type: `#tf_type<tensor_proto : "0x…">`."""

    text: str

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        text = spelling_from(values[1], f"opaque<.*>|#{DIALECT_SPELLING}", "a dialect's constant")
        return instance_of(Type, values[0], "the type of a constant"), text


def compacted(data: Any, size: int) -> Any:
    """Only the first element of bytes or strings, if all are equal. An element takes `size` of them."""
    first = data[:size]
    if not data or data[-size:] != first or data[size : 2 * size] != first:
        return data
    return first if data.count(first if isinstance(data, bytes) else first[0]) * size == len(data) else data
