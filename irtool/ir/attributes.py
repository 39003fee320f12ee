"""Attributes. They are interned: compare them with `is`."""

from collections.abc import Callable, ItemsView, Iterator, Mapping
from typing import Any

from irtool.interning import Interned, computed
from irtool.interning.table import interned
from irtool.ir import numbers
from irtool.ir.arguments import (
    MAX_SIZE,
    instance_of,
    items_in,
    shape_from,
    spelling_from,
    text_from,
    whole_number,
)
from irtool.ir.types import DIALECT_SPELLING, NamedType, ShapedType, StaticShape, TensorType, Type

_OPAQUE_SPELLING = rf'(?:#{DIALECT_SPELLING}|".*")(?: : .+)?|(?:affine_map|affine_set|strided|distinct\[\w+\])<.*>'


class Attribute(Interned):
    pass


class UnitAttr(Attribute):
    pass


class BoolAttr(Attribute):
    value: bool

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        if values[0] not in (True, False):
            raise TypeError(f"the value of a BoolAttr must be True or False, but is {values[0]!r:.80}")
        return (bool(values[0]),)


class IntegerAttr(Attribute):
    value: int
    type: Type = NamedType("i64")

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        value, scalar = whole_number(values[0], "the value of an IntegerAttr"), numbers.scalar_for(values[1])
        if scalar.format:
            raise ValueError(f"an IntegerAttr cannot have the type '{values[1]}'")
        bits = scalar.integer_bits(value)
        return bits if scalar.is_bool else scalar.value(bits), values[1]


class FloatAttr(Attribute):
    """Held as little-endian bytes, so that NaN payloads and signed zeros survive. Build it from those or a number."""

    data: bytes
    type: Type = NamedType("f32")

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        data, type = values
        scalar = numbers.scalar_for(type)
        if not scalar.format:
            raise ValueError(f"a FloatAttr cannot have the type '{type}'")
        if isinstance(data, bytes) and len(data) != scalar.size:
            raise ValueError(f"an {type} takes {scalar.size} bytes, not {len(data)}")
        return data if isinstance(data, bytes) else numbers.encode([data], type), type

    @property
    def value(self) -> float | None:
        decoded = numbers.decode(self.data, self.type)
        return None if decoded is None else float(decoded[0].real)


class StringAttr(Attribute):
    """Bytes that are not UTF-8 are held as lone surrogates (`surrogateescape`)."""

    value: str

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        return (text_from(values[0], "the value of a StringAttr"),)


class TypeAttr(Attribute):
    value: Type

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        return (instance_of(Type, values[0], "the value of a TypeAttr"),)


class ArrayAttr(Attribute):
    items: tuple[Attribute, ...]

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        return (tuple([attribute_of(item) for item in items_in(values[0], "the items of an ArrayAttr")]),)


class SymbolRefAttr(Attribute):
    """`@name`, or `@name::@nested::…`."""

    name: str
    nested: tuple[str, ...] = ()

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        nested = [text_from(name, "a symbol") for name in items_in(values[1], "the nested symbols")]
        return text_from(values[0], "a symbol"), tuple(nested)


class DictAttr(Attribute):
    """A read-only mapping, sorted by name. Build one with `DictAttr.of`."""

    entries: tuple[tuple[str, Attribute], ...] = ()

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        mapping = {text_from(name, "a key"): attribute_of(value) for name, value in dict(values[0]).items()}
        if "" in mapping:
            raise ValueError("the name of an attribute cannot be empty")
        return (tuple(sorted(mapping.items())),)

    @staticmethod
    def of(mapping: Mapping[str, object]) -> "DictAttr":
        """The values are attributes, or what `attribute_of` takes."""
        entries: Any = tuple(sorted(mapping.items()))
        return DictAttr(entries)

    @computed
    def _mapping(self) -> dict[str, Attribute]:
        return dict(self.entries)

    def get(self, name: str) -> Attribute | None:
        return self._mapping.get(name)

    def items(self) -> ItemsView[str, Attribute]:
        return self._mapping.items()

    def updated(self, changes: Mapping[str, object]) -> "DictAttr":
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
    """`array<i32: 1, 2>`. Build it from bytes, or from a list of numbers."""

    element: Type
    data: bytes

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        element, data = values
        size = numbers.scalar_for(element).size
        if not isinstance(data, bytes):
            data = numbers.encode(items_in(data, "the numbers of an array"), element)
        if len(data) % size:
            raise ValueError(f"{len(data)} bytes are not a whole number of {element}")
        return element, data

    def elements(self) -> tuple[numbers.Number, ...] | None:
        return numbers.decode(self.data, self.element)


class ShapeAttr(Attribute):
    """`#tf_type.shape<2x?>`."""

    shape: StaticShape

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        return (shape_from(values[0], least=-MAX_SIZE),)


class FuncAttr(Attribute):
    """`#tf_type.func<@name, {attributes}>`."""

    symbol: SymbolRefAttr
    attributes: DictAttr

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        symbol = SymbolRefAttr(values[0]) if isinstance(values[0], str) else values[0]
        attributes = instance_of(DictAttr, attribute_of(values[1]), "the attributes of a function")
        return instance_of(SymbolRefAttr, symbol, "a function"), attributes


class LocationAttr(Attribute):
    """What stands inside `loc(…)`: pieces of text, and the locations between them."""

    parts: tuple["str | LocationAttr", ...]


class OpaqueAttr(Attribute):
    """An attribute that its spelling describes in full, such as another dialect's."""

    text: str

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        spelling_from(values[0], _OPAQUE_SPELLING, "the text of a dialect's attribute, such as '#my.name<…>'")
        return values


def dictionary_of(mapping: dict[str, Attribute]) -> DictAttr:
    """`DictAttr.of` for a reader, which has checked the entries."""
    return interned(DictAttr, (tuple(sorted(mapping.items())),))


def attribute_of(value: Any) -> Attribute:
    """An attribute from a bool, an int (i64), a float (f32), a string, a type, or a list or dictionary of such."""
    if isinstance(value, Attribute):
        return value
    if hasattr(value, "tolist"):  # NumPy's scalars and arrays
        value = value.tolist()
    for kind, make in _MAKERS:
        if isinstance(value, kind):
            return make(value)
    raise TypeError(f"cannot make an attribute from {value!r:.80}")


_MAKERS: list[tuple[Any, Callable[[Any], Attribute]]] = [
    (bool, BoolAttr),
    (int, IntegerAttr),
    (float, FloatAttr),
    (str, StringAttr),
    (bytes, lambda data: StringAttr(data.decode("utf-8", "surrogateescape"))),
    (Type, TypeAttr),
    (list | tuple, ArrayAttr),
    (Mapping, DictAttr.of),
]


def constant_layout(type: object) -> tuple[tuple[int, ...], Type]:
    """The sizes and element type of a constant. Raises ValueError."""
    if not isinstance(type, (TensorType, ShapedType)):
        raise ValueError("elements literal must be a shaped type")
    if type.shape is None or None in type.shape:
        raise ValueError("elements literal type must have static shape")
    return tuple([size or 0 for size in type.shape]), type.element
