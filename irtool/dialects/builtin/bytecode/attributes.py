"""The builtin attributes."""

from collections.abc import Callable
from functools import partial
from math import prod

from irtool import ir
from irtool.formats.bytecode.entries import Entry
from irtool.formats.bytecode.locations import SPELLINGS, Spelling
from irtool.ir.attributes import constant_layout
from irtool.ir.scalars import Scalar
from irtool.ir.types import scalar_of
from irtool.shapes.shape import MAX_RANK
from irtool.syntax.attribute_printer import print_attribute
from irtool.syntax.dense import unpacked_bits
from irtool.syntax.strings import quote

_MAX_COPIED_BYTES = 4096
_UNKNOWN = ir.LocationAttr(("unknown",))


def array(entry: Entry) -> ir.Attribute:
    return ir.ArrayAttr(tuple(entry.attributes()))


def dictionary(entry: Entry) -> ir.Attribute:
    count = entry.count()
    entries = {entry.string_attribute(): entry.attribute() for _ in range(count)}
    if len(entries) != count or "" in entries:
        raise entry.damaged("a dictionary has an empty or repeated key")
    return ir.DictAttr.of(entries)


def string(entry: Entry) -> ir.Attribute:
    return ir.StringAttr(entry.string())


def type_attribute(entry: Entry) -> ir.Attribute:
    return ir.TypeAttr(entry.type())


def _nested_symbol(entry: Entry) -> ir.Attribute:
    root = entry.string_attribute()
    return ir.SymbolRefAttr(root, tuple([entry.attribute_of(ir.SymbolRefAttr).name for _ in range(entry.count())]))


def _distinct(entry: Entry) -> ir.Attribute:
    value = entry.attribute()
    number = entry.tables.distinct_count
    entry.tables.distinct_count += 1
    return ir.OpaqueAttr(f"distinct[{number}]<{'' if value is ir.UNIT else print_attribute(value)}>")


def _location(spell: Callable[[Entry], Spelling], entry: Entry) -> ir.Attribute:
    """A location that is used as an attribute."""
    parts: list[str | ir.LocationAttr] = []
    for part in spell(entry):
        inner = part if isinstance(part, str) else entry.attribute_at(part)
        if not isinstance(inner, str | ir.LocationAttr):
            raise entry.damaged("expected a location")
        parts.append(inner)
    match parts:
        case [str(opening), inner, ")"] if inner is _UNKNOWN:  # a name without a place
            return ir.LocationAttr((opening.removesuffix("("),))
    return ir.LocationAttr(tuple(parts))


# Numbers


def _real_scalar(entry: Entry, type: ir.Type) -> Scalar:
    scalar = scalar_of(type)
    if scalar is None or scalar.parts != 1:
        raise entry.damaged("expected an integer or floating-point type")
    return scalar


def number(entry: Entry) -> ir.Attribute:
    """An integer or a floating-point number: both are stored as their type and their bits."""
    type = entry.type()
    scalar = _real_scalar(entry, type)
    if scalar.width <= 8:
        bits = entry.byte()
    elif scalar.width <= 64:
        bits = entry.signed()
    else:
        words = [(word % (1 << 64)).to_bytes(8, "little") for word in entry.integers()]
        bits = int.from_bytes(b"".join(words), "little")
    bits %= 1 << scalar.width
    if scalar.format:
        return ir.FloatAttr(bits.to_bytes(scalar.size, "little"), type)
    return ir.BoolAttr(bool(bits)) if scalar.is_bool else ir.IntegerAttr(scalar.value(bits), type)


def _dense_array(entry: Entry) -> ir.Attribute:
    element, count, data = entry.type(), entry.unsigned(), entry.blob()
    if len(data) != count * _real_scalar(entry, element).size:
        raise entry.damaged(f"{len(data)} bytes are not an array of {count} elements")
    return ir.DenseArrayAttr(element, bytes(data))


# Constant tensors


def _layout(entry: Entry, type: ir.Type) -> tuple[int, Scalar | None]:
    """The number of elements, and their type if they are numbers."""
    try:
        shape, element = constant_layout(type)
    except ValueError as error:
        raise entry.damaged(str(error)) from None
    if len(shape) > MAX_RANK:
        raise ValueError(f"a constant has more than {MAX_RANK} dimensions")
    return prod(shape), scalar_of(element)


def dense(entry: Entry) -> ir.Attribute:
    type, data = entry.type(), entry.blob()
    count, scalar = _layout(entry, type)
    if scalar is None:
        raise entry.damaged("expected a constant of numbers")
    if scalar.width == 1 and scalar.parts == 1:
        return ir.DenseAttr(type, _booleans(entry, bytes(data), count))
    size = scalar.size * scalar.parts
    if len(data) not in (size, size * count):
        raise entry.damaged(f"a constant of its type cannot have {len(data)} bytes")
    if len(data) > _MAX_COPIED_BYTES:
        return ir.DenseAttr.view(type, data)
    return ir.DenseAttr(type, bytes(data))


def _booleans(entry: Entry, data: bytes, count: int) -> bytes:
    """A byte for each boolean. The file stores them eight to a byte, or as a byte each."""
    if data in (b"\x00", b"\xff"):
        return bytes([data[0] & 1])
    if len(data) == (count + 7) // 8:
        return unpacked_bits(data, count)
    if len(data) != count:
        raise entry.damaged(f"a constant of its type cannot have {len(data)} bytes")
    return data


def _dense_strings(entry: Entry) -> ir.Attribute:
    type, is_splat = entry.type(), entry.unsigned()
    count, scalar = _layout(entry, type)
    if scalar:
        raise entry.damaged("expected a constant of strings")
    strings = tuple([entry.string() for _ in range(1 if is_splat else count)])
    return ir.DenseAttr(type, strings)


def _sparse(entry: Entry) -> ir.Attribute:
    type = entry.type()
    _layout(entry, type)
    return ir.SparseAttr(type, entry.attribute_of(ir.DenseAttr), entry.attribute_of(ir.DenseAttr))


def _dense_resource(entry: Entry) -> ir.Attribute:
    type, keys = entry.type(), entry.tables.resource_keys
    return ir.ResourceAttr(type, keys[entry.checked_index(entry.unsigned(), len(keys), "resource")])


ATTRIBUTES: dict[int, Callable[[Entry], ir.Attribute]] = {
    0: array,
    1: dictionary,
    2: string,
    3: lambda entry: ir.OpaqueAttr(f"{quote(entry.string())} : {entry.type()}"),
    4: lambda entry: ir.SymbolRefAttr(entry.string_attribute()),
    5: _nested_symbol,
    6: type_attribute,
    7: lambda _: ir.UNIT,
    8: number,
    9: number,
    16: _dense_resource,
    17: _dense_array,
    18: dense,
    19: _dense_strings,
    20: _sparse,
    21: _distinct,
    **{code: partial(_location, spell) for code, spell in SPELLINGS.items()},
}
