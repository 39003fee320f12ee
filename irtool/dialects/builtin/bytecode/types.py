"""The builtin types."""

from collections.abc import Callable

from irtool import ir
from irtool.formats.bytecode.entries import Entry
from irtool.formats.bytecode.spelling import listed
from irtool.ir.scalars import MAX_INTEGER_WIDTH
from irtool.ir.types import scalar_of
from irtool.syntax.attribute_printer import print_attribute

_DYNAMIC = -(1 << 63)


def named(name: str) -> Callable[[Entry], ir.Type]:
    return lambda _: ir.NamedType(name)


def sizes(entry: Entry) -> tuple[int | None, ...]:
    stored = entry.integers()
    if any(_DYNAMIC < size < 0 for size in stored):
        raise entry.damaged("a size is negative")
    return tuple([None if size == _DYNAMIC else size for size in stored])


def _integer(entry: Entry) -> ir.Type:
    width, signedness = divmod(entry.unsigned(), 4)
    if width > MAX_INTEGER_WIDTH:
        raise ValueError(f"integer bitwidth is limited to {MAX_INTEGER_WIDTH} bits")
    return ir.NamedType(f"{('i', 'si', 'ui')[entry.checked_index(signedness, 3, 'signedness')]}{width}")


def function(entry: Entry) -> ir.Type:
    return ir.FunctionType(entry.types(), entry.types())


def complex_number(entry: Entry) -> ir.Type:
    part = entry.type()
    if (scalar := scalar_of(part)) is None or scalar.parts != 1:
        raise entry.damaged("invalid element type for complex")
    return ir.NamedType(f"complex<{part}>")


def tuple_of_types(entry: Entry) -> ir.Type:
    return ir.TupleType(entry.types())


def _element(entry: Entry) -> ir.Type:
    element = entry.type()
    if isinstance(element, ir.TensorType | ir.FunctionType | ir.TupleType) or element.text == "none":
        raise entry.damaged("invalid tensor element type")
    return element


def ranked_tensor(entry: Entry) -> ir.Type:
    return ir.TensorType(sizes(entry), _element(entry))


def encoded_tensor(entry: Entry) -> ir.Type:
    encoding = print_attribute(entry.attribute())
    return ir.TensorType(sizes(entry), _element(entry), encoding)


def unranked_tensor(entry: Entry) -> ir.Type:
    return ir.TensorType(None, _element(entry))


def memref(shape: ir.StaticShape, element: ir.Type, *extras: ir.Attribute) -> ir.Type:
    """The extras are a layout and a memory space. The identity layout goes without saying."""
    dimensions = listed([f"d{axis}" for axis in range(len(shape or ()))])
    identity = ir.OpaqueAttr(f"affine_map<({dimensions}) -> ({dimensions})>")
    prefix = "*x" if shape is None else "".join(["?x" if size is None else f"{size}x" for size in shape])
    written = [print_attribute(extra).removesuffix(" : i64") for extra in extras if extra is not identity]
    return ir.ShapedType(f"memref<{listed([prefix + element.text, *written])}>", shape, element)


def _memref_in_space(entry: Entry) -> ir.Type:
    space = entry.attribute()
    return memref(sizes(entry), entry.type(), entry.attribute(), space)


def _unranked_memref_in_space(entry: Entry) -> ir.Type:
    space = entry.attribute()
    return memref(None, entry.type(), space)


def _vector(entry: Entry, are_scalable: bytes = b"") -> ir.Type:
    shape, element = sizes(entry), entry.type()
    if None in shape:
        raise entry.damaged("a vector has a dynamic size")
    scalable = {axis for axis, is_scalable in enumerate(are_scalable) if is_scalable}
    prefix = "".join([f"[{size}]x" if axis in scalable else f"{size}x" for axis, size in enumerate(shape)])
    return ir.ShapedType(f"vector<{prefix}{element}>", shape, element)


TYPES: dict[int, Callable[[Entry], ir.Type]] = {
    0: _integer,
    1: named("index"),
    2: function,
    3: named("bf16"),
    4: named("f16"),
    5: named("f32"),
    6: named("f64"),
    7: named("f80"),
    8: named("f128"),
    9: complex_number,
    10: lambda entry: memref(sizes(entry), entry.type(), entry.attribute()),
    11: _memref_in_space,
    12: named("none"),
    13: ranked_tensor,
    14: encoded_tensor,
    15: tuple_of_types,
    16: lambda entry: memref(None, entry.type()),
    17: _unranked_memref_in_space,
    18: unranked_tensor,
    19: _vector,
    20: lambda entry: _vector(entry, bytes(entry.blob())),
    21: named("tf32"),
    22: named("f8E5M2"),
    23: named("f8E4M3"),
    24: named("f8E4M3FN"),
    25: named("f8E5M2FNUZ"),
    26: named("f8E4M3FNUZ"),
    27: named("f8E4M3B11FNUZ"),
    28: named("f8E3M4"),
    29: named("f4E2M1FN"),
    30: named("f6E2M3FN"),
    31: named("f6E3M2FN"),
    32: named("f8E8M0FNU"),
    33: named("token"),
}
