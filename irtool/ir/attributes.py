"""Attributes. They are interned: compare them with `is`."""

from collections.abc import ItemsView, Iterator, Mapping
from functools import cached_property
from math import prod

from irtool.interning import Interned
from irtool.ir import numbers
from irtool.ir.types import I64, StaticShape, TensorType, Type


class Attribute(Interned):
    pass


class UnitAttr(Attribute):
    pass


class BoolAttr(Attribute):
    value: bool


class IntegerAttr(Attribute):
    value: int
    type: Type = I64


class FloatAttr(Attribute):
    """Held as little-endian bytes, so that NaN payloads and signed zeros survive."""

    data: bytes
    type: Type

    @property
    def value(self) -> float | None:
        decoded = numbers.decode(self.data, self.type)
        return None if decoded is None else float(decoded[0].real)


class StringAttr(Attribute):
    """Bytes that are not UTF-8 are held as lone surrogates (`surrogateescape`)."""

    value: str


class TypeAttr(Attribute):
    value: Type


class ArrayAttr(Attribute):
    items: tuple[Attribute, ...]


class SymbolRefAttr(Attribute):
    """`@name`, or `@name::@nested::…`."""

    name: str
    nested: tuple[str, ...] = ()


class DictAttr(Attribute):
    """A read-only mapping, sorted by name. Build one with `DictAttr.of`."""

    entries: tuple[tuple[str, Attribute], ...] = ()

    @staticmethod
    def of(mapping: Mapping[str, Attribute]) -> "DictAttr":
        return DictAttr(tuple(sorted(mapping.items())))

    @cached_property
    def _mapping(self) -> dict[str, Attribute]:
        return dict(self.entries)

    def get(self, name: str) -> Attribute | None:
        return self._mapping.get(name)

    def items(self) -> ItemsView[str, Attribute]:
        return self._mapping.items()

    def updated(self, changes: Mapping[str, Attribute | None]) -> "DictAttr":
        """A copy with these entries set, or removed where the change is None."""
        merged = {**self._mapping, **changes}
        return DictAttr.of({name: value for name, value in merged.items() if value is not None})

    def __getitem__(self, name: str) -> Attribute:
        return self._mapping[name]

    def __contains__(self, name: str) -> bool:
        return name in self._mapping

    def __iter__(self) -> Iterator[str]:
        return iter(self._mapping)

    def __len__(self) -> int:
        return len(self.entries)


class DenseArrayAttr(Attribute):
    """`array<i32: 1, 2>`."""

    element: Type
    data: bytes

    def elements(self) -> tuple[numbers.Number, ...] | None:
        return numbers.decode(self.data, self.element)


class ElementsAttr(Attribute):
    """A constant tensor, in any of its forms."""

    type: Type

    def elements(self) -> tuple[numbers.Number | str, ...] | None:
        """Every element in row-major order, or None when they cannot be decoded. Check the size first."""
        return None


class DenseAttr(ElementsAttr):
    """`data` is little-endian bytes, or strings. It holds one element when all are equal."""

    data: bytes | tuple[str, ...]

    def elements(self) -> tuple[numbers.Number | str, ...] | None:
        if not isinstance(self.type, TensorType) or self.type.shape is None:
            return None
        stored = self.data if isinstance(self.data, tuple) else numbers.decode(self.data, self.type.element)
        if stored is None or len(stored) != 1:
            return stored
        return stored * prod(size or 0 for size in self.type.shape)


class SparseAttr(ElementsAttr):
    indices: DenseAttr
    values: DenseAttr


class ResourceAttr(ElementsAttr):
    """`dense_resource<key>`. The data, if the file has it, is in the module's `resources`."""

    key: str


class DialectElementsAttr(ElementsAttr):
    """A constant in a dialect's own encoding. `text` is all before the type: `#tf_type<tensor_proto : "0x…">`."""

    text: str


class ShapeAttr(Attribute):
    """`#tf_type.shape<2x?>`."""

    shape: StaticShape


class FuncAttr(Attribute):
    """`#tf_type.func<@name, {attributes}>`."""

    symbol: SymbolRefAttr
    attributes: DictAttr


class LocationAttr(Attribute):
    """What stands inside `loc(…)`: pieces of text, and the locations between them."""

    parts: tuple["str | LocationAttr", ...]


class OpaqueAttr(Attribute):
    """An attribute that its spelling describes in full, such as another dialect's."""

    text: str


UNIT = UnitAttr()
NO_ATTRIBUTES = DictAttr()
